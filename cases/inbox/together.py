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
    comment: FreeText | None = field(
        default=None, max_length=10_000, help_text="Added to each task that is completed."
    )

    def __post_init__(self) -> None:
        ids = set(map(str, self.tasks))
        for name, by_task in (("seen", self.seen or {}), ("assertions", self.assertions)):
            if not by_task.keys() <= ids:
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


def _outcome(request: Request, id: UUID, asked: Completion) -> dict[str, Any]:
    try:
        actions.complete(visible_task(request, id), caller(request), asked, request, together=True)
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
        return Response(
            {"results": [{"id": id, **_outcome(request, id, asked.of(id))} for id in asked.tasks]}
        )
