"""Back-tests on the server: a page of cases at a time, so that one can be cancelled and survives a crash."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial
from itertools import islice
from time import monotonic
from uuid import UUID

import msgspec
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from audit.backtest.comparison import Result
from audit.backtest.drafts import Draft
from audit.backtest.exports import backtest
from audit.backtest.live import LiveModel
from audit.backtest.models import Backtest, BacktestCase
from audit.backtest.report import Report, key_of
from audit.stored_exports import export_of
from cases.models import Case
from cases.wakeups import wakeup
from kirto.accounts import administration
from kirto.accounts.notices import announce
from kirto.engine import Reference, Refused, read_document
from kirto.engine.models import MissingDefinition
from kirto.ledger.links import Broken
from kirto.ledger.store import chains
from kirto.workspaces.rows import on_commit
from modeler import models as modeler
from modeler.drafting import published_together
from modeler.pinning import latest_pins, pins_for, source, usable_pins

PAGE = 200
PAGE_SECONDS = 1.0
PATIENCE = timedelta(seconds=60)
LIVE_PATIENCE = timedelta(minutes=15)

pack = msgspec.msgpack.encode


def files_of(run: Backtest) -> list[tuple[str, bytes]]:
    return msgspec.msgpack.decode(bytes(run.files), type=list[tuple[str, bytes]])


def report_of(run: Backtest) -> Report:
    return msgspec.msgpack.decode(bytes(run.report), type=Report)


def result_of(tested: BacktestCase) -> Result:
    return msgspec.msgpack.decode(bytes(tested.result), type=Result)


def draft_of(run: Backtest) -> Draft:
    return Draft(files_of(run), usable_pins(), source)


def cases_for(
    draft: modeler.Draft, after: datetime | None = None, before: datetime | None = None
) -> QuerySet[Case]:
    """The cases of every definition that is the draft's, or that reaches it. Newest first."""
    return cases_using({Reference(*each) for each in draft.defines}, after, before)


def cases_using(
    defined: set[Reference], after: datetime | None, before: datetime | None = None
) -> QuerySet[Case]:
    keys = []
    for root in (*latest_pins("process"), *latest_pins("case")):
        try:
            reached = pins_for(root.key, root.kind)[1]
        except MissingDefinition:
            reached = (root,)
        if any(pin.reference in defined for pin in reached):
            keys.append(root.key)
    cases = Case.objects.filter(definition__in=keys, erased_at=None)
    cases = cases.filter(started_at__gte=after) if after else cases
    return (cases.filter(started_at__lt=before) if before else cases).order_by("-started_at")


@transaction.atomic
def start(
    draft: modeler.Draft, cases: QuerySet[Case], token_cap: int, by: str, along: Sequence[modeler.Draft] = ()
) -> Backtest:
    """It tries the drafts that would be published together."""
    files = [each.file for each in reversed(published_together(draft, *along))]
    for name, content in files:
        if errors := read_document(name, content).errors:
            raise Refused(f"{name} has a problem to mend first: {errors[0].message}")
    run = Backtest(draft=draft, name=draft.name, by=by, token_cap=token_cap)
    begin(run, files, list(cases.values_list("id", flat=True)))
    if token_cap:
        administration.record("backtest.live", by, backtest=run.id, model=draft.name, token_cap=token_cap)
    return run


def begin(run: Backtest, files: list[tuple[str, bytes]], cases: list[UUID]) -> None:
    """Saves a new back-test with its cases. Call it in a transaction."""
    run.files, run.report, run.until = pack(files), pack(Report()), timezone.now()
    run.wake_at = run.until + PATIENCE
    run.save()
    ids = iter(cases)
    while page := list(islice(ids, 1000)):
        run.total += len(
            BacktestCase.objects.bulk_create(BacktestCase(backtest=run, case_id=id) for id in page)
        )
    if not run.total:
        raise Refused("no recorded case uses this model in that period")
    run.save(update_fields=["total"])
    on_commit(partial(_wake, run, run.turn))
    announce("backtests")


def cancel(run: Backtest) -> None:
    if run.proposal_id:
        raise Refused(f"it is the evidence of proposal {run.proposal_id}, and ends when that is decided")
    if not Backtest.objects.filter(id=run.id, status="running").update(status="cancelled", wake_at=None):
        raise Refused("the back-test has ended already")
    announce("backtests")


def _wake(run: Backtest, turn: int) -> None:
    run_page.on("calls" if run.token_cap else "celery").send(run.id, turn)


def wake_overdue() -> None:
    for run in Backtest.objects.filter(wake_at__lt=timezone.now()).defer("files", "report"):
        Backtest.objects.filter(id=run.id, status="running").update(wake_at=timezone.now() + PATIENCE)
        _wake(run, run.turn)


@wakeup("audit.backtest.tasks.run_page")
def run_page(id: int, turn: int) -> None:
    running = Backtest.objects.filter(id=id, status="running")
    run = running.filter(turn=turn).first()
    if run is None:
        return
    patience = LIVE_PATIENCE if run.token_cap else PATIENCE
    if not running.filter(turn=turn).update(turn=turn + 1, wake_at=timezone.now() + patience):
        return
    mine = running.filter(turn=turn + 1)
    draft, report, started = draft_of(run), report_of(run), monotonic()
    pending = run.cases.filter(outcome="")
    tried = []
    for tested in pending.order_by("id")[:PAGE]:
        report.add(_try(run, draft, tested, mine))
        tried.append(tested)
        if monotonic() - started > PAGE_SECONDS:
            break
    with transaction.atomic():
        if mine.update(done=F("done") + len(tried), report=pack(report), wake_at=timezone.now() + PATIENCE):
            for tested in tried:
                fields = ("outcome", "result", "tasks", "links", "replies")
                pending.filter(id=tested.id).update(**{name: getattr(tested, name) for name in fields})
            if pending.exists():
                on_commit(partial(_wake, run, turn + 1))
            else:
                mine.update(status="done", wake_at=None)
        announce("backtests")
        if run.proposal_id:
            announce("proposals")


def try_case(case: UUID, draft: Draft, until: datetime, live: LiveModel | None = None) -> tuple[Result, int]:
    """The result, and how many links the case had."""
    links = 0
    try:
        export = export_of(case)
        links = len(export.links)
        return backtest(export, draft, chains.keyring().verifier(), until, live), links
    except Broken as broken:
        return Result(str(case), "undetermined", f"The record does not verify: {broken}"), links


def _try(run: Backtest, draft: Draft, tested: BacktestCase, mine: QuerySet[Backtest]) -> Result:
    live = LiveModel(
        mine.filter(tokens_used__lt=run.token_cap).exists,
        lambda tokens: Backtest.objects.filter(id=run.id).update(tokens_used=F("tokens_used") + tokens),
    )
    result, tested.links = try_case(tested.case_id, draft, run.until, live if run.token_cap else None)
    if live.refusal and result.outcome == "undetermined":
        result.waits_for = [f"{each} ({live.refusal})" for each in result.waits_for]
    marks = (
        f"\n{sign}{key_of(part)}\n"
        for sign, parts in (("+", result.gained), ("-", result.lost))
        for part in parts
        if part.task
    )
    tested.outcome, tested.result, tested.tasks, tested.replies = (
        result.outcome,
        pack(result),
        "".join(marks),
        live.kept(),
    )
    return result
