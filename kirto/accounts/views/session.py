"""Signing in and out, by password, one-time link or identity provider."""

import logging
from typing import Annotated, Any, get_args
from urllib.parse import urlencode

from django.conf import settings
from django.contrib import auth
from django.contrib.auth import password_validation
from django.db import transaction
from django.http import HttpResponseBase, HttpResponseRedirect
from django.middleware.csrf import get_token
from django.utils.http import url_has_allowed_host_and_scheme
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kirto.accounts import entering, links, oidc, passwords, people, sign_off, workspaces
from kirto.accounts.authentication import caller
from kirto.accounts.models import User
from kirto.accounts.passkeys import holders, signing_in
from kirto.accounts.passkeys.relying_party import party_of
from kirto.accounts.secrets import SecretError
from kirto.api.json import DecimalJSONParser
from kirto.api.permission import PUBLIC
from kirto.api.policy import ROLES, Ability, may
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, validated
from kirto.workspaces import DEFAULT, current, enter

log = logging.getLogger(__name__)


class PasswordField(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=1000, trim_whitespace=False, write_only=True, **options)


class NewPasswordField(PasswordField):
    def __init__(self, **options: Any) -> None:
        super().__init__(validators=[password_validation.validate_password], **options)


Password = Annotated[str, PasswordField]
NewPassword = Annotated[str, NewPasswordField]


class UserSerializer(serializers.Serializer[User]):
    username = serializers.CharField()
    name = serializers.CharField()
    email = serializers.CharField()
    roles = serializers.ListField(child=serializers.ChoiceField(ROLES))
    groups = serializers.ListField(child=serializers.CharField(), source="group_names")
    topics = serializers.ListField(child=serializers.CharField(), help_text="Of the jobs that it may lease.")
    is_active = serializers.BooleanField()
    service = serializers.BooleanField(source="is_service", help_text="It cannot sign in or approve.")
    shared = serializers.SerializerMethodField(help_text="It is in other workspaces too.")
    has_password = serializers.BooleanField(source="has_usable_password")
    sso = serializers.SerializerMethodField()
    last_login = serializers.DateTimeField(allow_null=True)

    def get_shared(self, user: User) -> bool:
        return user.is_admin or bool(user.by_workspace.keys() - {current()})

    def get_sso(self, user: User) -> bool:
        return user.identity is not None


class SessionSerializer(serializers.Serializer[Any]):
    user = UserSerializer(allow_null=True)
    workspace = serializers.CharField(allow_null=True, help_text="The one that `user` is described in.")
    workspaces = serializers.ListField(child=serializers.CharField(), help_text="Those that they may enter.")
    abilities = serializers.ListField(child=serializers.ChoiceField([each.name for each in Ability]))
    sign_off = serializers.BooleanField(help_text="Whether publishing there makes a proposal.")
    max_file_bytes = serializers.IntegerField(help_text="The size of the largest file that can be uploaded.")
    sso_label = serializers.CharField(allow_null=True)
    by_link = serializers.BooleanField(help_text="A new password may be set without the current one.")
    passkey_step = serializers.ChoiceField(
        get_args(signing_in.Step), allow_null=True, help_text="What a sign-in still waits for."
    )


class SignIn(TypedRequest):
    username: str = field(default="", max_length=150)
    password: Password = field(default="")
    code: str = field(default="", max_length=100, help_text="From a one-time sign-in link.")


class PasswordChange(TypedRequest):
    current: Password = field(default="", allow_blank=True)
    password: NewPassword


def session_response(request: Request, user: object) -> Response:
    session: dict[str, Any] = {
        "user": None,
        "workspace": None,
        "workspaces": [],
        "abilities": [],
        "sign_off": False,
        "max_file_bytes": settings.KIRTO_MAX_FILE_BYTES,
        "sso_label": settings.KIRTO_OIDC_LABEL if settings.KIRTO_OIDC_ISSUER else None,
        "by_link": request.session.get("by_link", False),
        "passkey_step": signing_in.next_step(request),
    }
    if isinstance(user, User):
        token = entering.token_of(request) if user == request.user else None
        named = entering.choose(user, token, entering.named_in(request))
        enter(named or entering.choose(user, token, None) or DEFAULT)
        session |= {
            "user": user,
            "workspace": current(),
            "workspaces": [current()] if token and not user.is_admin else workspaces.open_to(user),
            "abilities": [each.name for each in Ability if may(user, each)],
            "sign_off": sign_off.current().required,
        }
    return Response(SessionSerializer(session).data, headers={"Cache-Control": "no-store"})


def check_password(request: Request, username: str, password: str) -> User | None:
    try:
        return passwords.check(username, password, str(request.META.get("REMOTE_ADDR", ""))[:64])
    except passwords.TooManyAttempts as limited:
        raise Problem(429, str(limited), retry_after=limited.seconds) from None


@transaction.atomic
def _redeem(request: Request, code: str) -> User | None:
    user = links.redeem(code)
    if user and holders.must_show_passkey(user):
        # It raises at an address where no passkey can follow, which leaves the link unused.
        party_of(request)
    return user


class SessionView(APIView):
    abilities = {"GET": PUBLIC, "POST": PUBLIC, "DELETE": PUBLIC}
    anywhere = True
    # Another site's form cannot send JSON, so it cannot sign a visitor in to an account of its choosing.
    parser_classes = [DecimalJSONParser]

    @extend_schema(summary="Who is signed in", responses=SessionSerializer)
    def get(self, request: Request) -> Response:
        get_token(request._request)
        return session_response(request, request.user)

    @extend_schema(summary="Sign in", request=SignIn.serializer, responses=SessionSerializer)
    def post(self, request: Request) -> Response:
        body = validated(SignIn, request.data)
        if body.code:
            user = _redeem(request, body.code)
            refusal = "This sign-in link has been used or has expired, or a new link or password ended it."
        else:
            user = check_password(request, body.username, body.password)
            refusal = "The user name or the password is wrong."
        if user is None or user.is_service:
            raise Problem(400, refusal)
        signed_in = signing_in.after_first_factor(request._request, user, by_link=bool(body.code))
        return session_response(request, user if signed_in else None)

    @extend_schema(summary="Sign out", responses={204: None})
    def delete(self, request: Request) -> Response:
        auth.logout(request._request)
        return Response(status=204)


class PasswordView(APIView):
    abilities = {"PUT": Ability.MANAGE_OWN_ACCOUNT}

    @extend_schema(summary="Change your password", request=PasswordChange.serializer, responses={204: None})
    def put(self, request: Request) -> Response:
        user = caller(request)
        body = validated(PasswordChange, request.data)
        # A manager may have made the token while the account was in their workspace alone.
        if entering.token_of(request) and not user.is_admin and len(user.by_workspace) > 1:
            raise Problem(403, "A token acts in one workspace, so sign in to change your password.")
        if (token := entering.token_of(request)) and token.issued_by and sign_off.current().required:
            raise Problem(403, f"{token.issued_by} issued this token, so sign in to change your password.")
        must_prove = user.has_usable_password() and not request.session.get("by_link")
        if must_prove and not check_password(request, user.username, body.current):
            raise serializers.ValidationError({"current": "This is not your current password."})
        people.change_user(user, user, password=body.password)
        if request.session.session_key:
            request.session["by_link"] = False
            auth.update_session_auth_hash(request._request, user)
        return Response(status=204)


def _back_to_sign_in(reason: str) -> HttpResponseRedirect:
    return HttpResponseRedirect(f"/signin?sso={reason}")


class ProviderView(APIView):
    abilities = {"GET": PUBLIC}
    anywhere = True

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if not settings.KIRTO_OIDC_ISSUER:
            raise Problem(404, "No identity provider is set up. Set KIRTO_OIDC_ISSUER.")


class ProviderStartView(ProviderView):
    @extend_schema(summary="Go to the identity provider", responses={302: None})
    def get(self, request: Request) -> HttpResponseBase:
        wanted = request.query_params.get("next", "/")
        request.session["next"] = wanted if url_has_allowed_host_and_scheme(wanted, None) else "/"
        callback = request.build_absolute_uri(f"{request.path}/callback")
        try:
            redirect: HttpResponseBase = oidc.client().authorize_redirect(request._request, callback)
        except (OSError, ValueError, SecretError) as error:
            log.warning("Sign-in through %s could not start: %s", settings.KIRTO_OIDC_ISSUER, error)
            return _back_to_sign_in("unreachable")
        return redirect


class ProviderCallbackView(ProviderView):
    @extend_schema(summary="Come back from the identity provider", responses={302: None})
    def get(self, request: Request) -> HttpResponseBase:
        from authlib.common.errors import AuthlibBaseError
        from joserfc.errors import JoseError

        try:
            provider = oidc.client()
            token = provider.authorize_access_token(request._request)
            claims = dict(token["userinfo"])
            # Some providers put the profile and groups only in the UserInfo answer.
            if "userinfo_endpoint" in provider.server_metadata:
                profile = provider.userinfo(token=token)
                claims = {**profile, **claims} if profile.get("sub") == claims["sub"] else claims
        except (AuthlibBaseError, JoseError, KeyError, OSError, ValueError, SecretError) as error:
            log.warning("Sign-in through %s failed: %s", settings.KIRTO_OIDC_ISSUER, error)
            return _back_to_sign_in("refused")
        try:
            user = oidc.user_for(claims)
        except oidc.NotAdmitted as refusal:
            log.warning("Sign-in through %s was refused: %s", settings.KIRTO_OIDC_ISSUER, refusal)
            return _back_to_sign_in(refusal.reason)
        except people.Refused as refusal:
            log.warning("Sign-in through %s failed: %s", settings.KIRTO_OIDC_ISSUER, refusal)
            return _back_to_sign_in("taken")
        wanted = request.session.pop("next", "/")
        if signing_in.after_first_factor(request._request, user):
            return HttpResponseRedirect(wanted)
        return HttpResponseRedirect(f"/signin?{urlencode({'next': wanted})}")
