"""Users and groups."""

from collections import defaultdict
from typing import Annotated, Any

from django.contrib import auth
from django.db.models import Q, QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kirto.accounts import administration, groups, links, people
from kirto.accounts.authentication import caller
from kirto.accounts.models import Group, Membership, User
from kirto.accounts.views.session import NewPassword, UserSerializer
from kirto.api.fields import ExactText
from kirto.api.paging import CursorPage, listing
from kirto.api.policy import ROLES, Ability, Role
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, queried, validated

MAX_ROLES = 20
MAX_NAMES = 10_000
NAME = {"max_length": 150}

Email = Annotated[str, serializers.EmailField]


class UserChange(TypedRequest):
    name: str | None = field(default=None, max_length=200, allow_blank=True)
    email: Email | None = field(default=None, max_length=254, allow_blank=True)
    roles: list[Role] | None = field(default=None, max_length=MAX_ROLES, allow_empty=False)
    groups: list[str] | None = field(default=None, max_length=MAX_NAMES, each=NAME)
    topics: list[ExactText] | None = field(default=None, max_length=100)
    is_active: bool | None = None
    password: NewPassword | None = None


class NewUser(TypedRequest):
    username: str = field(max_length=150)
    name: str | None = field(default=None, max_length=200, allow_blank=True)
    email: Email | None = field(default=None, max_length=254, allow_blank=True)
    roles: list[Role] = field(max_length=MAX_ROLES, allow_empty=False)
    groups: list[str] | None = field(default=None, max_length=MAX_NAMES, each=NAME)
    topics: list[ExactText] = field(default_factory=list, max_length=100)
    password: NewPassword | None = None
    service: bool = field(default=False, help_text="A program's account. The role integration implies it.")
    existing: bool = field(default=False, help_text="Bring in someone who is in another workspace already.")


class UserSearch(TypedRequest):
    search: str = field(default="", max_length=200, allow_blank=True)


class SignInLinkSerializer(serializers.Serializer[Any]):
    url = serializers.CharField()


class GroupChange(TypedRequest):
    description: str | None = field(default=None, max_length=500, allow_blank=True)
    claim: str | None = field(default=None, max_length=300, allow_blank=True)
    roles: list[Role] | None = field(default=None, max_length=MAX_ROLES)
    members: list[str] | None = field(default=None, max_length=MAX_NAMES, each=NAME)


class GroupSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    description = serializers.CharField()
    claim = serializers.CharField(help_text="The value in the provider's groups claim that leads here.")
    roles = serializers.ListField(
        child=serializers.ChoiceField(ROLES),
        max_length=MAX_ROLES,
        help_text="Given to those who arrive with the claim.",
    )
    members = serializers.ListField(child=serializers.CharField(max_length=150), max_length=MAX_NAMES)


def user_named(username: str) -> User:
    user = people.members().filter(username=username).first() if people.USERNAME.fullmatch(username) else None
    if user is None:
        raise Problem(404, f"There is no user {username!r}.")
    return user


class UsersView(ListAPIView[User]):
    abilities = {"GET": Ability.READ_PEOPLE, "POST": Ability.MANAGE_PEOPLE}
    serializer_class = UserSerializer
    pagination_class = CursorPage
    ordering = "username"

    def get_queryset(self) -> QuerySet[User]:
        text = queried(UserSearch, self.request.query_params).search
        return people.members().filter(
            Q(username__icontains=text) | Q(name__icontains=text) | Q(email__icontains=text)
        )

    @extend_schema(summary="List users", parameters=[OpenApiParameter("search")])
    def get(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        return self.list(request)

    @extend_schema(summary="Add a user", request=NewUser.serializer, responses={201: UserSerializer})
    def post(self, request: Request) -> Response:
        new = validated(NewUser, request.data)
        if (
            known := User.objects.filter(username__iexact=new.username)
            .exclude(pk__in=people.members())
            .first()
        ):
            if not new.existing:
                raise Problem(409, f"{known.username} has an account in another workspace.", existing=True)
            people.change_user(
                known, caller(request), roles=new.roles, group_names=new.groups, topics=new.topics
            )
            return Response(UserSerializer(known).data, 201)
        user = people.add_user(
            new.username,
            new.roles,
            new.groups or (),
            by=caller(request),
            name=new.name or "",
            email=new.email or "",
            password=new.password,
            topics=new.topics,
            service=new.service,
        )
        return Response(UserSerializer(user).data, 201)


class UserView(APIView):
    abilities = {"GET": Ability.READ_PEOPLE, "PATCH": Ability.MANAGE_PEOPLE, "DELETE": Ability.MANAGE_PEOPLE}

    @extend_schema(summary="Read a user", responses=UserSerializer)
    def get(self, request: Request, username: str) -> Response:
        return Response(UserSerializer(user_named(username)).data)

    @extend_schema(
        summary="Change or deactivate a user", request=UserChange.serializer, responses=UserSerializer
    )
    def patch(self, request: Request, username: str) -> Response:
        user = user_named(username)
        change = validated(UserChange, request.data)
        people.change_user(
            user,
            caller(request),
            name=change.name,
            email=change.email,
            roles=change.roles,
            group_names=change.groups,
            topics=change.topics,
            is_active=change.is_active,
            password=change.password,
        )
        if user == request.user and request.session.session_key:
            auth.update_session_auth_hash(request._request, user)
        return Response(UserSerializer(user).data)

    @extend_schema(summary="Remove someone from this workspace", responses={204: None})
    def delete(self, request: Request, username: str) -> Response:
        people.remove_member(user_named(username), caller(request))
        return Response(status=204)


class SignInLinkView(APIView):
    shows_secret = True
    abilities = {"POST": Ability.MANAGE_PEOPLE}

    @extend_schema(
        summary="Make a one-time sign-in link", request=None, responses={201: SignInLinkSerializer}
    )
    def post(self, request: Request, username: str) -> Response:
        user = user_named(username)
        if not user.is_active:
            raise Problem(409, f"{user.username} is deactivated.")
        people.must_have_charge_of(user, caller(request))
        path = links.sign_in_path(user)
        administration.record("link.issued", caller(request), user=user.username)
        return Response({"url": request.build_absolute_uri(path)}, 201)


def _groups() -> dict[str, dict[str, Any]]:
    members = defaultdict(list)
    for username, names in Membership.objects.order_by("user__username").values_list(
        "user__username", "groups"
    ):
        for name in names:
            members[name].append(username)
    rows = {name: Group(name=name) for name in members} | {row.name: row for row in Group.objects.all()}
    return {
        name: {
            "name": name,
            "description": row.description,
            "claim": row.claim,
            "roles": row.roles,
            "members": members[name],
        }
        for name, row in sorted(rows.items())
    }


class GroupsView(APIView):
    abilities = {"GET": Ability.READ_PEOPLE}

    @extend_schema(summary="List groups", operation_id="groups_list", responses=listing(GroupSerializer))
    def get(self, request: Request) -> Response:
        return Response({"results": list(_groups().values()), "next": None})


class GroupView(APIView):
    abilities = {"PUT": Ability.MANAGE_PEOPLE, "DELETE": Ability.MANAGE_PEOPLE}

    @extend_schema(
        summary="Create or change a group", request=GroupChange.serializer, responses=GroupSerializer
    )
    def put(self, request: Request, name: str) -> Response:
        change = validated(GroupChange, request.data)
        groups.save_group(
            name,
            caller(request),
            description=change.description,
            claim=change.claim,
            roles=change.roles,
            members=change.members,
        )
        return Response(_groups()[name.strip()])

    @extend_schema(summary="Remove a group", responses={204: None})
    def delete(self, request: Request, name: str) -> Response:
        if name not in _groups():
            raise Problem(404, f"There is no group {name!r}.")
        groups.remove_group(name, caller(request))
        return Response(status=204)
