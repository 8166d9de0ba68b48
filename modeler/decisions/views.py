"""The API of decisions and expressions. None of it stores anything."""

from collections.abc import Callable

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kirto.api.paging import listing
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import validated
from kirto.engine.dmn.analysis import analyse, checks_of
from kirto.engine.dmn.graph import Element
from kirto.engine.dmn.needs import needs_of
from kirto.engine.documents import MAX_FILE_BYTES
from kirto.engine.expressions import (
    ExpressionSyntaxError,
    condition_expression,
    feel_expression,
    value_expression,
)
from kirto.engine.feel.functions import FUNCTIONS
from kirto.engine.feel.parser import parse_tests
from modeler.decisions import serializers as shapes
from modeler.decisions.evaluating import evaluate, linked_draft, published_decision, read_draft
from modeler.decisions.grid import MAX_BYTES, SheetError, read_grid, write_csv, write_xlsx
from modeler.decisions.sheets import export_rows, import_rows

TAGS = ["decisions"]
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

_PARSERS: dict[str, Callable[[str], object]] = {
    "value": value_expression,
    "condition": condition_expression,
    "feel": feel_expression,
    "tests": parse_tests,
}


def _drafted(asked: shapes.DecisionDraft) -> Element:
    if (element := linked_draft(asked.xml).elements.get(asked.decision)) is None:
        raise Problem(400, f"The draft has no decision '{asked.decision}'.")
    return element


class EvaluateView(APIView):
    abilities = {"POST": Ability.EVALUATE_DECISIONS}

    @extend_schema(
        tags=TAGS, request=shapes.DecisionCall.serializer, responses=shapes.DecisionAnswerSerializer
    )
    def post(self, request: Request, key: str) -> Response:
        """Evaluate a published decision without a case. What would be an incident in a case is a 422."""
        body = validated(shapes.DecisionCall, request.data)
        element, version = published_decision(key, body.version)
        result = evaluate(element, body.variables)
        if result.failures:
            raise Problem(422, result.failures[0].message, code=result.failures[0].code)
        return Response(
            {
                "output": result.output,
                "version": version,
                "decisions": result.decisions,
                "notes": result.notes,
            }
        )


class TryView(APIView):
    abilities = {"POST": Ability.CHECK_MODELS}

    @extend_schema(
        tags=TAGS, request=shapes.DecisionTrial.serializer, responses=shapes.DecisionTriedSerializer
    )
    def post(self, request: Request) -> Response:
        """Evaluate a decision of a draft."""
        body = validated(shapes.DecisionTrial, request.data)
        return Response(evaluate(_drafted(body), body.variables))


class CheckView(APIView):
    abilities = {"POST": Ability.CHECK_MODELS}

    @extend_schema(
        tags=TAGS, request=shapes.DecisionDraft.serializer, responses=shapes.DecisionCheckSerializer
    )
    def post(self, request: Request) -> Response:
        """The variables that a decision of a draft needs, and its table's overlapping rules and gaps."""
        element = _drafted(validated(shapes.DecisionDraft, request.data))
        table = element.table
        checked, findings = (checks_of(table), analyse(table)) if table else ([], [])
        return Response({"needs": needs_of(element), "checked": checked, "findings": findings})


class ExportView(APIView):
    abilities = {"POST": Ability.CHECK_MODELS}

    @extend_schema(
        tags=TAGS,
        request=shapes.TableExport.serializer,
        responses={(200, XLSX): OpenApiTypes.BINARY, (200, "text/csv"): OpenApiTypes.BINARY},
    )
    def post(self, request: Request) -> HttpResponse:
        """A decision table of a draft as a spreadsheet."""
        body = validated(shapes.TableExport, request.data)
        name = _drafted(body).name
        try:
            rows = export_rows(read_draft(body.xml), body.decision)
        except SheetError as error:
            raise Problem(400, str(error)) from None
        response = (
            HttpResponse(write_xlsx(rows, name), XLSX)
            if body.format == "xlsx"
            else HttpResponse(write_csv(rows), "text/csv; charset=utf-8")
        )
        filename = f"{slugify(name) or 'decision'}.{body.format}"
        response["Content-Disposition"] = content_disposition_header(True, filename) or ""
        return response


class ImportView(APIView):
    abilities = {"POST": Ability.EDIT_MODELS}
    parser_classes = [MultiPartParser]

    @extend_schema(tags=TAGS, request=shapes.TableImport.serializer, responses=shapes.TableImportedSerializer)
    def post(self, request: Request) -> Response:
        """The draft with one table replaced by a spreadsheet's. A 400 lists the unclear `cells`."""
        body = validated(shapes.TableImport, request.data)
        if body.draft.size > MAX_FILE_BYTES:
            raise Problem(413, "The draft is larger than the limit of 20 MB.")
        try:
            grid = read_grid(body.file.name, body.file.read(MAX_BYTES + 1))
            read = import_rows(
                read_draft(body.draft.read()), body.decision, grid, body.column_roles, body.column_types
            )
        except SheetError as error:
            raise Problem(400, str(error), cells=error.cells, columns=error.columns) from None
        return Response(
            {"xml": read.content.decode(), "rules": read.rules, "columns": read.columns, "notes": read.notes}
        )


class ExpressionView(APIView):
    abilities = {"POST": Ability.CHECK_MODELS}

    @extend_schema(
        tags=TAGS, request=shapes.Expression.serializer, responses=shapes.ExpressionCheckSerializer
    )
    def post(self, request: Request) -> Response:
        """Parse an expression as the engine will."""
        body = validated(shapes.Expression, request.data)
        try:
            _PARSERS[body.mode](body.text)
        except ExpressionSyntaxError as error:
            return Response({"message": error.reason, "position": error.position})
        return Response({"message": None, "position": None})


class FunctionsView(APIView):
    abilities = {"GET": Ability.READ_DEFINITIONS}

    @extend_schema(tags=TAGS, responses=listing(shapes.FeelFunctionSerializer))
    def get(self, request: Request) -> Response:
        """FEEL's built-in functions."""
        results = [
            {"name": name, "signatures": [signature.text for signature in function.signatures]}
            for name, function in sorted(FUNCTIONS.items())
        ]
        return Response({"results": results, "next": None})
