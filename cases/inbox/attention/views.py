from datetime import datetime
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from cases.inbox.attention import mentions, snoozes
from cases.inbox.rights import Rights
from cases.inbox.serializers import PersonSerializer
from cases.inbox.views import visible_task
from kirto.accounts.authentication import caller
from kirto.api.fields import FreeText
from kirto.api.paging import listing
from kirto.api.policy import Ability
from kirto.api.requests import TypedRequest, field, queried, validated


class Snoozing(TypedRequest):
    until: datetime = field(help_text="It is brought forward to when the task falls due.")


class NamePart(TypedRequest):
    search: FreeText | None = field(default=None, max_length=150)


class SnoozeView(APIView):
    abilities = {"PUT": Ability.WORK_ON_TASKS, "DELETE": Ability.WORK_ON_TASKS}

    @extend_schema(
        summary="Keep a task out of your lists for a while",
        request=Snoozing.serializer,
        responses=Snoozing.serializer,
    )
    def put(self, request: Request, id: UUID) -> Response:
        task, asked = visible_task(request, id), validated(Snoozing, request.data)
        return Response({"until": snoozes.snooze(task, caller(request), asked.until)})

    @extend_schema(summary="End your snooze of a task", responses={204: None})
    def delete(self, request: Request, id: UUID) -> Response:
        snoozes.wake(visible_task(request, id), [caller(request).username])
        return Response(status=204)


class MentionableView(APIView):
    abilities = {"GET": Ability.READ_TASKS}

    @extend_schema(
        summary="Who a comment on a task can mention",
        parameters=[NamePart.serializer],
        responses=listing(PersonSerializer),
    )
    def get(self, request: Request, id: UUID) -> Response:
        task, user = visible_task(request, id), caller(request)
        search = queried(NamePart, request.query_params).search or ""
        comments = task.status == "open" and Rights(task).may_take_part(user)
        people = mentions.offered(task, user, search) if comments else []
        return Response({"results": PersonSerializer(people, many=True).data, "next": None})
