"""Processes and cases: the tasks that may be passed without a person, and on what terms."""

from collections.abc import Iterator
from decimal import Decimal

from kirto.engine.expressions import Expression
from kirto.engine.graphs import graph_of_definition
from kirto.engine.reviews.rule import Autonomy
from kirto.engine.values import number_text
from kirto.engine.work import HumanWork
from modeler.proposals.evidence import Loosening
from modeler.proposals.extensions import Change
from modeler.proposals.loosening.unjudged import told


def loosenings(change: Change) -> Iterator[Loosening]:
    old = graph_of_definition(change.before).parts if change.before else {}
    new = graph_of_definition(change.after).parts if change.after else {}
    for id, part in new.items():
        was, work = old[id].work if id in old else None, part.work
        if not (isinstance(work, HumanWork) and work.autonomy):
            continue
        if isinstance(was, HumanWork) and was.autonomy and was.reviews == work.reviews:
            found = list(_eased(was.autonomy, work.autonomy))
        else:
            found = [(_granted(work.autonomy, new[work.reviews].name), True)]
        yield from (Loosening("approval", f"'{part.name}' {what}.", certain, id) for what, certain in found)


def _percent(share: Decimal) -> str:
    return f"{number_text(share * 100)}%"


def _text(expression: Expression | None) -> str:
    return str(told(expression)).removeprefix("=") if expression else ""


def _granted(autonomy: Autonomy, step: str) -> str:
    when = f" when {_text(autonomy.when)}" if autonomy.when else ""
    each = f" for the same {_text(autonomy.segment)}" if autonomy.segment else ""
    return (
        f"can now be passed without a person{when}, once reviews of '{step}'{each} show an agreement of "
        f"{_percent(autonomy.agreement)}; {_percent(autonomy.sample)} of those cases are still checked"
    )


def _eased(old: Autonomy, new: Autonomy) -> Iterator[tuple[str, bool]]:
    """Each change, and whether it is certain to pass more cases."""
    if new.agreement < old.agreement:
        was, now = _percent(old.agreement), _percent(new.agreement)
        yield f"is passed at an agreement of {now}, where it needed {was}", True
    if new.sample < old.sample:
        was, now = _percent(old.sample), _percent(new.sample)
        yield f"has its spot checks lowered from {was} to {now}", True
    was, now = _text(old.when), _text(new.when)
    if was and was != now:
        yield (
            f"can be passed {f'when {now}' if now else 'in any case'}, and no longer only when {was}",
            not now,
        )
    was, now = _text(old.segment), _text(new.segment)
    if was != now:
        records = (f"a record for each {each}" if each else "one record for all cases" for each in (now, was))
        yield "is passed on {}, in place of {}".format(*records), not now
