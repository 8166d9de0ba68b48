"""Stop switches that return an agent, a step or a segment to full review. Reviews go on counting."""

from django.db import transaction
from django.db.models import Q, QuerySet

from audit.scorecards.models import Stop
from audit.scorecards.standing import page_of
from cases import clock
from kirto.accounts import administration
from kirto.accounts.notices import announce
from kirto.api.policy import Ability
from kirto.events.recording import record_event
from kirto.notices.notifying import notify, one_line


def over(definition: str, element: str, agent: str) -> QuerySet[Stop]:
    """Those of the step, of its agent, and of any of its segments."""
    return Stop.objects.filter(Q(definition=definition, element=element) | Q(definition="", agent=agent))


@transaction.atomic
def place(agent: str, definition: str, element: str, segment_key: str, by: str, why: str) -> Stop:
    stop, new = Stop.objects.get_or_create(
        agent=agent,
        definition=definition,
        element=element,
        segment_key=segment_key,
        defaults={"by": by, "why": why, "since": clock.now()},
    )
    if new:
        _tell("autonomy.stopped", stop, by, why, "is back under full review")
    return stop


@transaction.atomic
def release(id: int, by: str, why: str) -> bool:
    stop = Stop.objects.select_for_update().filter(id=id).first()
    if stop is None:
        return False
    _tell("autonomy.resumed", stop, by, why, "may use the autonomy that it has earned again")
    stop.delete()
    return True


def _tell(kind: str, stop: Stop, by: str, why: str, what: str) -> None:
    named = ("agent", "definition", "element", "segment_key")
    facts = {name: value for name in named if (value := getattr(stop, name))}
    administration.record(kind, by, **facts, why=why)
    announce("holds")
    record_event(kind, data={**facts, "by": by})
    step = f"{'A segment of the' if stop.segment_key else 'The'} step {stop.element} of {stop.definition}"
    notify(
        kind,
        f"{f'The agent {stop.agent}' if stop.agent else step} {what}",
        page_of(stop.definition, stop.element, stop.segment_key),
        who_may=Ability.READ_INSIGHTS,
        body=f"{by}: {one_line(why)}",
    )
