from typing import Annotated, Any
from zoneinfo import ZoneInfo

from django.db import transaction
from django.http import QueryDict, StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from cases import clock
from cases.grouping import UNITS
from cases.reports import mailing, sheets
from cases.reports.figures import Report, report_for
from cases.reports.letters import question_of
from cases.reports.models import Following
from cases.reports.question import Question
from cases.reports.shapes import CaseReport, FollowedReport
from cases.saved_views.views import visible_views
from kirto.accounts import notices
from kirto.accounts.authentication import caller
from kirto.api.fields import ZoneField
from kirto.api.paging import listing
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, queried, validated
from kirto.api.spreadsheets import XLSX, FileView
from kirto.files.downloads import download

MAX_PINNED = 12


def _answer(request: Request) -> tuple[Question, Report]:
    question = queried(Question, request.query_params)
    return question, report_for(caller(request), question, clock.now())


class Reports(APIView):
    abilities = {"GET": Ability.READ_REPORTS}

    @extend_schema(operation_id="reports_retrieve", parameters=[Question.serializer], responses=CaseReport)
    def get(self, request: Request) -> Response:
        """Counts and sums over the cases that you may see."""
        return Response(_answer(request)[1])


class ReportAsCsv(FileView):
    abilities = {"GET": Ability.READ_REPORTS}

    @extend_schema(
        operation_id="reports_csv", parameters=[Question.serializer], responses={(200, "text/csv"): str}
    )
    def get(self, request: Request) -> StreamingHttpResponse:
        return download(request, sheets.csv_of(*_answer(request)), "report.csv", "text/csv; charset=utf-8")


class ReportAsXlsx(FileView):
    abilities = {"GET": Ability.READ_REPORTS}

    @extend_schema(
        operation_id="reports_xlsx",
        parameters=[Question.serializer],
        responses={(200, XLSX): OpenApiTypes.BINARY},
    )
    def get(self, request: Request) -> StreamingHttpResponse:
        return download(request, sheets.workbook_of(*_answer(request)), "report.xlsx", XLSX)


class FollowingChange(TypedRequest):
    pinned: bool | None = field(default=None, help_text="Whether your Home shows it.")
    every: str | None = field(
        default=None, choices=("never", *UNITS), help_text="It is mailed to you on the first day of each."
    )
    hour: int | None = field(default=None, min_value=0, max_value=23)
    zone: Annotated[ZoneInfo, ZoneField] | None = field(default=None, max_length=64)


def _shown(following: Following) -> dict[str, Any]:
    own = {name: getattr(following, name) for name in ("pinned", "every", "hour", "zone", "due", "failure")}
    return own | {"view": following.view_id, "name": following.view.name, "query": following.view.query}


class FollowedReports(APIView):
    abilities = {"GET": Ability.SAVE_VIEWS}

    @extend_schema(operation_id="reports_followed_list", responses=listing(FollowedReport))
    def get(self, request: Request) -> Response:
        """The saved reports that you have pinned or get by mail."""
        user = caller(request)
        rows = Following.objects.filter(user=user, view__in=visible_views(user)).exclude(
            pinned=False, every=None
        )
        return Response(
            {"results": list(map(_shown, rows.select_related("view").order_by("id"))), "next": None}
        )


class OneFollowing(APIView):
    abilities = {"PATCH": Ability.SAVE_VIEWS}

    @extend_schema(request=FollowingChange.serializer, responses=FollowedReport)
    @transaction.atomic
    def patch(self, request: Request, id: int) -> Response:
        """Pin a saved report, or have it mailed to you. What is left out stays as it is."""
        user, change = caller(request), validated(FollowingChange, request.data)
        views = visible_views(user).filter(list="reports")
        if (view := views.filter(id=id).select_for_update(of=["self"]).first()) is None:
            raise Problem(404, f"There is no saved report {id} that you may see.")
        is_mailed = change.every not in (None, "never")
        if change.pinned or is_mailed:
            question_of(QueryDict(view.query)).slice(clock.now())
        if is_mailed and (reason := mailing.obstacle(user)):
            raise Problem(409, reason)
        others = Following.objects.filter(user=user, pinned=True, view__in=views).exclude(view=view)
        if change.pinned and others.count() >= MAX_PINNED:
            raise Problem(409, f"You have pinned {MAX_PINNED} reports, which is the limit. Unpin one first.")
        following, _ = Following.objects.get_or_create(user=user, view=view)
        row, changes = Following.objects.filter(id=following.id), change.given()
        if change.every == "never":
            changes["every"] = None
        if change.zone:
            changes["zone"] = change.zone.key
        row.update(**changes)
        if changes.keys() - {"pinned"}:
            row.update(**mailing.schedule(row.get(), clock.now()), failure="")
        notices.announce("views")
        return Response(_shown(row.get()))
