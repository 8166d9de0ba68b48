"""The routes by which outside programs work on `worker:TOPIC` jobs."""

from collections.abc import Iterable
from datetime import timedelta
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from cases.jobs import external_workers
from cases.models import Job
from cases.refusals import refusals
from kirto import workspaces
from kirto.accounts.authentication import caller
from kirto.api.fields import AnyValue, ExactText, Shape, Variables, VariablesField
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, validated
from kirto.connectors import Failed

DAY = 24 * 3600


class LeaseRequest(TypedRequest):
    topics: list[ExactText] = field(min_length=1, max_length=100)
    limit: int = field(default=1, min_value=1, max_value=100)
    seconds: int = field(default=60, min_value=1, max_value=DAY)
    idempotent: bool = field(
        default=False, help_text="The worker does a job once per key, so a lapsed lease may be offered again."
    )


class LeasedJob(Shape):
    id = serializers.UUIDField()
    lease = serializers.CharField()
    expires_at = serializers.DateTimeField()
    topic = serializers.CharField()
    case = serializers.UUIDField()
    business_key = serializers.CharField(allow_null=True)
    element = serializers.CharField()
    attempt = serializers.IntegerField()
    idempotency_key = serializers.CharField()
    inputs = VariablesField()
    variables = VariablesField()


class LeasedJobs(Shape):
    results = LeasedJob(many=True)


class LeaseExtension(TypedRequest):
    lease: ExactText = field(write_only=True)
    seconds: int = field(default=60, min_value=1, max_value=DAY, write_only=True)


class LeaseExtensionSerializer(Shape):
    expires_at = serializers.DateTimeField(read_only=True)


class JobResult(TypedRequest):
    lease: ExactText | None = field(
        default=None, allow_null=True, help_text="May be sent, and is not needed."
    )
    result: AnyValue = field(default=None, allow_null=True, help_text="Goes through the task's outputs.")
    variables: Variables = field(default_factory=dict, help_text="Set as they are.")


class JobFailure(TypedRequest):
    lease: ExactText
    code: ExactText = "WORKER_FAILED"
    message: ExactText = field(default="", max_length=2000, allow_blank=True)
    business: bool = field(default=False, help_text="An error for the model to catch.")
    variables: Variables = field(default_factory=dict, help_text="Set with a business error.")
    retry: bool = True
    retry_after: int | None = field(default=None, min_value=0, max_value=3600, allow_null=True)
    outcome_unknown: bool = False


def _check_topics(request: Request, topics: Iterable[str]) -> None:
    allowed = caller(request).topics
    if allowed and (others := [topic for topic in topics if topic not in allowed]):
        raise Problem(403, f"This account works only on {', '.join(allowed)}, and not on {others[0]}.")


def _check_job(request: Request, id: UUID) -> None:
    """A job that has been settled leaves no row, and is refused as a repeat."""
    found = Job.everywhere.filter(id=id).values_list("workspace", "type").first()
    if found and found[0] != workspaces.current():
        raise Problem(404, f"There is no job {id}.")
    _check_topics(request, [found[1].removeprefix(external_workers.PREFIX)] if found else [])


class Lease(APIView):
    abilities = {"POST": Ability.WORK_ON_JOBS}

    @extend_schema(request=LeaseRequest.serializer, responses=LeasedJobs)
    def post(self, request: Request) -> Response:
        body = validated(LeaseRequest, request.data)
        _check_topics(request, body.topics)
        with refusals():
            jobs = external_workers.lease(
                body.topics, body.limit, timedelta(seconds=body.seconds), body.idempotent
            )
        return Response({"results": jobs})


class Extend(APIView):
    abilities = {"POST": Ability.WORK_ON_JOBS}

    @extend_schema(request=LeaseExtension.serializer, responses=LeaseExtensionSerializer)
    def post(self, request: Request, id: UUID) -> Response:
        _check_job(request, id)
        body = validated(LeaseExtension, request.data)
        with refusals():
            return Response(
                {"expires_at": external_workers.extend(id, body.lease, timedelta(seconds=body.seconds))}
            )


class Complete(APIView):
    abilities = {"POST": Ability.WORK_ON_JOBS}

    @extend_schema(request=JobResult.serializer, responses={204: None})
    def post(self, request: Request, id: UUID) -> Response:
        _check_job(request, id)
        body = validated(JobResult, request.data)
        with refusals():
            external_workers.complete(id, body.result, body.variables, caller(request).username)
        return Response(status=204)


class Fail(APIView):
    abilities = {"POST": Ability.WORK_ON_JOBS}

    @extend_schema(request=JobFailure.serializer, responses={204: None})
    def post(self, request: Request, id: UUID) -> Response:
        _check_job(request, id)
        body = validated(JobFailure, request.data)
        failure = Failed(
            body.code,
            body.message,
            body.retry,
            body.retry_after,
            body.outcome_unknown,
            body.business,
        )
        with refusals():
            external_workers.fail(id, body.lease, failure, body.variables, caller(request).username)
        return Response(status=204)
