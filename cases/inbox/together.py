"""Completing several tasks at once. Each has its own transaction, checks and link, as if done alone."""

import logging
from typing import Any
from uuid import UUID

from django.db import InterfaceError, OperationalError
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from cases.inbox import actions
from cases.inbox.serializers import Completion
from cases.inbox.views import ActionView, visible_task
from kirto.accounts.authentication import caller
from kirto.api.fields import FreeText, Variables
from kirto.api.problems import exception_handler
from kirto.api.requests import TypedRequest, field, validated

MAX_TASKS = 200

# By a case and the links that it had when it was read, those that it has since this request answered in it.
Grown = dict[tuple[UUID, int | None], int]

log = logging.getLogger(__name__)


class Completions(TypedRequest):
    tasks: list[UUID] = field(min_length=1, max_length=MAX_TASKS)
    variables: Variables = field(default_factory=dict, help_text="The same for each task.")
    seen: dict[str, Variables] | None = field(
        default=None,
        help_text="By a task's id, its `approves.values` as they were shown. If this is given, a yes to"
        " values that it lacks is a 409.",
    )
    assertions: dict[str, Variables] = field(
        default_factory=dict, help_text="By a signed task's id, the passkey's answer to its own challenge."
    )
    as_of: dict[str, int] = field(
        default_factory=dict,
        help_text="By a task's id, what its review gave. If its case has changed since, other than by this"
        " request, the task is a 412.",
    )
    comment: FreeText | None = field(
        default=None, max_length=10_000, help_text="Added to each task that is completed."
    )

    def __post_init__(self) -> None:
        ids = set(map(str, self.tasks))
        for name in ("seen", "assertions", "as_of"):
            if not ids.issuperset(getattr(self, name) or ()):
                raise ValidationError({name: "Each key must be one of the ids in tasks, in lower case."})

    def of(self, task: UUID) -> Completion:
        return Completion(
            variables=dict(self.variables),
            seen=None if self.seen is None else self.seen.get(str(task), {}),
            assertion=self.assertions.get(str(task)),
            comment=self.comment,
        )


class CompletionResultSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    status = serializers.IntegerField(help_text="What the task's own route would have answered.")
    detail = serializers.CharField(required=False, help_text="Why it was refused.")


class CompletionResultsSerializer(serializers.Serializer[Any]):
    results = CompletionResultSerializer(many=True)


def _outcome(request: Request, id: UUID, asked: Completions, grown: Grown) -> dict[str, Any]:
    try:
        task, read = visible_task(request, id), asked.as_of.get(str(id))
        as_of = None if read is None else grown.get((task.case_id, read), read)
        grown[task.case_id, read] = actions.complete(
            task, caller(request), asked.of(id), request, together=True, as_of=as_of
        )
    except (OperationalError, InterfaceError):
        # With the database away, the rest would fail too.
        raise
    except Exception as error:
        if refusal := exception_handler(error, {}):
            return {"status": refusal.status_code, "detail": refusal.data["detail"]}
        log.exception("Task %s could not be completed", id)
        return {"status": 500, "detail": "The server failed on this task. Open it to see how it stands."}
    return {"status": 200}


class CompleteTogetherView(ActionView):
    @extend_schema(
        summary="Complete several tasks",
        operation_id="tasks_complete_several",
        request=Completions.serializer,
        responses=CompletionResultsSerializer,
    )
    def post(self, request: Request) -> Response:
        asked = validated(Completions, request.data)
        grown: Grown = {}
        return Response(
            {"results": [{"id": id, **_outcome(request, id, asked, grown)} for id in asked.tasks]}
        )
