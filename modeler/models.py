from datetime import datetime

from django.db import models

from kirto.engine import Pin
from kirto.workspaces.rows import Scoped


class Source(models.Model):
    """A file's bytes, kept for good under their hash, because records pin them."""

    hash = models.CharField(primary_key=True, max_length=64)
    content = models.BinaryField()


class Deployment(Scoped):
    by = models.CharField(max_length=150)
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    # The warnings found while publishing, for the publisher. They are not stored.
    problems: tuple[object, ...] = ()
    # The names of the scenario files that were saved with it, which are not stored either.
    scenarios: tuple[str, ...] = ()
    # The versions of a share that it made live. They stay with the deployment that made them.
    promoted: tuple["Version", ...] = ()

    @property
    def definitions(self) -> list["Version"]:
        return [*self.versions.all(), *self.promoted]


class Draft(Scoped):
    """A file as it is being edited, in UTF-8. It has changes while `digest` is not `published_digest`."""

    type = models.CharField(max_length=12)
    filename = models.TextField()
    name = models.TextField()
    content = models.BinaryField()
    digest = models.CharField(max_length=64)
    published_digest = models.CharField(max_length=64, blank=True)
    # What the content defines, as [kind, key] pairs. The first is the one that the file goes by.
    defines = models.JSONField(default=list)
    revision = models.PositiveIntegerField(default=1)
    updated_by = models.CharField(max_length=150)
    updated_at = models.DateTimeField(auto_now=True)
    # All who saved it since it last was as published.
    editors = models.JSONField(default=list)

    @property
    def authors(self) -> list[str]:
        """Who made its unpublished changes."""
        changed = self.digest != self.published_digest
        return list(dict.fromkeys([*self.editors, self.updated_by])) if changed else []

    @property
    def file(self) -> tuple[str, bytes]:
        return self.filename, bytes(self.content)


class SavedScenario(Scoped):
    draft = models.ForeignKey(Draft, models.CASCADE, related_name="scenarios")
    name = models.TextField()
    text = models.TextField()


# The versions that have never been live for every case.
ONLY_TRIED = models.Q(deployment__share__status__in=("running", "withdrawn"))


class Version(Scoped):
    """One published version of a definition."""

    kind = models.CharField(max_length=12)
    key = models.CharField(max_length=400)
    number = models.PositiveIntegerField()
    name = models.TextField()
    filename = models.TextField()
    source = models.ForeignKey(Source, models.PROTECT)
    deployment = models.ForeignKey(Deployment, models.PROTECT, related_name="versions")
    draft = models.ForeignKey(Draft, models.PROTECT, related_name="versions")
    latest = models.BooleanField(default=True, db_index=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["kind", "key", "number", "workspace"], name="one_of_each_version")
        ]

    @property
    def pin(self) -> Pin:
        return Pin(self.kind, self.key, self.number, self.source_id, self.filename)  # type: ignore[arg-type]

    @property
    def tried(self) -> str | None:
        """The status of its share, unless it has been live."""
        share = getattr(self.deployment, "share", None)
        return share.status if share and share.status != "promoted" else None

    def deployment_at(self, time: datetime) -> Deployment:
        """The one by which a case that pinned it at that time got it."""
        share: Share | None = getattr(self.deployment, "share", None)
        if share and share.promotion and share.ended_at and share.ended_at <= time:
            return share.promotion
        return self.deployment

    def published_with(self) -> "models.QuerySet[Version]":
        """Itself, and whatever else its file defined."""
        return self.deployment.versions.filter(source=self.source_id)


class Share(Scoped):
    """A deployment whose versions only `percent` of new cases get; see `modeler.shares`."""

    STATUSES = ("running", "promoted", "withdrawn")

    deployment = models.OneToOneField(Deployment, models.PROTECT, related_name="share")
    percent = models.PositiveSmallIntegerField()
    status = models.CharField(max_length=10, choices=[(each, each) for each in STATUSES], default="running")
    # The keys of the processes and case models whose starts take part.
    definitions = models.JSONField()
    promotion = models.ForeignKey(Deployment, models.PROTECT, null=True, related_name="+")
    ended_at = models.DateTimeField(null=True)
    ended_by = models.CharField(max_length=150, blank=True)

    @property
    def pins(self) -> list[Pin]:
        return [version.pin for version in self.deployment.versions.order_by("id")]

    @property
    def versions(self) -> "models.QuerySet[Version]":
        return self.deployment.versions.exclude(kind="namespace").order_by("id")

    @property
    def title(self) -> str:
        """It names each file by its first definition."""
        first = {version.source_id: version for version in self.versions.reverse()}
        return ", ".join(
            f"{each.name or each.key} version {each.number}" for each in reversed(first.values())
        )


class Offer(Scoped):
    """A process, decision or connection that the workspace `to` may call."""

    KINDS = ("process", "decision", "connection")

    kind = models.CharField(max_length=12, choices=[(kind, kind) for kind in KINDS])
    key = models.CharField(max_length=400)
    to = models.CharField(max_length=40)
    # For a process: what callers pin in its place.
    stand_in = models.ForeignKey(Source, models.PROTECT, null=True, related_name="+")
    by = models.CharField(max_length=150)
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["to", "kind", "key"], name="one_offer_of_a_name")]


class Catalogue(Scoped):
    """The one row whose stamp changes whenever what the workspace can pin does."""

    stamp = models.CharField(max_length=32)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace"], name="one_catalogue")]


class StartSubscription(Scoped):
    """A latest version's message, signal or timer start event. A timer that repeats has a `cycle`."""

    version = models.ForeignKey(Version, models.CASCADE, related_name="starts")
    element = models.TextField()
    trigger = models.CharField(max_length=10)
    name = models.TextField(blank=True)
    due = models.DateTimeField(null=True, db_index=True)
    cycle = models.TextField(null=True)
