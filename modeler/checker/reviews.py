"""Reviews that would say little about the agent."""

from collections.abc import Iterator

from kirto.engine import Reference
from kirto.engine.approvals.paths import variable_of
from kirto.engine.graphs import Part
from kirto.engine.reviews.answers import fields_of
from kirto.engine.verdicts import APPROVED
from kirto.engine.work import HumanWork
from modeler.checker import forms
from modeler.checker.findings import Finding, Source, listed
from modeler.checker.variables import Variables


def weak_reviews(variables: Variables, task: Part, work: HumanWork) -> Iterator[Finding]:
    if (step := variables.parts.get(work.reviews)) is None or step.work is None:
        return
    source = Source(task.id)
    if not variables.order.before(task.id) & variables.order.bits[step.id]:
        yield source.finding("warning", f"it reviews '{step.name}', which cannot have run by then")
    form = variables.library.find(Reference("form", work.form)) if work.form else None
    if form is None or task.mappings:
        return
    settable = forms.variables_of(form.model)
    fields = dict.fromkeys(map(variable_of, fields_of(step.work, step.mappings)))
    fixed = [name for name in fields if name not in settable]
    if fixed and not (work.approves or APPROVED in settable):
        message = f"its form can neither change {listed(fixed)} nor reject, so every review agrees with that"
        empty = work.autonomy is not None and len(fixed) == len(fields)
        yield source.finding("error" if empty else "warning", message)
