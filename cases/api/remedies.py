"""What an operator needs to know before acting on a step: what would be sent, and what could be used."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from cases.clock import now
from cases.jobs.questions import open_questions
from cases.jobs.registry import call_of
from cases.models import Incident
from cases.operations.latest import address_of, newer_for, work_at
from cases.operations.resending import todays_request
from cases.refusals import refusals, sentence
from cases.stepping.transaction import load
from kirto.api.fields import Shape, ValueField
from kirto.api.policy import Ability
from kirto.api.requests import TypedRequest, field, queried
from kirto.calls.environment import address_now
from kirto.engine import Case, Refused
from kirto.engine.entries import JobCreated
from kirto.engine.step import Step


class OutgoingRequest(Shape):
    address = serializers.CharField(allow_null=True, help_text="The connection's endpoint.")
    inputs = serializers.DictField(child=ValueField(allow_null=True))
    digest = serializers.CharField()


class NewerModel(Shape):
    kind = serializers.CharField()
    key = serializers.CharField()
    version = serializers.IntegerField()
    address = serializers.CharField(allow_null=True)


class ResultField(Shape):
    variable = serializers.CharField()
    path = serializers.ListField(child=ValueField(), help_text="Where in the result it is read from.")


class StepRemedies(Shape):
    request = OutgoingRequest(allow_null=True, help_text="The request in doubt.")
    todays = OutgoingRequest(allow_null=True, help_text="The one that today's values give, if it differs.")
    no_todays = serializers.CharField(allow_null=True, help_text="Why no new request can be made.")
    newer = NewerModel(many=True, help_text="What `latest` would bring.")
    reads = ResultField(many=True)


class RemedyQuestion(TypedRequest):
    node: int = field(min_value=0)


def _shown(job: JobCreated, case: Case) -> dict[str, Any]:
    call = call_of(job, case)
    inputs = {name: value for name, value in call.inputs.items() if name != "errors" and value is not None}
    address = address_now(call.endpoint, call.owner) if call.connection and call.endpoint else None
    return {"address": address, "inputs": inputs, "digest": case.state.calls.request_of(job).digest}


def _of_node(case: Case, id: int | None) -> dict[str, Any]:
    found: dict[str, Any] = {"request": None, "todays": None, "no_todays": None, "newer": [], "reads": []}
    if id is None or id not in case.state.nodes:
        return found
    if work := work_at(Step(case.state, case.models, now()), case.state.nodes[id]):
        found["reads"] = [{"variable": each.name, "path": list(each.path)} for each in work.outputs]
    with suppress(Refused):
        found["newer"] = [
            {"kind": pin.kind, "key": pin.key, "version": pin.version, "address": address_of(pin)}
            for pin in (each.published for each in newer_for(case, id))
        ]
    return found


def _of_question(case: Case, id: int) -> dict[str, Any]:
    """It steps the case, which must be a copy."""
    job = case.state.waits.get(id)
    if not isinstance(job, JobCreated):
        inputs = case.state.calls.abandoned[id].job.inputs
        return {"request": {"address": None, "inputs": inputs, "digest": ""}}
    request = _shown(job, case)
    try:
        todays = _shown(todays_request(case, id, now()), case)
    except Refused as error:
        return {"request": request, "no_todays": sentence(error)}
    return {"request": request, "todays": None if todays["digest"] == request["digest"] else todays}


class IncidentRemedies(APIView):
    abilities = {"GET": Ability.READ_INCIDENTS}

    @extend_schema(responses=StepRemedies)
    def get(self, request: Request, id: UUID) -> Response:
        row = Incident.objects.get(id=id)
        with refusals():
            case = load(row.case_id)
        incident = case.state.incidents.get(row.number)
        found = _of_node(case, incident.node if incident else None)
        if (job := open_questions(case.state).get(row.number)) is not None:
            found |= _of_question(case, job)
        return Response(found)


class CaseRemedies(APIView):
    abilities = {"GET": Ability.READ_INCIDENTS}

    @extend_schema(parameters=[RemedyQuestion.serializer], responses=StepRemedies)
    def get(self, request: Request, id: UUID) -> Response:
        with refusals():
            case = load(id)
        return Response(_of_node(case, queried(RemedyQuestion, request.query_params).node))
