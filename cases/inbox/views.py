from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from cases.inbox import actions, start_forms, task_lists
from cases.inbox import serializers as shapes
from cases.inbox.detail import describe
from cases.inbox.models import Seen
from cases.inbox.rights import BARRED, Rights, oversees
from cases.inbox.summaries import shown
from cases.models import Task
from kirto import workspaces
from kirto.accounts import entering
from kirto.accounts.authentication import caller
from kirto.accounts.models import User
from kirto.accounts.passkeys.ceremonies import request_options
from kirto.accounts.passkeys.relying_party import party_of
from kirto.accounts.people import members
from kirto.api.paging import CursorPage, listing
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import queried, validated
from kirto.files.uploads import FileUpload, UploadParser, receive


def visible_task(request: Request, id: UUID) -> Task:
    task = Task.objects.select_related("case").filter(id=id).first()
    if task is None or not Rights(task).may_see(caller(request)):
        raise Problem(404, f"There is no task {id} that you may see.")
    return task


def _inboxes(request: Request) -> list[str]:
    if queried(task_lists.Reach, request.query_params).everywhere:
        return entering.inboxes_of(caller(request), entering.token_of(request))
    return [workspaces.current()]


class TasksView(APIView):
    abilities = {"GET": Ability.READ_TASKS}
    pagination_class = CursorPage

    @extend_schema(
        summary="List tasks",
        parameters=[task_lists.TaskFilter.serializer],
        responses=shapes.TaskSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        filters = queried(task_lists.TaskFilter, request.query_params)
        page, user = CursorPage(), caller(request)
        rows = page.paginate_parts(task_lists.find(user, filters, _inboxes(request)), request)
        return page.get_paginated_response(shown(rows, user))


class CountsView(APIView):
    abilities = {"GET": Ability.READ_TASKS}

    @extend_schema(
        summary="Count your tasks",
        parameters=[task_lists.Reach.serializer],
        responses=shapes.TaskCountsSerializer,
    )
    def get(self, request: Request) -> Response:
        return Response(task_lists.counts(caller(request), _inboxes(request)))


class TaskView(APIView):
    abilities = {"GET": Ability.READ_TASKS}

    @extend_schema(summary="Read a task with its form and facts", responses=shapes.TaskDetailSerializer)
    def get(self, request: Request, id: UUID) -> Response:
        task, user = visible_task(request, id), caller(request)
        rights = Rights(task)
        if rights.bars(user.username) and not oversees(user):
            raise Problem(403, BARRED)
        return Response(describe(task, user))


class ActionView(APIView):
    abilities = {"POST": Ability.WORK_ON_TASKS}


class CompleteView(ActionView):
    @extend_schema(
        summary="Complete a task", request=shapes.Completion.serializer, responses=shapes.TaskSerializer
    )
    def post(self, request: Request, id: UUID) -> Response:
        task = visible_task(request, id)
        actions.complete(task, caller(request), validated(shapes.Completion, request.data), request)
        return Response(shown([task], caller(request))[0])


class ChallengeView(ActionView):
    @extend_schema(
        summary="What a passkey must sign to approve",
        request=shapes.Completion.serializer,
        responses=shapes.ChallengeSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        task, user = visible_task(request, id), caller(request)
        challenge = actions.challenge(task, user, validated(shapes.Completion, request.data))
        return Response({"options": request_options(party_of(request), challenge, user)})


class ClaimView(ActionView):
    @extend_schema(summary="Claim a task", request=None, responses=shapes.TaskSerializer)
    def post(self, request: Request, id: UUID) -> Response:
        task = visible_task(request, id)
        actions.claim(task, caller(request))
        return Response(shown([task], caller(request))[0])


class ReleaseView(ActionView):
    @extend_schema(
        summary="Give a task back to its candidates", request=None, responses=shapes.TaskSerializer
    )
    def post(self, request: Request, id: UUID) -> Response:
        task = visible_task(request, id)
        actions.release(task, caller(request))
        return Response(shown([task], caller(request))[0])


class ReassignView(APIView):
    abilities = {"GET": Ability.WORK_ON_TASKS, "POST": Ability.WORK_ON_TASKS}

    @extend_schema(summary="Who a task can be handed to", responses=listing(shapes.PersonSerializer))
    def get(self, request: Request, id: UUID) -> Response:
        rights, by = Rights(visible_task(request, id)), caller(request)
        users = members().order_by("username") if rights.may_take_part(by) else User.objects.none()
        able = [user for user in users if rights.may_receive(user, by)]
        return Response({"results": shapes.PersonSerializer(able, many=True).data, "next": None})

    @extend_schema(
        summary="Hand a task to someone", request=shapes.Assignee.serializer, responses=shapes.TaskSerializer
    )
    def post(self, request: Request, id: UUID) -> Response:
        task = visible_task(request, id)
        actions.reassign(task, caller(request), validated(shapes.Assignee, request.data).assignee)
        return Response(shown([task], caller(request))[0])


class SeenView(ActionView):
    @extend_schema(summary="Mark a task as read", request=None, responses={204: None})
    def post(self, request: Request, id: UUID) -> Response:
        seen = Seen(task=visible_task(request, id), username=caller(request).username)
        Seen.objects.bulk_create([seen], ignore_conflicts=True)
        return Response(status=204)


class CommentsView(ActionView):
    @extend_schema(
        summary="Comment on a task", request=shapes.Comment.serializer, responses={201: shapes.NoteSerializer}
    )
    def post(self, request: Request, id: UUID) -> Response:
        task = visible_task(request, id)
        note = actions.comment(task, caller(request), validated(shapes.Comment, request.data).text)
        return Response(shapes.NoteSerializer(note).data, 201)


class FilesView(ActionView):
    parser_classes = [UploadParser]

    @extend_schema(
        summary="Attach a file", request=FileUpload.serializer, responses={201: shapes.NoteSerializer}
    )
    def post(self, request: Request, id: UUID) -> Response:
        task, user = visible_task(request, id), caller(request)
        note = actions.attach(task, user, receive(request, user.username))
        return Response(shapes.NoteSerializer(note).data, 201)


class StartablesView(APIView):
    abilities = {"GET": Ability.READ_DEFINITIONS}

    @extend_schema(
        summary="List what can be started",
        operation_id="starts_list",
        responses=listing(shapes.StartableSerializer),
    )
    def get(self, request: Request) -> Response:
        return Response({"results": start_forms.startable(caller(request)), "next": None})


class StartFormView(APIView):
    abilities = {"GET": Ability.READ_DEFINITIONS}

    @extend_schema(summary="Read a definition's start form", responses=shapes.StartFormSerializer)
    def get(self, request: Request, key: str) -> Response:
        return Response(start_forms.describe(caller(request), key))
