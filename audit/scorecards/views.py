from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from audit.scorecards import figures, mistakes, shapes, stops
from audit.scorecards.models import Review, Score, Stop
from audit.scorecards.report import answer_json, report, stop_json
from audit.scorecards.steps import Step, step_of
from audit.scorecards.tracks import EVERY_CASE, segment_key
from audit.scorecards.what_if import what_if
from cases.access import visible_case
from cases.refusals import refusals
from kirto.accounts.authentication import caller
from kirto.api.fields import Shape
from kirto.api.paging import CursorPage, listing
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import queried, validated
from kirto.engine.reviews.rule import Autonomy
from modeler.pinning import pins_for

QUERY = [shapes.ScorecardQuery.serializer]


def _whole(shape: type[Shape], rows: list[dict[str, Any]]) -> Response:
    return Response({"results": shape(rows, many=True).data, "next": None})


def _filters(asked: shapes.ScorecardQuery) -> dict[str, str]:
    """By names that a score and an `Answer` share."""
    segment = segment_key(asked.segment) if asked.segment else asked.segment_key
    named = {"segment_key": None if segment == EVERY_CASE else segment, "version": asked.agent_version}
    return {name: value for name, value in named.items() if value}


def _scores(asked: shapes.ScorecardQuery) -> QuerySet[Score]:
    step = step_of(asked.definition, asked.element)
    return figures.scores_of(step.definition, step.element).filter(**_filters(asked))


def _answers(asked: shapes.ScorecardQuery) -> tuple[Step, list[figures.Answer], list[figures.Answer]]:
    """The step, its latest answers, and those of them that were asked for."""
    step, filters = step_of(asked.definition, asked.element), _filters(asked).items()
    answers = figures.answers_in(figures.scores_of(step.definition, step.element))
    return step, answers, [each for each in answers if all(getattr(each, n) == value for n, value in filters)]


class ScorecardView(APIView):
    abilities = {"GET": Ability.READ_INSIGHTS}


class TotalsView(ScorecardView):
    @extend_schema(
        summary="How often people agreed with an agent step",
        parameters=QUERY,
        responses=shapes.ScorecardTotals,
    )
    def get(self, request: Request) -> Response:
        return Response(figures.totals(_scores(queried(shapes.ScorecardQuery, request.query_params))))


class StepsView(ScorecardView):
    @extend_schema(summary="The agent steps that have a scorecard", responses=listing(shapes.ScoredStep))
    def get(self, request: Request) -> Response:
        named = ((row, step_of(row["definition"], row["element"])) for row in figures.steps())
        return _whole(
            shapes.ScoredStep, [{**row, "title": step.title, "name": step.name} for row, step in named]
        )


class ReportView(ScorecardView):
    @extend_schema(summary="A step's scorecard in full", parameters=QUERY, responses=shapes.Scorecard)
    def get(self, request: Request) -> Response:
        asked = queried(shapes.ScorecardQuery, request.query_params)
        return Response(shapes.Scorecard(report(*_answers(asked))).data)


class WhatIfView(ScorecardView):
    @extend_schema(
        summary="What a threshold would have done",
        parameters=[shapes.WhatIfQuery.serializer],
        responses=shapes.ThresholdOutcome,
    )
    def get(self, request: Request) -> Response:
        asked = queried(shapes.WhatIfQuery, request.query_params)
        _, answers, shown = _answers(asked)
        return Response(what_if(Autonomy(asked.agreement, asked.sample), answers, shown))


class DisagreementsView(generics.ListAPIView[Score]):
    abilities = {"GET": Ability.READ_ALL_CASES}
    serializer_class = shapes.ScoredAnswer
    pagination_class = CursorPage
    ordering = "-counted_at"

    @extend_schema(summary="The answers that people found wrong", parameters=QUERY)
    def get(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        scores = _scores(queried(shapes.ScorecardQuery, request.query_params))
        page = self.paginate_queryset(scores.filter(agreed=False).select_related("review")) or []
        return self.get_paginated_response(shapes.ScoredAnswer(list(map(answer_json, page)), many=True).data)


class StopsView(APIView):
    abilities = {"GET": Ability.READ_STOP_SWITCHES, "POST": Ability.SET_STOP_SWITCHES}

    @extend_schema(summary="What is under full review", responses=listing(shapes.AutonomyStop))
    def get(self, request: Request) -> Response:
        return _whole(shapes.AutonomyStop, [stop_json(each) for each in Stop.objects.order_by("-since")])

    @extend_schema(
        summary="Return an agent, a step or a segment to full review",
        request=shapes.NewAutonomyStop.serializer,
        responses={201: shapes.AutonomyStop},
    )
    def post(self, request: Request) -> Response:
        body = validated(shapes.NewAutonomyStop, request.data)
        target = self._agent(body.agent) if body.agent else self._step(body)
        stop = stops.place(*target, caller(request).username, body.why)
        return Response(shapes.AutonomyStop(stop_json(stop)).data, 201)

    # A misspelt name must not look like a switch that was thrown.

    def _agent(self, agent: str) -> tuple[str, str, str, str]:
        with refusals():
            pins_for(agent, "agent", retired=True)
        return agent, "", "", ""

    def _step(self, body: shapes.NewAutonomyStop) -> tuple[str, str, str, str]:
        step = step_of(body.definition, body.element)
        reviews = Review.objects.filter(definition=step.definition, element=step.element)
        if not (step.agent or reviews.exists()):
            raise ValidationError(
                {"element": f"No task of '{body.definition}' reviews a step '{body.element}'."}
            )
        segment = segment_key(body.segment) if body.segment else body.segment_key
        if segment and not reviews.filter(segment_key=segment).exists():
            raise ValidationError({"segment": "The step has had no case in this segment."})
        return "", step.definition, step.element, "" if segment == EVERY_CASE else segment


class ReleaseView(APIView):
    abilities = {"POST": Ability.SET_STOP_SWITCHES}

    @extend_schema(
        summary="End a full review", request=shapes.AutonomyRelease.serializer, responses={204: None}
    )
    def post(self, request: Request) -> Response:
        body = validated(shapes.AutonomyRelease, request.data)
        if not stops.release(body.id, caller(request).username, body.why):
            raise Problem(409, "There is no such stop switch; it may have been released already.")
        return Response(status=204)


class AnswersView(APIView):
    abilities = {"GET": Ability.READ_CASES}

    @extend_schema(
        summary="A case's answers that were reviewed or passed", responses=listing(shapes.ScoredAnswer)
    )
    def get(self, request: Request, id: UUID) -> Response:
        scores = mistakes.answers_of(visible_case(caller(request), id).id)[: figures.MOST_ANSWERS]
        return _whole(shapes.ScoredAnswer, list(map(answer_json, scores)))


class MistakesView(APIView):
    abilities = {"POST": Ability.REPORT_MISTAKES}

    @extend_schema(
        summary="Report that an agent's answer was wrong",
        request=shapes.NewMistake.serializer,
        responses={201: shapes.ScoredAnswer},
    )
    def post(self, request: Request, id: UUID) -> Response:
        case, body = visible_case(caller(request), id), validated(shapes.NewMistake, request.data)
        with refusals():
            score = mistakes.report(
                case.id, body.answer, body.corrections, caller(request).username, body.why
            )
        return Response(shapes.ScoredAnswer(answer_json(score)).data, 201)
