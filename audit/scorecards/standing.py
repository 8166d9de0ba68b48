"""Telling other systems and people when autonomy is earned or lost."""

from datetime import datetime
from decimal import Decimal
from urllib.parse import urlencode

from audit.scorecards.models import Standing
from audit.scorecards.tracks import EVERY_CASE, Track, latest
from cases.models import digest
from kirto import workspaces
from kirto.api.policy import Ability
from kirto.engine.reviews.rule import wilson
from kirto.engine.values import number_text
from kirto.events.recording import record_event
from kirto.notices.notifying import notify, one_line


def page_of(definition: str, element: str, segment: str = "") -> str:
    named = {
        "definition": definition,
        "element": element,
        "segment": "" if segment == EVERY_CASE else segment,
    }
    return f"/insights/scorecards?{urlencode({name: value for name, value in named.items() if value})}"


def _id(track: Track, segment: str, agreement: Decimal) -> str:
    return digest(workspaces.current(), track.digest, segment, number_text(agreement))


def is_known(track: Track, segment: str, agreement: Decimal, earned: bool) -> bool:
    return Standing.objects.filter(id=_id(track, segment, agreement), earned=earned, replaced=False).exists()


def reconsider(track: Track, segment: str, agreement: Decimal, at: datetime, in_use: bool = False) -> None:
    """`in_use` says that a case has just asked for this record, and not that a review has changed it.

    The row is locked before the reviews are counted, so of two at once the later sees both.
    """
    place = digest(track.definition, track.element, segment)
    row, new = Standing.objects.select_for_update().get_or_create(
        id=_id(track, segment, agreement), defaults={"place": place, "since": at}
    )
    # A new version or threshold takes over from the one before it.
    before = Standing.objects.filter(place=place).exclude(id=row.id).order_by("since").last() if new else row
    back = row.replaced and in_use
    had = before is not None and before.earned and not back
    reviews = latest(track.digest, segment)
    earned = wilson(sum(reviews), len(reviews)).low >= agreement
    if earned != row.earned or back:
        Standing.objects.filter(id=row.id).update(earned=earned, since=at, replaced=False)
    if before and new and had and not earned:
        Standing.objects.filter(id=before.id).update(replaced=True)
    if earned != had:
        _announce(track, segment, agreement, reviews, earned, "change" if new or back else "reviews", at)


def _announce(
    track: Track,
    segment: str,
    agreement: Decimal,
    reviews: list[bool],
    earned: bool,
    cause: str,
    at: datetime,
) -> None:
    """The segment's value is a case's data, so only its key is told."""
    kind = "autonomy.earned" if earned else "autonomy.lost"
    agreed, reviewed = sum(reviews), len(reviews)
    low = wilson(agreed, reviewed).low
    step = {name: getattr(track, name) for name in ("definition", "element", "agent", "model")}
    figures = {"reviewed": reviewed, "agreed": agreed, "low": low, "agreement": agreement, "cause": cause}
    record_event(
        kind, data={**step, "agent_version": track.version, "segment_key": segment, **figures}, at=at
    )
    where = "" if segment == EVERY_CASE else " in one segment"
    lines = [
        f"Step: {one_line(track.element)} of {one_line(track.definition)}",
        *(["The agent, its model or its threshold has changed."] if cause == "change" else []),
        f"People agreed in {agreed} of the last {reviewed} reviews of this version.",
        f"That shows an agreement of at least {low:.1%}, and {agreement:.1%} is required.",
    ]
    notify(
        kind,
        f"The agent {track.agent} has {'earned' if earned else 'lost'} its autonomy{where}",
        page_of(track.definition, track.element, segment),
        who_may=Ability.READ_INSIGHTS,
        body="\n".join(lines),
    )
