from functools import cached_property
from typing import Any

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models

from kirto import workspaces
from kirto.api.policy import with_admin
from kirto.workspaces.rows import Scoped


class Workspace(models.Model):
    """Every one but `default`."""

    name = models.CharField(max_length=40, primary_key=True)
    created = models.DateTimeField(auto_now_add=True)


class SignOffRule(Scoped):
    """A workspace with no row asks for no sign-off."""

    required = models.BooleanField(default=False)
    # Whether a proposal can be approved only if its scenarios pass.
    scenarios = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace"], name="one_sign_off_rule")]


class User(AbstractBaseUser):
    """Records name a user by `username`, so it never changes and a user is deactivated, not deleted."""

    username = models.CharField(max_length=150, unique=True)
    name = models.CharField(max_length=200, blank=True)
    email = models.EmailField(blank=True)
    is_admin = models.BooleanField(default=False)
    # A program's account: it has tokens, but never signs in or approves.
    is_service = models.BooleanField(default=False)
    is_active = models.BooleanField(default=True)
    # The issuer and subject of someone who signs in through the identity provider.
    identity = models.CharField(max_length=700, unique=True, null=True)
    created = models.DateTimeField(auto_now_add=True)
    # Raising it ends every session of this user.
    session_generation = models.PositiveIntegerField(default=0, db_default=0)

    objects = BaseUserManager["User"]()

    USERNAME_FIELD = "username"

    @cached_property
    def by_workspace(self) -> dict[str, "Membership"]:
        return {each.workspace: each for each in self.memberships.all()}

    def forget_memberships(self) -> None:
        self.__dict__.pop("by_workspace", None)
        self.__dict__.pop("_prefetched_objects_cache", None)

    def refresh_from_db(self, *arguments: Any, **options: Any) -> None:
        super().refresh_from_db(*arguments, **options)
        self.forget_memberships()

    # What follows is as of the current workspace.

    @property
    def membership(self) -> "Membership":
        return self.by_workspace.get(workspaces.current()) or Membership()

    @property
    def roles(self) -> list[str]:
        return with_admin(self.membership.roles, self.is_admin)

    @property
    def group_names(self) -> list[str]:
        return sorted(self.membership.groups)

    @property
    def topics(self) -> list[str]:
        return list(self.membership.topics)

    def get_session_auth_hash(self) -> str:
        """A session keeps this from its sign-in, and Django ends the session when it no longer matches."""
        of_password = super().get_session_auth_hash()
        return f"{of_password}.{self.session_generation}" if self.session_generation else of_password


class Membership(Scoped):
    """What a user holds in one workspace."""

    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="memberships")
    roles = models.JSONField(default=list)
    # By name, when the user joined each, in ISO 8601. It is null where that is not known.
    groups = models.JSONField(default=dict)
    # The topics of the jobs that the user may lease. With none, any.
    topics = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "workspace"], name="one_membership")]

    @property
    def admits(self) -> bool:
        return bool(self.roles)


class Absence(Scoped):
    """From `starts` until `ends`, the deputy may do the user's tasks."""

    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="+")
    deputy = models.ForeignKey(User, on_delete=models.CASCADE, related_name="+")
    starts = models.DateTimeField()
    ends = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "workspace"], name="one_absence")]


class Group(Scoped):
    """Describes a name in `User.group_names`; a group needs no row to have members."""

    name = models.CharField(max_length=150)
    description = models.CharField(max_length=500, blank=True)
    # Whoever signs in with this value in the provider's groups claim joins the group and gets its roles.
    claim = models.CharField(max_length=300, blank=True)
    roles = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "workspace"], name="one_group")]


class ApiToken(Scoped):
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=16)
    # Another user who has seen its text, or that of the token that it was made with.
    issued_by = models.CharField(max_length=150, blank=True, db_default="")
    created = models.DateTimeField(auto_now_add=True)
    expires = models.DateTimeField(null=True)
    last_used = models.DateTimeField(null=True)


class SignInLink(models.Model):
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    expires = models.DateTimeField()


class SignInAttempt(models.Model):
    """A password attempt that has not succeeded; the rate limit counts these across processes."""

    username = models.CharField(max_length=150, db_index=True)
    address = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(db_index=True)


class Secret(Scoped):
    name = models.CharField(max_length=150)
    sealed = models.BinaryField()
    updated = models.DateTimeField(auto_now=True)
    updated_by = models.CharField(max_length=150)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "workspace"], name="one_secret")]


class Pairing(Scoped):
    """Consent that a secret, stored or from the environment, may be sent to an origin."""

    secret = models.CharField(max_length=150)
    origin = models.CharField(max_length=300)
    created = models.DateTimeField(auto_now_add=True)
    created_by = models.CharField(max_length=150)
    # Any other use at a token server could fetch a token as a reply, and so onto a record.
    oauth2_only = models.BooleanField(db_default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["secret", "origin", "workspace"], name="one_pairing")]
