"""What can be made of one recorded case: a what-if, and a scenario."""

from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from uuid import UUID

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from audit.backtest.exports import Unusable, recorded_steps
from audit.backtest.side_by_side import side_by_side
from audit.backtest.to_scenario import scenario_of
from audit.backtest.what_if import recorded_values, what_if
from audit.stored_exports import export_of
from cases.access import visible_case
from kirto.accounts import notices
from kirto.accounts.authentication import caller
from kirto.api.fields import AnyValue
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, validated
from kirto.engine import Refused
from kirto.engine.scenarios import StepFailed
from kirto.engine.values import plain
from kirto.ledger.links import Broken
from kirto.record import Record
from modeler.models import Version


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except Broken as broken:
        raise Problem(409, f"The record does not verify: {broken}.") from broken
    except StepFailed as failure:
        raise Problem(409, f"A scenario cannot do what this case did: {failure}.") from failure
    except (Refused, Unusable) as refusal:
        raise Problem(409, f"{str(refusal)[:1].upper()}{str(refusal)[1:]}.") from refusal


class WhatIf(TypedRequest):
    seq: int = field(help_text="The link whose input holds the value.")
    path: list[AnyValue] = field(max_length=70)
    value: AnyValue = field(allow_null=True)
    same_answers: bool = field(
        default=False, help_text="Assume that each recorded answer holds although its question has changed."
    )


class WhatIfView(APIView):
    abilities = {"GET": Ability.READ_BACKTESTS, "POST": Ability.ASK_WHAT_IF}

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, id: UUID) -> Response:
        """The values that came into the case, any one of which can be changed."""
        visible_case(caller(request), id)
        with explained():
            export = export_of(id)
            values = recorded_values(Record(recorded_steps(export), export.sources.__getitem__))
        results = [
            {"seq": each.seq, "path": each.path, "value": plain(each.value), "from": each.origin}
            for each in values
        ]
        return Response({"results": results, "next": None})

    @extend_schema(request=WhatIf.serializer, responses=OpenApiTypes.OBJECT)
    def post(self, request: Request, id: UUID) -> Response:
        """The path that would have followed from another value. Nothing is called or changed."""
        visible_case(caller(request), id)
        asked = validated(WhatIf, request.data)
        path = tuple(int(part) if isinstance(part, Decimal) else str(part) for part in asked.path)
        with explained():
            export = export_of(id)
            steps, sources = recorded_steps(export), export.sources.__getitem__
            return Response(
                side_by_side(what_if(steps, sources, asked.seq, path, asked.value, asked.same_answers))
            )


class CaseScenario(TypedRequest):
    name: str = field(max_length=200)


class CaseScenarioView(APIView):
    abilities = {"POST": Ability.EDIT_MODELS}

    @extend_schema(request=CaseScenario.serializer, responses={201: OpenApiTypes.OBJECT})
    def post(self, request: Request, id: UUID) -> Response:
        """Save the case as a scenario of its model. The scenario is a copy, which erasure does not reach."""
        case = visible_case(caller(request), id)
        name = validated(CaseScenario, request.data).name
        with explained():
            export = export_of(id)
            text = scenario_of(name, recorded_steps(export), export.sources.__getitem__)
        draft = Version.objects.filter(kind=case.kind, key=case.definition).latest("number").draft
        saved = draft.scenarios.create(name=name, text=text)
        notices.announce("scenarios")
        return Response({"id": saved.id, "model": draft.id, "name": name, "text": text}, 201)
