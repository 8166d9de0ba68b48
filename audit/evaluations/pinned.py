"""The models that an evaluation runs on. Later edits and publications do not change them."""

import msgspec
from msgspec import Struct

from audit.backtest.drafts import Draft
from audit.evaluations.candidates import Candidate, Files
from audit.evaluations.models import Evaluation
from kirto.engine import Models, Pin
from modeler.pinning import source


class Pinned(Struct, frozen=True):
    files: Files
    draft: tuple[Pin, ...]
    today: tuple[Pin, ...]


def pack(candidate: Candidate) -> bytes:
    return msgspec.msgpack.encode(Pinned(candidate.files, candidate.models.pins, candidate.today.pins))


def models_of(run: Evaluation) -> tuple[Models, Models]:
    """The draft's, and today's."""
    pinned = msgspec.msgpack.decode(bytes(run.pinned), type=Pinned)
    return Models(pinned.draft, Draft(pinned.files).beside(source)), Models(pinned.today, source)
