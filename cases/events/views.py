"""The feed, for everyone as far as their cases go, and subscriptions, for admins."""

import re
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from cases.events import feed, subscribing
from cases.events import serializers as shapes
from cases.events.models import Delivery, Subscription
from cases.events.placing import TESTED, place_all
from kirto.accounts.authentication import caller
from kirto.api.paging import listing
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import queried, validated
from kirto.events.types import TYPES

MANAGE = Ability.MANAGE_SUBSCRIPTIONS


class Events(APIView):
    abilities = {"GET": Ability.READ_CASES}

    @extend_schema(
        summary="Read the feed of events, oldest first",
        parameters=[shapes.FeedQuery.serializer],
        responses=shapes.FeedPageSerializer,
    )
    def get(self, request: Request) -> Response:
        asked = queried(shapes.FeedQuery, request.query_params)
        if asked.after == "now":
            return Response(vars(feed.Page([], str(place_all()), False)))
        if not re.fullmatch(r"[0-9]{0,18}", asked.after):
            raise Problem(400, "`after` takes the `next` of an earlier page, or `now`.")
        types = shapes.types_in(asked.type) if asked.type else None
        return Response(
            vars(feed.page_of(caller(request), int(asked.after or 0), asked.limit, types, asked.case))
        )


class EventTypes(APIView):
    abilities = {"GET": Ability.READ_CASES}

    @extend_schema(summary="List the types of event", responses=listing(shapes.EventTypeSerializer))
    def get(self, request: Request) -> Response:
        types = [{"type": type, "description": text} for type, text in TYPES.items() if type != TESTED]
        return Response({"results": types, "next": None})


def _subscription(id: UUID) -> Subscription:
    if (found := Subscription.objects.filter(id=id).first()) is None:
        raise Problem(404, f"There is no subscription {id}.")
    return found


def _with_secret(subscription: Subscription, secret: str) -> Any:
    return shapes.SubscriptionWithSecretSerializer(subscription, context={"secret": secret}).data


class Subscriptions(APIView):
    shows_secret = True
    abilities = {"GET": MANAGE, "POST": MANAGE}

    @extend_schema(
        summary="List subscriptions",
        operation_id="subscriptions_list",
        responses=listing(shapes.SubscriptionSerializer),
    )
    def get(self, request: Request) -> Response:
        found = [
            shapes.SubscriptionSerializer(each).data for each in Subscription.objects.order_by("created")
        ]
        return Response({"results": found, "next": None})

    @extend_schema(
        summary="Have events posted to an address",
        request=shapes.NewSubscription.serializer,
        responses={201: shapes.SubscriptionWithSecretSerializer},
    )
    def post(self, request: Request) -> Response:
        asked = validated(shapes.NewSubscription, request.data)
        made = subscribing.subscribe(asked.url, asked.events, asked.description, caller(request))
        return Response(_with_secret(*made), 201)


class OneSubscription(APIView):
    abilities = {"GET": MANAGE, "PATCH": MANAGE, "DELETE": MANAGE}

    @extend_schema(summary="Read a subscription", responses=shapes.SubscriptionSerializer)
    def get(self, request: Request, id: UUID) -> Response:
        return Response(shapes.SubscriptionSerializer(_subscription(id)).data)

    @extend_schema(
        summary="Change, pause or resume a subscription",
        request=shapes.SubscriptionChange.serializer,
        responses=shapes.SubscriptionSerializer,
    )
    def patch(self, request: Request, id: UUID) -> Response:
        subscription = _subscription(id)
        if changes := validated(shapes.SubscriptionChange, request.data).given():
            subscribing.change(subscription, caller(request), **changes)
        return Response(shapes.SubscriptionSerializer(subscription).data)

    @extend_schema(summary="Remove a subscription and its deliveries", responses={204: None})
    def delete(self, request: Request, id: UUID) -> Response:
        subscribing.remove(_subscription(id), caller(request))
        return Response(status=204)


class Rotation(APIView):
    shows_secret = True
    abilities = {"POST": MANAGE}

    @extend_schema(
        summary="Give a subscription a new secret",
        request=shapes.SecretRotation.serializer,
        responses=shapes.SubscriptionWithSecretSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        subscription, asked = _subscription(id), validated(shapes.SecretRotation, request.data)
        rotated = subscribing.rotate(subscription.id, timedelta(hours=asked.overlap_hours), caller(request))
        return Response(_with_secret(*rotated))


class TestEvent(APIView):
    abilities = {"POST": MANAGE}

    @extend_schema(summary="Post a test event to a subscription", request=None, responses={202: None})
    def post(self, request: Request, id: UUID) -> Response:
        subscribing.send_test(_subscription(id))
        return Response(status=202)


class Resend(APIView):
    abilities = {"POST": MANAGE}

    @extend_schema(
        summary="Send deliveries again, now",
        request=shapes.Resending.serializer,
        responses=shapes.ResentSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        deliveries, asked = _subscription(id).deliveries, validated(shapes.Resending, request.data)
        if asked.delivery is None:
            return Response({"resent": subscribing.resend(deliveries.exclude(status="delivered"))})
        if not subscribing.resend(deliveries.filter(id=asked.delivery)):
            raise Problem(404, f"This subscription has no delivery {asked.delivery}.")
        return Response({"resent": 1})


class Deliveries(ListAPIView[Delivery]):
    abilities = {"GET": MANAGE}
    serializer_class = shapes.EventDeliverySerializer

    def get_queryset(self) -> QuerySet[Delivery]:
        deliveries = _subscription(self.kwargs["id"]).deliveries.select_related("event")
        return deliveries.filter(**queried(shapes.DeliveryQuery, self.request.query_params).given())

    @extend_schema(
        summary="List a subscription's deliveries, newest first", parameters=[shapes.DeliveryQuery.serializer]
    )
    def get(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        return self.list(request)
