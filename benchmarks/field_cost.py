"""What five fields cost the cases of `durable`. The peer is the same process with no field."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.durable import CASES, ROUNDS, servers, start_kirto, ten_steps
from benchmarks.field_lists import FIELDS, invoice, models
from benchmarks.harness import Figure, compare, interleave


def _variables(number: int) -> dict[str, object]:
    return invoice(number) | {"team": "Purchasing"}


def figures() -> Iterator[Figure]:
    name, content = ten_steps("fields")
    content = re.sub(rb"<process\b[^>]*>", rb"\g<0>" + models.case_settings(FIELDS).encode(), content)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        postgres = servers.Postgres("fsync=on", "synchronous_commit=on", "max_connections=200").start()
        stack.callback(postgres.close)
        run, _ = start_kirto(stack, folder, postgres.new_database(), (name, content))
        from cases.fields.models import FieldValue

        sides = {key: partial(run, key, _variables) for key in ("ten", "fields")}
        interleave(1, **sides)
        rates = interleave(ROUNDS, **sides)
        assert FieldValue.objects.count() == len(FIELDS) * CASES * (ROUNDS + 1)
    yield compare("field_cost", "cases/s", rates["fields"], "without fields", rates["ten"])
