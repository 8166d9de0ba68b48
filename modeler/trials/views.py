"""The connector catalogue, "test connection" and "try an agent"."""

import json
from decimal import Decimal
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kirto.accounts.authentication import caller
from kirto.api.fields import ValueField, Variables, VariablesField
from kirto.api.paging import listing
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, validated
from kirto.calls.authority import ServerAuthority
from kirto.connectors import catalogue
from kirto.engine import Refused, read_document, yaml
from kirto.engine.agent import entries as agent_entries
from kirto.engine.agent.openapi import operations
from kirto.engine.citations import CitationsChecked
from kirto.engine.documents import Unreadable
from kirto.engine.models import MissingDefinition
from kirto.engine.values import normalize
from modeler.trials import connection_probe, published
from modeler.trials.agent_trial import try_agent

MAX_DOCUMENT_CHARACTERS = 5_000_000


class ConnectorSerializer(serializers.Serializer[Any]):
    type = serializers.CharField()
    title = serializers.CharField()
    description = serializers.CharField()
    connection_type = serializers.CharField(allow_null=True)
    inputs = VariablesField(help_text="A JSON Schema of the task's inputs.")
    result = serializers.ListField(child=serializers.CharField())


class ConnectionToolSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    description = serializers.CharField()
    writes = serializers.BooleanField()


class PublishedConnectionSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    type = serializers.CharField()
    description = serializers.CharField()
    tools = ConnectionToolSerializer(many=True)


class FileText(TypedRequest):
    content: str = field(max_length=MAX_DOCUMENT_CHARACTERS, help_text="The file's text.")


class ConnectionTestRequest(FileText):
    list_path: str = field(
        default="",
        allow_blank=True,
        max_length=2000,
        help_text="A path to read. A connection with paging reads its first two pages.",
    )


class ToolDifferenceSerializer(serializers.Serializer[Any]):
    tool = serializers.CharField()
    change = serializers.CharField(help_text="changed, removed or unpinned")
    pinned = VariablesField(allow_null=True)
    served = VariablesField(allow_null=True)


class ConnectionTestSerializer(serializers.Serializer[Any]):
    ok = serializers.BooleanField(help_text="Whether the server answered with success.")
    message = serializers.CharField()
    unchecked = serializers.CharField(help_text="What the test could not tell.")
    tools = serializers.ListField(child=VariablesField(), help_text="As an MCP server describes them now.")
    differences = ToolDifferenceSerializer(many=True)


class OpenApiReadingSerializer(serializers.Serializer[Any]):
    document = VariablesField()
    operations = ConnectionToolSerializer(many=True)


class AgentTrialRequest(FileText):
    prompt: str = field(allow_blank=True, trim_whitespace=False)
    variables: Variables = field(default_factory=dict, help_text="What the instruction reads.")
    files: list[Variables] = field(default_factory=list, help_text="Uploads of yours for the agent to read.")


class AgentTrialSerializer(serializers.Serializer[Any]):
    entries = serializers.ListField(child=VariablesField(), help_text="The agent's entries, as in a record.")
    result = ValueField(allow_null=True)
    failure = VariablesField(allow_null=True, help_text="`code` and `message`.")


def _model(filename: str, content: str) -> Any:
    document = read_document(filename, content.encode())
    if document.errors:
        raise Problem(
            400, "; ".join(problem.message for problem in document.errors), problems=document.errors
        )
    return document.definitions[0].model


class ConnectorsView(APIView):
    abilities = {"GET": Ability.READ_MODELS}

    @extend_schema(summary="Task types and their inputs", responses=listing(ConnectorSerializer))
    def get(self, request: Request) -> Response:
        return Response({"results": catalogue(), "next": None})


class ConnectionsView(APIView):
    abilities = {"GET": Ability.READ_MODELS}

    @extend_schema(
        summary="Published connections and their tools", responses=listing(PublishedConnectionSerializer)
    )
    def get(self, request: Request) -> Response:
        return Response(
            {"results": [published.summary(one) for one in published.connections()], "next": None}
        )


class ConnectionTestView(APIView):
    abilities = {"POST": Ability.TRY_MODELS}

    @extend_schema(
        summary="Test a connection",
        request=ConnectionTestRequest.serializer,
        responses=ConnectionTestSerializer,
    )
    def post(self, request: Request) -> Response:
        body = validated(ConnectionTestRequest, request.data)
        connection = _model("test.connection.json", body.content)
        found = connection_probe.test(connection, ServerAuthority(tester=caller(request)), body.list_path)
        compared = found.ok and connection.type == "mcp"
        differences = connection_probe.differences(connection, list(found.tools)) if compared else []
        return Response({**found._asdict(), "differences": differences})


class OpenApiView(APIView):
    abilities = {"POST": Ability.READ_MODELS}

    @extend_schema(
        summary="Read an OpenAPI document in JSON or YAML",
        request=FileText.serializer,
        responses=OpenApiReadingSerializer,
    )
    def post(self, request: Request) -> Response:
        text = validated(FileText, request.data).content.removeprefix("\ufeff")
        try:
            read = json.loads(text, parse_float=Decimal) if text.startswith("{") else yaml.read(text).data
            document = normalize(read)
            found = operations(document if isinstance(document, dict) else {})
        except (ValueError, ArithmeticError, RecursionError, Unreadable) as error:
            place = f" at line {error.line}" if isinstance(error, Unreadable) and error.line else ""
            raise Problem(400, f"The OpenAPI document cannot be read{place}: {error}") from None
        listed = [
            {
                "name": one.name,
                "description": f"{one.method} {one.path}" + (one.description and f": {one.description}"),
                "writes": one.method not in ("GET", "HEAD"),
            }
            for one in found.values()
        ]
        return Response({"document": document, "operations": listed})


class AgentTrialView(APIView):
    abilities = {"POST": Ability.TRY_MODELS}

    @extend_schema(
        summary="Try an agent on a prompt",
        request=AgentTrialRequest.serializer,
        responses=AgentTrialSerializer,
    )
    def post(self, request: Request) -> Response:
        asked = validated(AgentTrialRequest, request.data)
        agent = _model("trial.agent.json", asked.content)
        try:
            case, entries = try_agent(
                agent, asked.content, asked.prompt, asked.files, asked.variables, caller(request)
            )
        except MissingDefinition as missing:
            raise Problem(400, f"The agent uses the {missing.use.target}, which is not published.") from None
        except Refused as refused:
            raise Problem(400, str(refused)) from None
        incident = next(iter(case.state.incidents.values()), None)
        return Response(
            {
                "entries": [
                    entry
                    for entry in entries
                    if type(entry).__module__ == agent_entries.__name__ or isinstance(entry, CitationsChecked)
                ],
                "result": case.state.variables.get("trialResult"),
                "failure": incident and {"code": incident.code, "message": incident.message},
            }
        )
