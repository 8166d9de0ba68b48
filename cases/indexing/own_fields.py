"""The fields that a case's own version declares change in the step that changes their variables."""

from datetime import datetime

from cases.fields.models import Borrower
from cases.indexing import writing
from cases.stepping.effects import Deferred, Effects
from cases.stepping.projections import Rows, on
from kirto.database.changes import insert
from kirto.engine.documents import Field
from kirto.engine.entries import CaseStarted, VariablesSet
from kirto.engine.fields import own_fields, values_of, variables_read
from kirto.engine.operations import CaseMigrated


class _Stale(Deferred):
    """The fields to work out again. However often a step sets a variable, each is written once."""

    def __init__(self, effects: Effects) -> None:
        super().__init__(effects)
        self.step: Rows | None = None
        self.fields: dict[str, Field] = {}
        self.started_at: datetime | None = None
        self.migrated = False

    def before_write(self) -> None:
        if (step := self.step) is None:
            return
        session, case = self.effects.session, self.effects.case
        values = values_of(self.fields.values(), step.state.variables)
        writing.put(session, case, values, self.started_at)
        if self.migrated:
            writing.drop_all_but(session, case, values)
            insert(session, Borrower, replacing=("seq",), id=case, chain=str(case), seq=0)
        elif step.seq > 1:
            writing.drop(session, case, [name for name in self.fields if name not in values])
        self.effects.topics.add("cases")
        self.effects.topics.update(["tasks"] if step.seq > 1 and self.fields else [])
        self.step, self.fields, self.migrated = None, {}, False


def _mark(rows: Rows, fields: tuple[Field, ...] | list[Field]) -> _Stale:
    stale = rows.effects.defer(_Stale)
    stale.step = rows
    stale.fields.update({field.name: field for field in fields})
    return stale


@on(CaseStarted)
def _case_started(rows: Rows, started: CaseStarted) -> None:
    if fields := own_fields(rows.state, rows.models):
        _mark(rows, fields).started_at = rows.at


@on(VariablesSet)
def _variables_set(rows: Rows, entry: VariablesSet) -> None:
    if entry.node != 0 or rows.seq == 1:
        return
    if fields := [
        each
        for each in own_fields(rows.state, rows.models)
        if not variables_read(each).isdisjoint(entry.values)
    ]:
        _mark(rows, fields)


@on(CaseMigrated)
def _case_migrated(rows: Rows, migrated: CaseMigrated) -> None:
    _mark(rows, own_fields(rows.state, rows.models)).migrated = True
