"""Webhooks and mailboxes, and their recent deliveries."""

from datetime import datetime
from io import BytesIO
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import Count, QuerySet
from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from cases.inbound import connections, deliveries
from cases.inbound.dispatch import dispatch
from cases.inbound.models import Delivery, Folder
from cases.refusals import refusals
from kirto import workspaces
from kirto.accounts.authentication import caller
from kirto.api.fields import Shape
from kirto.api.paging import CursorPage, listing
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, queried
from kirto.calls.environment import address_now
from kirto.engine.agent.inbound import Inbound, Mailbox
from kirto.files import custody
from kirto.files.downloads import download
from kirto.files.uploads import file_problems

SHOWN_BYTES = 20_000


class InboundConnectionSerializer(Shape):
    name = serializers.CharField()
    type = serializers.CharField(help_text="webhook or mailbox")
    address = serializers.CharField(help_text="Where to post, or the folder that is read.")
    read_at = serializers.DateTimeField(allow_null=True, help_text="When a mailbox was last read to its end.")
    failure = serializers.CharField(help_text="Why a mailbox could not be read just now.")
    undelivered = serializers.IntegerField(help_text="How many of its deliveries are refused or expired.")


class InboundDeliverySerializer(serializers.ModelSerializer[Delivery]):
    status = serializers.CharField(help_text=", ".join(Delivery.STATUSES))
    kept = serializers.BooleanField(source="is_kept", help_text="Whether what came can be downloaded.")
    cases = serializers.SerializerMethodField(help_text="Those that took it, kept it out or were answered.")
    can_repeat = serializers.SerializerMethodField()

    class Meta:
        model = Delivery
        read_only_fields: tuple[str, ...] = (
            *("id", "connection", "type", "status", "received_at", "repeats", "attempt"),
            *("summary", "name", "key", "reason"),
        )
        fields: tuple[str, ...] = (*read_only_fields, "kept", "cases", "can_repeat")

    def get_cases(self, delivery: Delivery) -> list[UUID]:
        reached = [each.case for each in delivery.receivers.all()]
        return list(dict.fromkeys([*reversed(reached), *filter(None, [delivery.answers])]))

    def get_can_repeat(self, delivery: Delivery) -> bool:
        return deliveries.obstacle(delivery) is None


class InboundPayloadSerializer(InboundDeliverySerializer):
    headers = serializers.DictField(
        child=serializers.CharField(), help_text="A request's, without credentials."
    )
    beginning = serializers.SerializerMethodField(help_text=f"The first {SHOWN_BYTES:,} bytes, as text.")

    class Meta(InboundDeliverySerializer.Meta):
        fields = (*InboundDeliverySerializer.Meta.fields, "headers", "beginning")

    def get_beginning(self, delivery: Delivery) -> str:
        with _content(delivery) as content:
            return str(content.read(SHOWN_BYTES).decode(errors="replace"))


class InboundDeliveryFilter(TypedRequest):
    connection: str | None = field(default=None, max_length=128)
    status: str | None = field(default=None, choices=(*Delivery.STATUSES, "undelivered"))
    case: UUID | None = None


UNDELIVERED = ("refused", "expired")


def _content(delivery: Delivery) -> Any:
    with file_problems():
        return custody.store().open(delivery.sha256) if delivery.sha256 else BytesIO(delivery.body or b"")


def _address(connection: Inbound) -> str:
    if isinstance(connection, Mailbox):
        return f"{connection.folder} of {connection.username} at {address_now(connection.endpoint or '')}"
    return settings.KIRTO_PUBLIC_URL + workspaces.page_path(f"/hooks/{connection.name}")


class InboundConnections(APIView):
    abilities = {"GET": Ability.READ_DELIVERIES}

    @extend_schema(summary="Webhooks and mailboxes", responses=listing(InboundConnectionSerializer))
    def get(self, request: Request) -> Response:
        folders: dict[str, tuple[datetime | None, str]] = {
            each.connection: (each.read_at, each.failure) for each in Folder.objects.all()
        }
        counts = dict(
            Delivery.objects.filter(status__in=UNDELIVERED).values_list("connection").annotate(Count("id"))
        )
        results = []
        for each in connections.published():
            read_at, failure = folders.get(each.name, (None, ""))
            known = {"name": each.name, "type": each.type, "address": _address(each)}
            results.append(
                known | {"read_at": read_at, "failure": failure, "undelivered": counts.get(each.name, 0)}
            )
        return Response({"results": results, "next": None})


@extend_schema(summary="Recent requests and mails", parameters=[InboundDeliveryFilter.serializer])
class InboundDeliveries(generics.ListAPIView[Delivery]):
    abilities = {"GET": Ability.READ_DELIVERIES}
    serializer_class = InboundDeliverySerializer
    pagination_class = CursorPage
    ordering = "-received_at"

    def get_queryset(self) -> QuerySet[Delivery]:
        where = queried(InboundDeliveryFilter, self.request.query_params)
        rows = deliveries.of_case(where.case) if where.case else Delivery.objects.all()
        if where.connection:
            rows = rows.filter(connection=where.connection)
        if where.status:
            rows = rows.filter(status__in=UNDELIVERED if where.status == "undelivered" else [where.status])
        return rows.prefetch_related("receivers")


class InboundDelivery(APIView):
    abilities = {"GET": Ability.READ_DELIVERIES}

    @extend_schema(summary="A delivery, with the beginning of what came", responses=InboundPayloadSerializer)
    def get(self, request: Request, id: UUID) -> Response:
        return Response(InboundPayloadSerializer(Delivery.objects.get(id=id)).data)


class InboundContent(APIView):
    abilities = {"GET": Ability.READ_DELIVERIES}

    @extend_schema(
        summary="Download a request's body or a mail",
        responses={(200, "application/octet-stream"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, id: UUID) -> StreamingHttpResponse:
        if not (delivery := Delivery.objects.get(id=id)).is_kept:
            raise Problem(404, "What came was not kept.")
        return download(request, _content(delivery), "mail.eml" if delivery.sha256 else "body.txt")

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)


class DeliverAgain(APIView):
    abilities = {"POST": Ability.OPERATE_CASES}

    @extend_schema(
        summary="Map a delivery again, by its connection as it is now",
        request=None,
        responses=InboundDeliverySerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        with refusals(), file_problems():
            deliveries.reopen(id, caller(request).username)
            dispatch(Delivery.objects.get(id=id))
        return Response(InboundDeliverySerializer(Delivery.objects.get(id=id)).data)
