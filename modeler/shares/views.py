from django.db import transaction
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kirto.accounts import administration
from kirto.accounts.authentication import caller
from kirto.accounts.entering import token_of
from kirto.api.paging import CursorPage
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, queried, validated
from modeler.api.deployments import PUBLISHED, VersionSerializer, published
from modeler.models import Share
from modeler.shares import lifecycle


class ShareSerializer(serializers.ModelSerializer[Share]):
    title = serializers.CharField()
    by = serializers.CharField(source="deployment.by")
    note = serializers.CharField(source="deployment.note")
    started_at = serializers.DateTimeField(source="deployment.created_at")
    versions = VersionSerializer(many=True)
    definitions = serializers.ListField(child=serializers.CharField(), help_text="Whose starts take part.")

    class Meta:
        model = Share
        read_only_fields = ("id", "percent", "status", "ended_at", "ended_by")
        fields = (*read_only_fields, "title", "by", "note", "started_at", "versions", "definitions")


class ShareFilter(TypedRequest):
    status: str | None = field(default=None, choices=Share.STATUSES)


class ShareEnding(TypedRequest):
    note: str = field(default="", allow_blank=True, max_length=2000)


def share_at(id: int) -> Share:
    share = Share.objects.filter(id=id).first()
    if share is None:
        raise Problem(404, f"There is no share {id}.")
    return share


@extend_schema(parameters=[ShareFilter.serializer])
class SharesView(generics.ListAPIView[Share]):
    """The versions that are or were tried on a share of new cases, newest first."""

    abilities = {"GET": Ability.READ_MODELS}
    serializer_class = ShareSerializer
    pagination_class = CursorPage

    def get_queryset(self) -> QuerySet[Share]:
        wanted = queried(ShareFilter, self.request.query_params)
        return Share.objects.filter(**wanted.given()).select_related("deployment")


class PromoteView(APIView):
    abilities = {"POST": Ability.PUBLISH_MODELS}

    @extend_schema(request=ShareEnding.serializer, responses=PUBLISHED)
    @transaction.atomic
    def post(self, request: Request, id: int) -> Response:
        """Publish its files for every new case. Where sign-off is required, it makes a proposal."""
        asked = validated(ShareEnding, request.data)
        # It must not be withdrawn between the look at it and the publication.
        administration.lock()
        files = lifecycle.files_of(share_at(id))
        return published(files, caller(request), token_of(request), asked.note)


class WithdrawView(APIView):
    abilities = {"POST": Ability.WITHDRAW_SHARES}

    @extend_schema(request=ShareEnding.serializer, responses=ShareSerializer)
    def post(self, request: Request, id: int) -> Response:
        """No new case gets its versions any more. Those that have them go on."""
        asked, share = validated(ShareEnding, request.data), share_at(id)
        lifecycle.withdraw(share, caller(request), asked.note)
        return Response(ShareSerializer(share).data)
