from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from cases.access import visible_case
from cases.plans import serializers as s
from cases.plans import stored
from cases.plans.documents import Invalid
from cases.plans.mplp.export import PlanTracer, as_file, documents_of
from cases.plans.mplp.trace import Tracer
from cases.plans.overview import overview
from cases.plans.to_draft import open_as_draft
from cases.refusals import refusals
from kirto.accounts import sign_off
from kirto.accounts.authentication import caller
from kirto.accounts.entering import token_of
from kirto.api.fields import IDEMPOTENCY_KEY, idempotency_key
from kirto.api.policy import Ability, may
from kirto.api.problems import Problem
from kirto.api.requests import queried, validated
from kirto.engine.values import plain
from modeler.proposals.shapes import ProposalRowSerializer, row_of


@contextmanager
def _findings() -> Iterator[None]:
    try:
        yield
    except Invalid as invalid:
        problems = [{"document": f.document, "path": f.path, "message": f.message} for f in invalid.findings]
        raise Problem(400, f"The {invalid.findings[0]}.", problems=problems) from invalid


def _story(request: Request, id: UUID) -> Tracer:
    visible_case(caller(request), id)
    with refusals():
        return stored.story_of(id)


def _plan(request: Request, id: UUID) -> PlanTracer:
    story = _story(request, id)
    if not isinstance(story, PlanTracer):
        raise Problem(404, "This case does not run a plan.")
    return story


class Plans(APIView):
    abilities = {"POST": Ability.START_PLANS}

    @extend_schema(
        request=s.PlanStart.serializer, parameters=[IDEMPOTENCY_KEY], responses={201: s.PlanStartedSerializer}
    )
    def post(self, request: Request) -> Response:
        """Start a case from a goal, an MPLP context, or a context and its plan."""
        user, given = caller(request), validated(s.PlanStart, request.data)
        if given.bindings and not may(user, Ability.SET_PLAN_BINDINGS):
            raise Problem(403, "Only a modeler can send bindings, since they say what a plan may call.")
        if given.bindings and sign_off.current().required:
            raise Problem(403, "Bindings need a sign-off in this workspace. Propose them under Plans, Roles.")
        with _findings(), refusals():
            id = stored.start(given, user, idempotency_key(request))
        return Response({"id": id}, 201, headers={"Location": f"/api/v1/cases/{id}"})


class ServerBindings(APIView):
    abilities = {"GET": Ability.READ_MODELS, "PUT": Ability.SET_PLAN_BINDINGS}

    @extend_schema(responses=s.PlanBindingsSerializer)
    def get(self, request: Request) -> Response:
        """What each role of a plan does on this server."""
        return Response(stored.describe_bindings())

    @extend_schema(
        request=s.PlanBindings.serializer,
        responses={200: s.PlanBindingsSerializer, 202: ProposalRowSerializer},
    )
    def put(self, request: Request) -> Response:
        """Replace the server's bindings. Plans that have started keep theirs."""
        with _findings():
            bindings = validated(s.PlanBindings, request.data).bindings
            proposal = stored.submit_bindings(bindings, caller(request), token_of(request))
        if proposal:
            return Response(ProposalRowSerializer(row_of(proposal)).data, 202)
        return Response(stored.describe_bindings())


class CasePlan(APIView):
    abilities = {"GET": Ability.READ_CASES}

    @extend_schema(parameters=[s.PlanQuery.serializer], responses=s.PlanSerializer)
    def get(self, request: Request, id: UUID) -> Response:
        """The plan that a case runs, with its steps and what was decided about it."""
        task = queried(s.PlanQuery, request.query_params).task
        return Response(overview(_plan(request, id), task))


class PlanDraft(APIView):
    abilities = {"POST": Ability.EDIT_MODELS}

    @extend_schema(request=None, responses={201: s.PlanDraftSerializer})
    def post(self, request: Request, id: UUID) -> Response:
        """Keep the case's latest plan as the draft of a process."""
        story = _plan(request, id)
        if not story.rounds:
            raise Problem(409, "The case has no valid plan yet.")
        return Response({"id": open_as_draft(story, caller(request).username).id}, 201)


class Documents(APIView):
    abilities = {"GET": Ability.READ_CASES}

    @extend_schema(responses=s.MplpSerializer)
    def get(self, request: Request, id: UUID) -> Response:
        """The case in MPLP. Any case has a context and a trace; a plan's also has a plan and a confirm."""
        return Response(plain(documents_of(_story(request, id))))


class DocumentFile(APIView):
    abilities = {"GET": Ability.READ_CASES}

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)

    @extend_schema(operation_id="cases_mplp_file", responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, id: UUID, name: str) -> HttpResponse:
        """One of context, plan, confirm and trace, as a file."""
        documents = documents_of(_story(request, id))
        if name not in documents:
            raise Problem(404, f"This case has no such document. It has {', '.join(documents)}.")
        disposition = {"Content-Disposition": f'attachment; filename="{name}.json"'}
        return HttpResponse(as_file(documents[name]), content_type="application/json", headers=disposition)
