"""Evaluations and shadows on the server: a few cases at a time, each under a lease, so a crash loses none."""

from datetime import datetime, timedelta
from functools import partial

from django.db import transaction
from django.db.models import F, Q, QuerySet

from audit.evaluations import answering, pinned, shadows
from audit.evaluations.candidates import Candidate, reviewed_answers
from audit.evaluations.models import EvaluatedCase, Evaluation, TriedAnswer
from audit.scorecards.models import Review
from audit.scorecards.steps import step_of
from cases import clock
from cases.wakeups import PATIENCE, wakeup
from kirto.accounts import administration
from kirto.accounts.notices import announce
from kirto.engine import Models, Refused
from kirto.engine.reviews.entries import AnswerProposed
from kirto.ledger.store import chains
from kirto.workspaces.rows import on_commit
from modeler.proposals.models import Proposal

USUAL_CASES, MOST_CASES = 100, 1000
USUAL_TOKEN_CAP = 500_000
# How many cases run at once. A shadow has to keep up with the live agent.
LANES, SHADOW_LANES = 4, 16
LOOK_AGAIN = timedelta(seconds=2)
LEASE = timedelta(seconds=60)
MOST_LOSSES = 3
MOST_ERRORS_IN_A_ROW = 8


@transaction.atomic
def start(
    candidate: Candidate,
    by: str,
    *,
    shadow: bool = False,
    limit: int = USUAL_CASES,
    token_cap: int = USUAL_TOKEN_CAP,
    fresh: bool = False,
    drafts: list[int] | None = None,
    other_model: str = "",
    proposal: Proposal | None = None,
) -> Evaluation:
    administration.lock()
    step, at = candidate.step, clock.now()
    place = {"definition": step.definition, "element": step.element}
    reviews = [] if shadow else list(reviewed_answers(step).values_list("review", flat=True)[:limit])
    if not (shadow or reviews):
        raise Refused(f"nobody has reviewed an answer of '{step.name}' yet")
    if shadow and candidate.version == step.version:
        raise Refused(f"this is the version that '{step.name}' runs already; change the agent or its model")
    if shadow and Evaluation.objects.filter(shadow=True, status="running", **place).exists():
        raise Refused(f"'{step.name}' has a shadow already; stop that one first")
    what = {**place, "agent": candidate.agent, "model": candidate.model, "token_cap": token_cap}
    run = Evaluation.objects.create(
        **what,
        shadow=shadow,
        version=candidate.version,
        today_version=step.version,
        pinned=pinned.pack(candidate),
        drafts=drafts,
        other_model=other_model,
        fresh=fresh and not shadow,
        proposal=proposal,
        by=by,
        created_at=at,
        looked_at=at,
    )
    EvaluatedCase.objects.bulk_create([EvaluatedCase(evaluation=run, review_id=id) for id in reviews], 500)
    address = candidate.models.model("agent", candidate.agent).origin
    kind = "shadow.started" if shadow else "evaluation.started"
    administration.record(kind, by, evaluation=run.id, agent_version=run.version, origin=address, **what)
    advance(run.id)
    announce("evaluations")
    return run


@transaction.atomic
def cancel(run: Evaluation, by: str) -> None:
    administration.lock()
    if run.proposal_id:
        raise Refused(f"it is the evidence of proposal {run.proposal_id}, and ends when that is decided")
    if not end(Evaluation.objects.filter(id=run.id), "cancelled"):
        raise Refused("it has ended already")
    if run.shadow:
        administration.record("shadow.stopped", by, evaluation=run.id, agent=run.agent)


def end(runs: QuerySet[Evaluation], status: str) -> bool:
    announce("evaluations")
    return bool(runs.filter(status="running").update(status=status, wake_at=None))


def advance_due() -> None:
    for id in list(Evaluation.objects.filter(wake_at__lte=clock.now()).values_list("id", flat=True)):
        advance(id)


def release_leases(started: datetime) -> None:
    running = EvaluatedCase.objects.filter(state="pending", evaluation__status="running")
    running.filter(evaluation__created_at__lt=started).update(wake_at=None)


@transaction.atomic
def advance(id: int) -> None:
    """Ends it, or wakes a worker for each free lane."""
    running = Evaluation.objects.filter(id=id, status="running")
    run = running.select_for_update().defer("pinned").first()
    if run is None:
        return
    at = clock.now()
    if run.shadow:
        shadows.follow(run, at)
    pending = run.cases.filter(state="pending")
    busy, ending = pending.filter(wake_at__gt=at).count(), _ending(run, pending.exists())
    if ending and not busy:
        end(running, ending)
        if run.proposal_id:
            announce("proposals")
        return
    lanes = 0 if ending else max((SHADOW_LANES if run.shadow else LANES) - busy, 0)
    free = pending.filter(Q(wake_at=None) | Q(wake_at__lte=at))
    for case, turn in list(free.order_by("id").values_list("id", "turn")[:lanes]):
        free.filter(id=case).update(wake_at=at + PATIENCE, offered=True)
        on_commit(partial(run_case.send, case, turn))
    running.update(wake_at=at + LOOK_AGAIN, looked_at=run.looked_at)


def _ending(run: Evaluation, pending: bool) -> str | None:
    if not pending and (not run.shadow or step_of(run.definition, run.element).version == run.version):
        return "done"
    if run.tokens_used >= run.token_cap:
        return "capped"
    return "failed" if run.errors_in_a_row >= MOST_ERRORS_IN_A_ROW and not run.shadow else None


def work_here(id: int) -> None:
    """Runs the next cases that no worker has taken, for a command that may have no server beside it."""
    advance(id)
    cases = EvaluatedCase.objects.filter(evaluation=id, evaluation__status="running", state="pending")
    for case in list(cases.filter(offered=True).order_by("id")):
        run_case.run(case.id, case.turn)


@wakeup("audit.evaluations.run_case", "calls")
def run_case(id: int, turn: int) -> None:
    pending = EvaluatedCase.objects.filter(id=id, state="pending")
    if not pending.filter(turn=turn).update(turn=turn + 1, offered=False, wake_at=clock.now() + LEASE):
        return
    mine = pending.filter(turn=turn + 1)
    if (case := mine.select_related("evaluation", "review").first()) is None:
        return
    try:
        (_shadow if case.evaluation.shadow else _evaluate)(_Lease(case, mine))
    except answering.Interrupted:
        mine.update(wake_at=None)
    advance(case.evaluation_id)
    if case.evaluation.proposal_id:
        announce("proposals")


class _Lease:
    """A worker's hold on one case. `mine` is empty once another worker has it, or the case is erased."""

    def __init__(self, case: EvaluatedCase, mine: QuerySet[EvaluatedCase]) -> None:
        self.run, self.review, self.mine = case.evaluation, case.review, mine
        self.lost = case.turn > MOST_LOSSES
        self._run = Evaluation.objects.filter(id=self.run.id)

    def ask(self, version: str, models: Models) -> tuple[TriedAnswer, AnswerProposed | None]:
        if self.lost:
            return answering.error(self.review, version, f"{MOST_LOSSES} workers stopped on this case."), None
        self._hold(timedelta())
        tried, answer = answering.ask(self.review, version, models, answering.Caller(self._hold, self._spend))
        self._run.update(errors_in_a_row=F("errors_in_a_row") + 1 if tried.outcome == "error" else 0)
        return tried, answer

    def _hold(self, length: timedelta) -> None:
        allowed = self._run.filter(status="running", tokens_used__lt=F("token_cap")).exists()
        if not (allowed and self.mine.update(wake_at=clock.now() + length + LEASE)):
            raise answering.Interrupted

    def _spend(self, tokens: int) -> None:
        self._run.update(tokens_used=F("tokens_used") + tokens)

    @transaction.atomic
    def keep(self, side: str, tried: TriedAnswer, answer: AnswerProposed | None = None) -> None:
        """Under the case's lock, so that neither an erasure nor a review comes in between."""
        chains.head_of(str(self.review.case_id), lock=True)
        review = Review.objects.select_related("case").get(id=self.review.id)
        if review.case.erased_at:
            self.mine.update(state="erased")
        elif self.mine.select_for_update().first():
            tried.save()
            state = shadows.score(review, answer) if answer else "done" if side == "draft" else "pending"
            self.mine.update(state=state, **{side: tried})


def _evaluate(lease: _Lease) -> None:
    run, review = lease.run, lease.review
    draft, today = pinned.models_of(run)
    known = answering.first_of(review, run.today_version)
    lease.keep("today", known or lease.ask(run.today_version, today)[0])
    known = None if run.fresh else answering.first_of(review, run.version)
    lease.keep("draft", known or lease.ask(run.version, draft)[0])


def _shadow(lease: _Lease) -> None:
    if state := shadows.not_asked(lease.review):
        lease.mine.update(state=state)
        return
    lease.keep("today", answering.of_live(lease.review))
    lease.keep("draft", *lease.ask(lease.run.version, pinned.models_of(lease.run)[0]))
