"""Several tasks in one reading, with what a person needs to answer them together."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from cases import access
from cases.fields.reading import as_json, fields_of
from cases.inbox.asking import asking
from cases.inbox.detail import PAUSED
from cases.inbox.rights import Rights
from cases.inbox.serializers import ValuesToApproveSerializer, names
from cases.inbox.together import MAX_TASKS
from cases.inbox.views import ActionView
from cases.models import Task
from cases.states import suspended_definitions
from kirto.accounts.authentication import caller
from kirto.accounts.models import User
from kirto.api.fields import Shape, VariablesField
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, validated
from kirto.engine.approvals.paths import variable_of
from kirto.engine.values import plain
from kirto.ledger.store.models import Chain


class TasksToReview(TypedRequest):
    tasks: list[UUID] = field(min_length=1, max_length=MAX_TASKS)


class TaskFacts(Shape):
    as_of = serializers.IntegerField(help_text="How many links its case's record had.")
    fields = VariablesField()  # type: ignore[assignment]
    currencies = serializers.DictField(child=serializers.CharField())
    variables = VariablesField()
    scopes = serializers.DictField(
        child=serializers.IntegerField(),
        help_text="Where in the case each variable and value to approve is kept. 0 is the case itself.",
    )
    approves = ValuesToApproveSerializer(allow_null=True)
    verdicts = names()
    reason_variable = serializers.CharField(allow_null=True)
    on_behalf_of = serializers.CharField(allow_null=True)
    case_is_readable = serializers.BooleanField()


class ReviewedTask(Shape):
    id = serializers.UUIDField()
    facts = TaskFacts(required=False, help_text="Unless there is a `refusal`.")
    refusal = serializers.CharField(required=False, help_text="Why you cannot complete it with others.")


class ReviewedTasks(Shape):
    results = ReviewedTask(many=True)


class _Review:
    def __init__(self, ids: list[UUID], user: User) -> None:
        self.user, self.stopped = user, suspended_definitions()
        self.tasks = Task.objects.select_related("case").prefetch_related("candidates").in_bulk(ids)
        cases = {task.case_id for task in self.tasks.values()}
        # It is read before any value, so that a change in between counts as one after it.
        self.as_of = dict(Chain.objects.filter(id__in=map(str, cases)).values_list("id", "seq"))
        self.fields = fields_of(cases)

    def facts(self, id: UUID) -> dict[str, Any]:
        """Raises a problem that says why the task is left out."""
        task, user = self.tasks.get(id), self.user
        if task is None or not (rights := Rights(task)).may_see(user):
            raise Problem(404, f"There is no task {id} that you may see.")
        asks = asking(task, task.case.definition in self.stopped) if task.status == "open" else None
        if asks is None or asks.opened is None:
            task.refresh_from_db()
            by = task.completed_by
            raise Problem(409, f"{by} has completed it." if by else "It is no longer needed.")
        if obstacle := rights.obstacle(user, asks.is_approval):
            raise Problem(*obstacle)
        if why := PAUSED if asks.suspended else asks.alone:
            raise Problem(409, why)
        # Whoever can complete a task has a part in its case.
        inside, person = access.sees_inside(user, task.case), rights.acts_as(user)
        variables = asks.variables_seen(inside)
        named = {*variables, *(asks.approves["values"] if asks.approves else ())}
        return as_json(self.fields[task.case_id] if inside else {}) | {
            "as_of": self.as_of[str(task.case_id)],
            "variables": plain(variables),
            "scopes": {name: asks.scopes.get(variable_of(name), 0) for name in named},
            "approves": asks.approves,
            "verdicts": asks.verdicts,
            "reason_variable": asks.reason_variable,
            "on_behalf_of": person.username if person and person != user else None,
            "case_is_readable": inside,
        }

    def of(self, id: UUID) -> dict[str, Any]:
        try:
            return {"id": id, "facts": self.facts(id)}
        except Problem as problem:
            return {"id": id, "refusal": str(problem.detail)}


class ReviewView(ActionView):
    @extend_schema(
        summary="Read several tasks, to complete them together",
        operation_id="tasks_review",
        request=TasksToReview.serializer,
        responses=ReviewedTasks,
    )
    def post(self, request: Request) -> Response:
        ids = validated(TasksToReview, request.data).tasks
        return Response({"results": list(map(_Review(ids, caller(request)).of, ids))})
