from typing import Any

from django.db.models import Q, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from cases.saved_views.models import SavedView
from kirto.accounts import notices
from kirto.accounts.authentication import caller
from kirto.accounts.models import Group, User
from kirto.api.fields import Shape
from kirto.api.paging import listing
from kirto.api.policy import Ability, may
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, queried, validated

MAX_VIEWS = 100


class ViewFilter(TypedRequest):
    list: str | None = field(default=None, choices=SavedView.LISTS)


class NewView(TypedRequest):
    list: str = field(choices=SavedView.LISTS)
    name: str = field(max_length=80, help_text="It replaces your own view of that name.")
    query: str = field(max_length=4000, allow_blank=True, help_text="The query string of the list's page.")
    group: str | None = field(default=None, allow_null=True, max_length=150, help_text="One of your groups.")


class SavedViewSerializer(Shape):
    id = serializers.IntegerField()
    list = serializers.CharField()
    name = serializers.CharField()
    query = serializers.CharField()
    group = serializers.CharField(allow_null=True)
    owner = serializers.CharField()
    removable = serializers.BooleanField()


def visible_views(user: User) -> QuerySet[SavedView]:
    """Whoever manages people sees every shared one, so that a leaver's can be removed."""
    shared = Q(group__isnull=False) if may(user, Ability.MANAGE_PEOPLE) else Q(group__in=user.group_names)
    return SavedView.objects.filter(Q(owner=user) | shared).select_related("owner")


def _may_remove(user: User, view: SavedView) -> bool:
    return view.owner == user or may(user, Ability.MANAGE_PEOPLE)


def _shown(user: User, view: SavedView) -> dict[str, Any]:
    own = {name: getattr(view, name) for name in ("id", "list", "name", "query", "group")}
    return own | {"owner": view.owner.username, "removable": _may_remove(user, view)}


def _may_share(user: User, group: str) -> bool:
    manages = may(user, Ability.MANAGE_PEOPLE) and Group.objects.filter(name=group).exists()
    return manages or group in user.group_names


class SavedViews(APIView):
    abilities = {"GET": Ability.SAVE_VIEWS, "POST": Ability.SAVE_VIEWS}

    @extend_schema(
        operation_id="views_list", parameters=[ViewFilter.serializer], responses=listing(SavedViewSerializer)
    )
    def get(self, request: Request) -> Response:
        """Your own, and those shared with your groups."""
        user = caller(request)
        views = visible_views(user).filter(**queried(ViewFilter, request.query_params).given())
        rows = [
            _shown(user, view) for view in sorted(views, key=lambda view: (view.name.casefold(), view.id))
        ]
        return Response({"results": rows, "next": None})

    @extend_schema(request=NewView.serializer, responses={201: SavedViewSerializer})
    def post(self, request: Request) -> Response:
        user, new = caller(request), validated(NewView, request.data)
        if new.group and not _may_share(user, new.group):
            raise Problem(
                403, f"You can share a view only with your own groups, and '{new.group}' is not one."
            )
        if SavedView.objects.filter(owner=user).exclude(list=new.list, name=new.name).count() >= MAX_VIEWS:
            raise Problem(409, f"You have {MAX_VIEWS} saved views, which is the limit. Remove one first.")
        view, _ = SavedView.objects.update_or_create(
            owner=user, list=new.list, name=new.name, defaults={"query": new.query, "group": new.group}
        )
        notices.announce("views")
        return Response(_shown(user, view), 201)


class OneSavedView(APIView):
    abilities = {"DELETE": Ability.SAVE_VIEWS}

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        user = caller(request)
        if (view := visible_views(user).filter(id=id).first()) is None:
            raise Problem(404, f"There is no view {id} that you may see.")
        if not _may_remove(user, view):
            raise Problem(
                403, f"Only {view.owner.username}, who saved this view, or a manager can remove it."
            )
        view.delete()
        notices.announce("views")
        return Response(status=204)
