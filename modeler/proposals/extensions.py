"""How a kind of change takes part in proposals. A feature registers its part in its `proposal_parts.py`.

@loosens("agent")     says what, in a change to a definition of that kind, loosens control
add_trial(Trial())    adds evidence from what has happened, as the back-test does
@act("offer")         carries out an approved change that is no file; see `proposing.propose_act`
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

from msgspec import Struct

from kirto.accounts.models import User
from kirto.engine import Definition, Reference
from modeler.files import ModelFile
from modeler.proposals.evidence import Finding, Loosening
from modeler.proposals.models import Proposal


class Change(Struct, frozen=True):
    """A definition that is new has no `before`, and one that is retired has no `after` and no `file`."""

    reference: Reference
    before: Definition | None
    after: Definition | None
    before_content: bytes | None
    file: ModelFile | None


class Trial(Protocol):
    name: str
    title: str

    def begin(self, proposal: Proposal, changes: Sequence[Change]) -> bool:
        """Called as the proposal is made, and to run it again. False if it does not apply."""

    def read(self, proposal: Proposal) -> Finding | None:
        """What it has found so far, or None if that was erased."""

    def hasten(self, proposal: Proposal) -> None:
        """Someone wants to sign. It works on what is left for a few seconds, outside any transaction."""

    def stop(self, proposal: Proposal) -> None:
        """The proposal is decided. From now on `read` must give the same figures, or None."""

    def preview(self, changes: Sequence[Change]) -> Finding | None:
        """For a dry run: at once, and with nothing stored."""


Loosener = Callable[[Change], Iterable[Loosening]]
# It gets the act's arguments and its proposer, and raises `Problem` if it can no longer be done.
Actor = Callable[[dict[str, Any], User | None], object]

LOOSENERS: dict[str, list[Loosener]] = {}
TRIALS: dict[str, Trial] = {}
ACTS: dict[str, Actor] = {}


def loosens(*kinds: str) -> Callable[[Loosener], Loosener]:
    def register(find: Loosener) -> Loosener:
        for kind in kinds:
            LOOSENERS.setdefault(kind, []).append(find)
        return find

    return register


def add_trial(trial: Trial) -> None:
    TRIALS[trial.name] = trial


def act(name: str) -> Callable[[Actor], Actor]:
    return lambda actor: ACTS.setdefault(name, actor)
