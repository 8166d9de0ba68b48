"""Reading records for a subject, a page at a time. Only a record that verifies is believed."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from time import monotonic
from typing import Literal
from uuid import UUID

from django.db.models import Q, QuerySet
from msgspec import Struct

from audit.recall import sums
from audit.recall.subjects import Subject, Touch
from cases.models import Case
from kirto.api.problems import Problem
from kirto.engine import State
from kirto.engine.codec import UnknownKind
from kirto.engine.values import Value
from kirto.ledger.links import Broken, Link, check_chain, origin
from kirto.ledger.store import chains
from kirto.record.reading import Record, steps_in
from modeler.pinning import source

PAGE, PAGE_SECONDS = 500, 1.0
MAX_CURRENCIES, MAX_NAMES = 50, 200

Reason = Literal["erased", "altered", "later_release"]


class Progress(Struct):
    """What all the pages so far come to. `after` is the last case that was read."""

    searched: int = 0
    cases: int = 0
    without_amount: int = 0
    unread: int = 0
    totals: list[sums.Total] = []
    after: tuple[datetime, UUID] | None = None

    def count(self, amount: Decimal | None, currency: str | None) -> None:
        self.cases += 1
        if amount is None:
            self.without_amount += 1
            return
        total = next((each for each in self.totals if each.currency == currency), None)
        if total is None:
            if len(self.totals) == MAX_CURRENCIES:
                raise Problem(400, f"These cases have over {MAX_CURRENCIES} currencies. Name their variable.")
            self.totals.append(total := sums.Total(currency))
        total.add(amount)


class Recalled(Struct):
    """`touch` is the first in the period."""

    case: Case
    touch: Touch
    amount: Decimal | None
    currency: str | None


class Page(Struct):
    results: list[Recalled] = []
    unread: list[tuple[Case, Reason]] = []
    numbers: set[str] = set()
    more: bool = False


@dataclass(frozen=True)
class Search:
    """The period is that of the touch, whenever the case started. `until` is not in it."""

    subject: Subject
    among: QuerySet[Case]
    since: datetime | None
    until: datetime | None
    amount: str
    currency: str | None

    @property
    def candidates(self) -> QuerySet[Case]:
        started = Q(started_at__lt=self.until) if self.until else Q()
        lasted = Q(ended_at=None) | Q(ended_at__gte=self.since) if self.since else Q()
        return self.among.filter(started, lasted).order_by("started_at", "id")

    def next_page(self, progress: Progress) -> Page:
        """Moves `progress` on."""
        cases, page, began = self.candidates, Page(), monotonic()
        if progress.after:
            at, id = progress.after
            cases = cases.filter(Q(started_at__gt=at) | Q(id__gt=id), started_at__gte=at)
        for done, case in enumerate(cases[: PAGE + 1]):
            if done == PAGE or (done and monotonic() - began > PAGE_SECONDS):
                page.more = True
                break
            self._read(case, page)
            progress.searched, progress.after = progress.searched + 1, (case.started_at, case.id)
        for found in page.results:
            progress.count(found.amount, found.currency)
        progress.unread += len(page.unread)
        return page

    def _within(self, at: datetime) -> bool:
        return (self.since is None or self.since <= at) and (self.until is None or at < self.until)

    def _read(self, case: Case, page: Page) -> None:
        try:
            links = _verified(case)
        except Broken:
            # Not even its outlines can clear it.
            page.unread.append((case, "altered"))
            return
        steps = []
        with suppress(UnknownKind):
            steps = steps_in(links)
        if not steps:
            if any(map(self._within, self.subject.suspicions(case, links))):
                page.unread.append((case, "erased" if links[0].body is None else "later_release"))
            return
        record = Record(steps, source)
        touches: Iterator[Touch] = self.subject.touches(case, record)
        if touch := next((each for each in touches if self._within(each.at)), None):
            variables = _variables(record)
            amount = sums.value_at(variables, self.amount)
            currency = sums.currency_of(variables, self.amount, self.currency)
            page.results.append(
                Recalled(case, touch, amount if isinstance(amount, Decimal) else None, currency)
            )
            if len(page.numbers) < MAX_NAMES:
                page.numbers.update(sums.numbers_in(variables))


def _verified(case: Case) -> list[Link]:
    head = chains.head_of(str(case.id))
    if head is None:
        raise Broken("its signed head is missing")
    links = list(chains.links_of(head.chain, until=head.seq))
    chains.keyring().verifier().check_head(head)
    try:
        check_chain(origin(head.purpose, head.chain), links, head.tip)
    except Broken:
        # An erasure that came after the head was read has emptied these links too.
        if chains.head_of(head.chain) != head:
            return _verified(case)
        raise
    return links


def _variables(record: Record) -> dict[str, Value]:
    """The case's own, as they stand at the record's end."""
    state = State()
    for step in record.steps:
        for entry in step.entries:
            entry.apply(state)
    return state.nodes[0].variables
