"""One run: refunds through faults, then crowding, then generated requests, on the same system."""

import os
from contextlib import ExitStack
from random import Random
from unittest.mock import patch

from tests.chaos import crowding, refunds, requests
from tests.chaos.system import System
from tests.support.refunds import example_servers


def run(folder, seed, cases, seconds_between_faults, items, agents, examples):
    """Yields the figures, and raises if something did not hold."""
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, KIRTO_DEMO_THINKING_SECONDS="0.2"))
        url = stack.enter_context(example_servers(folder))
        system = System(stack, folder)
        faulty = refunds.Run(system, url, Random(seed), cases)
        faulty.happen(seconds_between_faults)
        yield from faulty.check().items()
        yield from crowding.run(system, items, agents).items()
        yield "generated requests with no 5xx", requests.run(system, folder, seed, examples)
