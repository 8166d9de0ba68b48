"""Starting, listing and reading cases."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from cases.access import sees_inside, visible_case, visible_cases, whose_inside_is_seen
from cases.api import descriptions
from cases.errors import Duplicate, Erased
from cases.fields.filters import sort_pattern
from cases.fields.reading import as_json, fields_of
from cases.inbox import start_forms
from cases.models import Case
from cases.refusals import refusals, sentence, unreadable
from cases.search import CaseFilter, cases_for, in_order
from cases.states import STATES, state_of, suspended_definitions
from cases.stepping.new_case import start_case
from cases.stepping.transaction import open_incidents, reading
from kirto.accounts.authentication import caller
from kirto.accounts.models import User
from kirto.api.fields import (
    IDEMPOTENCY_KEY,
    ExactText,
    Shape,
    Variables,
    VariablesField,
    Version,
    idempotency_key,
)
from kirto.api.paging import CursorPage
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, queried, validated
from kirto.engine.codec import UnknownKind
from kirto.ledger.links import Broken

COLUMNS = (
    *("id", "kind", "definition", "version", "name", "business_key", "status", "suspended", "open_incidents"),
    *("starter", "parent", "started_at", "ended_at", "legal_hold", "erased_at"),
)
TARGET = ("due", "at_risk")


class CaseStart(TypedRequest):
    definition: ExactText
    variables: Variables = field(default_factory=dict)
    business_key: ExactText | None = field(
        default=None,
        allow_null=True,
        allow_blank=True,
        help_text="By default, what the model's `key` makes of the variables.",
    )
    version: Version | None = None
    start_event: ExactText | None = field(
        default=None, help_text="The start event's id, where a process has several."
    )


class StartConflict(Shape):
    type = serializers.CharField()
    title = serializers.CharField()
    status = serializers.IntegerField()
    detail = serializers.CharField()
    case = serializers.UUIDField(
        required=False, help_text="The case that has the business key already, if that is the reason."
    )
    visible = serializers.BooleanField(
        required=False, help_text="For a start by hand: whether you may see that case."
    )


DUPLICATE = {(409, "application/problem+json"): StartConflict}


class CaseOrder(CaseFilter):
    sort: str = field(
        default="newest",
        validators=sort_pattern("newest", "oldest", "due", "-due"),
        help_text="`newest`, `oldest`, `due` or `field.NAME`. A minus before the last two reverses them.",
    )


class CaseQuery(CaseOrder):
    brief: bool = field(default=False, help_text="Leave out what is not in a case's row.")
    cursor: str | None = None
    limit: int | None = field(default=None, min_value=1)


class CaseIncident(Shape):
    id = serializers.UUIDField()
    code = serializers.CharField()
    element = serializers.CharField()
    message = serializers.CharField()
    node = serializers.IntegerField()
    asks_outcome = serializers.BooleanField()
    can_ask_again = serializers.BooleanField(help_text="An approval is missing, and someone can be asked.")
    outlived = serializers.BooleanField(help_text="Its element has ended, so it holds nothing up.")
    idempotency_key = serializers.CharField(allow_null=True, help_text="That of the write it asks about.")


class CaseWait(Shape):
    id = serializers.UUIDField()
    kind = serializers.CharField(help_text="task, job, timer, message, signal, condition or join")
    element = serializers.CharField()
    node = serializers.IntegerField()
    text = serializers.CharField()
    due = serializers.DateTimeField(allow_null=True)


class CaseSerializer(serializers.ModelSerializer[Case]):
    state = serializers.ChoiceField(
        STATES, help_text="The status, unless it has an incident or is suspended."
    )
    variables = VariablesField()
    fields = VariablesField(help_text="The values of the fields that its model declares.")  # type: ignore[assignment]
    currencies = serializers.DictField(
        child=serializers.CharField(), help_text="Of the fields that are money."
    )
    waiting = serializers.ListField(child=serializers.CharField())
    incidents = CaseIncident(many=True)
    waits = CaseWait(many=True, required=False, help_text="Not in lists.")
    held_by = serializers.CharField(allow_null=True, required=False)
    status_only = serializers.BooleanField(help_text="You may see neither its variables nor its record.")
    unreadable = serializers.CharField(required=False, help_text="Why the case's record cannot be read.")

    class Meta:
        model = Case
        fields = [
            *COLUMNS,
            *TARGET,
            "state",
            "variables",
            "fields",
            "currencies",
            "waiting",
            "incidents",
            "waits",
            "held_by",
            "status_only",
            "unreadable",
        ]
        read_only_fields = (*COLUMNS, *TARGET)


def shown(row: Case, user: User) -> dict[str, Any]:
    fields = _fields(row, user, state=True, waits=True)
    fields |= as_json(fields_of([] if fields["status_only"] else [row.id])[row.id])
    if "held_by" in fields:
        return _with_state(fields, fields["held_by"] is not None)
    return _with_state(fields, row.definition in suspended_definitions())


def listed(rows: list[Case], user: User, *, brief: bool) -> list[dict[str, Any]]:
    suspended, values = suspended_definitions(), fields_of(row.id for row in rows if sees_inside(user, row))
    return [
        _with_state(_fields(row, user, state=not brief, waits=False), row.definition in suspended)
        | as_json(values[row.id])
        for row in rows
    ]


def _with_state(fields: dict[str, Any], held: bool) -> dict[str, Any]:
    return fields | {
        "state": state_of(fields["status"], fields["open_incidents"], fields["suspended"] or held)
    }


def _fields(row: Case, user: User, *, state: bool, waits: bool) -> dict[str, Any]:
    fields: dict[str, Any] = {name: getattr(row, name) for name in (*COLUMNS, *TARGET)}
    fields |= {"variables": {}, "waiting": [], "incidents": []}
    fields["status_only"] = not sees_inside(user, row)
    if not state or fields["status_only"]:
        return fields
    try:
        with reading(row.id) as case:
            now = case.state
            fields |= {
                "status": now.status,
                "suspended": now.case_suspended,
                "open_incidents": open_incidents(now),
                "variables": dict(now.variables),
                "waiting": descriptions.waiting_elements(now),
                "incidents": descriptions.incidents_of(row.id, case),
            }
            if waits:
                fields |= {"waits": descriptions.awaited(row.id, now), "held_by": descriptions.held_by(now)}
    except Erased:
        pass
    except (Broken, UnknownKind) as error:
        fields["unreadable"] = unreadable(error)
    if fields["status"] != "running" and row.status == "running":
        row.refresh_from_db()
    if row.status != "running":
        fields |= {"status": row.status, "ended_at": row.ended_at}
    return fields


@contextmanager
def _naming_the_first(user: User) -> Iterator[None]:
    """Someone who may not see the first case gets its id, to quote to someone who may, and no more."""
    try:
        yield
    except Duplicate as error:
        visible = visible_cases(user).filter(id=error.case).exists()
        raise Problem(409, sentence(error), case=error.case, visible=visible) from error


class Cases(APIView):
    abilities = {"GET": Ability.READ_CASES, "POST": Ability.START_CASES}

    @extend_schema(
        operation_id="cases_list",
        parameters=[CaseQuery.serializer],
        responses=inline_serializer(
            "CasePage", {"results": CaseSerializer(many=True), "next": serializers.URLField(allow_null=True)}
        ),
    )
    def get(self, request: Request) -> Response:
        query, page, user = queried(CaseQuery, request.query_params), CursorPage(), caller(request)
        cases = cases_for(user, query, newest_page=query.sort == "newest")
        parts = in_order(cases, query, query.sort, whose_inside_is_seen(user))
        return page.get_paginated_response(
            listed(page.paginate_parts(parts, request), user, brief=query.brief)
        )

    @extend_schema(
        request=CaseStart.serializer,
        parameters=[IDEMPOTENCY_KEY],
        responses={201: CaseSerializer, **DUPLICATE},
    )
    def post(self, request: Request) -> Response:
        body, user = validated(CaseStart, request.data), caller(request)
        with refusals(), _naming_the_first(user):
            id = start_case(
                body.definition,
                body.variables,
                user.username,
                body.business_key or None,
                version=body.version,
                start_event=body.start_event,
                idempotency_key=idempotency_key(request),
                screen=partial(start_forms.admitted, user),
            )
        return Response(
            shown(Case.objects.get(id=id), user), 201, headers={"Location": f"{request.path}/{id}"}
        )


class OneCase(APIView):
    abilities = {"GET": Ability.READ_CASES}

    @extend_schema(responses=CaseSerializer)
    def get(self, request: Request, id: UUID) -> Response:
        return Response(shown(visible_case(caller(request), id, inside=False), caller(request)))
