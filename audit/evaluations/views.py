from drf_spectacular.utils import extend_schema
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from audit.evaluations import candidates, comparison, runner, shapes
from audit.evaluations.models import Evaluation
from audit.evaluations.report import report_of, row_of
from audit.evaluations.starting import start_all
from cases.refusals import refusals
from kirto.accounts.authentication import caller
from kirto.api.paging import CursorPage, listing
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import queried, validated


def evaluation_at(id: int) -> Evaluation:
    run = Evaluation.objects.filter(id=id).defer("pinned").first()
    if run is None:
        raise Problem(404, f"There is no evaluation {id}.")
    return run


class EvaluationsView(APIView):
    abilities = {"GET": Ability.READ_BACKTESTS, "POST": Ability.RUN_BACKTESTS}
    parser_classes = [*APIView.parser_classes, MultiPartParser]

    @extend_schema(
        operation_id="evaluations_list",
        summary="Evaluations and shadows, newest first",
        parameters=[shapes.EvaluationFilter.serializer],
        responses=listing(shapes.EvaluationRow),
    )
    def get(self, request: Request) -> Response:
        asked, page = queried(shapes.EvaluationFilter, request.query_params), CursorPage()
        runs = Evaluation.objects.filter(**{name: value for name, value in vars(asked).items() if value})
        rows = [row_of(each) for each in page.paginate_queryset(runs.defer("pinned"), request, self) or ()]
        return page.get_paginated_response(shapes.EvaluationRow(rows, many=True).data)

    @extend_schema(
        summary="Run a draft agent on reviewed cases, or in shadow",
        request=shapes.NewEvaluation.serializer,
        responses={202: listing(shapes.EvaluationRow)},
    )
    def post(self, request: Request) -> Response:
        asked = validated(shapes.NewEvaluation, request.data)
        uploads = [(file.name or "", file.read()) for file in asked.files]
        with refusals():
            runs = start_all(asked, uploads, caller(request).username)
        rows = shapes.EvaluationRow(list(map(row_of, runs)), many=True)
        return Response({"results": rows.data, "next": None}, 202)


class StepsView(APIView):
    abilities = {"GET": Ability.READ_BACKTESTS}

    @extend_schema(summary="The agent steps that can be evaluated", responses=listing(shapes.EvaluableStep))
    def get(self, request: Request) -> Response:
        rows = [
            {
                **step._asdict(),
                "reviewed": candidates.reviewed_answers(step).count(),
                "drafts": drafts,
                "changed": candidates.version_with(step, drafts) != step.version,
            }
            for step in candidates.published_steps()
            for drafts in [candidates.changed_drafts(step)]
        ]
        return Response({"results": shapes.EvaluableStep(rows, many=True).data, "next": None})


class EvaluationView(APIView):
    abilities = {"GET": Ability.READ_BACKTESTS}

    @extend_schema(summary="Its progress, and the comparison so far", responses=shapes.EvaluationReport)
    def get(self, request: Request, id: int) -> Response:
        return Response(shapes.EvaluationReport(report_of(evaluation_at(id))).data)


class CasesView(APIView):
    abilities = {"GET": Ability.READ_ALL_CASES}

    @extend_schema(
        summary="The cases that a draft newly gets wrong, or others",
        parameters=[shapes.EvaluatedCaseFilter.serializer],
        responses=listing(shapes.ComparedCase),
    )
    def get(self, request: Request, id: int) -> Response:
        change = queried(shapes.EvaluatedCaseFilter, request.query_params).change
        rows = shapes.ComparedCase(comparison.cases_of(evaluation_at(id), change), many=True)
        return Response({"results": rows.data, "next": None})


class CancelView(APIView):
    abilities = {"POST": Ability.RUN_BACKTESTS}

    @extend_schema(summary="Stop an evaluation or a shadow", request=None, responses={204: None})
    def post(self, request: Request, id: int) -> Response:
        with refusals():
            runner.cancel(evaluation_at(id), caller(request).username)
        return Response(status=204)
