"""Back-tests of drafts."""

from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from audit.backtest import runner, side_by_side
from audit.backtest.case_views import explained
from audit.backtest.exports import recorded_steps
from audit.backtest.live import KeptReplies
from audit.backtest.models import Backtest
from audit.backtest.original import Original
from audit.backtest.rerun import Rerun
from audit.stored_exports import export_of
from kirto.accounts.authentication import caller
from kirto.api.paging import CursorPage
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, queried, validated
from modeler.api.drafts import draft_at
from modeler.files import as_utf8

MAX_CASES = 100_000


def backtest_at(id: int) -> Backtest:
    run = Backtest.objects.filter(id=id).first()
    if run is None:
        raise Problem(404, f"There is no back-test {id}.")
    return run


class BacktestSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    model = serializers.IntegerField(source="draft_id")
    proposal = serializers.IntegerField(source="proposal_id", allow_null=True)
    name = serializers.CharField()
    by = serializers.CharField()
    created_at = serializers.DateTimeField()
    status = serializers.CharField(help_text="running, done or cancelled")
    total = serializers.IntegerField()
    done = serializers.IntegerField()
    token_cap = serializers.IntegerField()
    tokens_used = serializers.IntegerField()


class BacktestPeriod(TypedRequest):
    started_after: datetime | None = field(default=None, allow_null=True)
    started_before: datetime | None = field(default=None, allow_null=True)


class NewBacktest(BacktestPeriod):
    cases: list[UUID] | None = field(default=None, max_length=900)
    limit: int = field(default=1000, min_value=1, max_value=MAX_CASES, help_text="The newest so many.")
    token_cap: int = field(
        default=0, min_value=0, max_value=10**9, help_text="Above 0, new model turns are really asked."
    )
    along: list[int] = field(default_factory=list, max_length=100, help_text="Other drafts to try with it.")


def _described(run: Backtest) -> dict[str, Any]:
    report = runner.report_of(run)
    return {**BacktestSerializer(run).data, "report": report, "stake": next(iter(report.stakes), None)}


class BacktestsView(APIView):
    abilities = {"GET": Ability.READ_BACKTESTS, "POST": Ability.RUN_BACKTESTS}

    @extend_schema(parameters=[BacktestPeriod.serializer], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, id: int) -> Response:
        """How many recorded cases the draft could be tried on, and its latest back-tests."""
        draft, period = draft_at(id), queried(BacktestPeriod, request.query_params)
        cases = runner.cases_for(draft, period.started_after, period.started_before)
        latest = Backtest.objects.filter(draft=draft, proposal=None).order_by("-id")[:10]
        results = [_described(run) | {"current": runner.files_of(run)[-1] == draft.file} for run in latest]
        return Response({"cases": cases.count(), "results": results, "next": None})

    @extend_schema(request=NewBacktest.serializer, responses={202: BacktestSerializer})
    def post(self, request: Request, id: int) -> Response:
        """Run recorded cases again on the draft as it is now. No record changes."""
        draft, asked = draft_at(id), validated(NewBacktest, request.data)
        cases = runner.cases_for(draft, asked.started_after, asked.started_before)
        cases = cases.filter(id__in=asked.cases) if asked.cases is not None else cases
        with explained():
            along = [draft_at(each) for each in asked.along]
            run = runner.start(draft, cases[: asked.limit], asked.token_cap, caller(request).username, along)
        return Response(_described(run), 202)


class BacktestView(APIView):
    abilities = {"GET": Ability.READ_BACKTESTS}

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, id: int) -> Response:
        """Progress, and the report so far."""
        return Response(_described(backtest_at(id)))


class CancelBacktestView(APIView):
    abilities = {"POST": Ability.RUN_BACKTESTS}

    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, id: int) -> Response:
        with explained():
            runner.cancel(backtest_at(id))
        return Response(status=204)


class DiagramQuery(TypedRequest):
    model: Annotated[str, serializers.RegexField] = field(
        regex=r"^(process|case):.+", help_text="As in the report: process:refund."
    )


class BacktestDiagramView(APIView):
    abilities = {"GET": Ability.READ_BACKTESTS}

    @extend_schema(parameters=[DiagramQuery.serializer], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, id: int) -> Response:
        """A model's diagram as drafted and, if that is another, as published."""
        draft = runner.draft_of(backtest_at(id))
        name = queried(DiagramQuery, request.query_params).model
        source = draft.beside(draft.library.source)
        found = {
            side: as_utf8(pin.filename, source(pin.hash)).decode()
            for side, pins in (("published", draft.published), ("draft", draft.library.latest))
            for pin in pins.values()
            if f"{pin.kind}:{pin.key}" == name
        }
        if not found:
            raise Problem(404, f"There is no model {name}.")
        return Response(found)


class BacktestCaseFilter(TypedRequest):
    outcome: Literal["same", "changed", "undetermined"] | None = None
    gained: str | None = field(default=None, help_text="A task's key in the report.")
    lost: str | None = field(default=None, help_text="A task's key in the report.")


class BacktestCasesView(APIView):
    abilities = {"GET": Ability.READ_BACKTESTS}
    ordering = "id"

    @extend_schema(
        operation_id="backtests_cases_list",
        parameters=[BacktestCaseFilter.serializer],
        responses=OpenApiTypes.OBJECT,
    )
    def get(self, request: Request, id: int) -> Response:
        """The cases that have run, newest first. With no filter, those that are not the same."""
        wanted = queried(BacktestCaseFilter, request.query_params)
        outcomes = [wanted.outcome] if wanted.outcome else ["changed", "undetermined"]
        listed = backtest_at(id).cases.filter(outcome__in=outcomes).select_related("case").defer("replies")
        for task, sign in ((wanted.gained, "+"), (wanted.lost, "-")):
            if task:
                listed = listed.filter(tasks__contains=f"\n{sign}{task}\n")
        page = CursorPage()
        rows = []
        for tested in page.paginate_queryset(listed, request, self) or ():
            result = runner.result_of(tested)
            facts = {name: getattr(result, name) for name in result.__struct_fields__}
            rows.append(
                facts | {"business_key": tested.case.business_key, "started_at": tested.case.started_at}
            )
        return page.get_paginated_response(rows)


class BacktestCaseView(APIView):
    abilities = {"GET": Ability.READ_BACKTESTS}

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, id: int, case: UUID) -> Response:
        """One case's rerun beside its record."""
        run = backtest_at(id)
        tested = run.cases.filter(case=case).exclude(outcome="").first()
        if tested is None:
            raise Problem(404, "This back-test has not run that case.")
        with explained():
            export = export_of(case)
            original = Original(recorded_steps(export)[: tested.links or None], export.sources.__getitem__)
        rerun = Rerun(original, runner.draft_of(run), run.until, KeptReplies(bytes(tested.replies)))
        return Response(side_by_side.side_by_side(rerun) | {"business_key": tested.case.business_key})
