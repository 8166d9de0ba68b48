from django.db import models

from kirto.database.text import AnyText
from kirto.workspaces.rows import Scoped


class StopSwitch(Scoped):
    """A suspended definition, a stopped agent or connection, or the stop on all calls."""

    KINDS = ("definition", "agent", "connection", "calls")

    kind = models.CharField(max_length=10, choices=[(kind, kind) for kind in KINDS])
    key = AnyText()
    by = AnyText()
    why = AnyText()
    since = models.DateTimeField()

    class Meta:
        db_table = "cases_hold"
        constraints = [models.UniqueConstraint(fields=["workspace", "kind", "key"], name="hold_once")]

    def __str__(self) -> str:
        if self.kind == "calls":
            return "all outside calls are stopped"
        return f"{self.kind} '{self.key}' is {'suspended' if self.kind == 'definition' else 'stopped'}"


class ConnectionTraffic(Scoped):
    """What all workers know of the recent calls of a connection that has a rate limit. It names no case."""

    connection = models.CharField(max_length=128)
    traffic = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "connection"], name="traffic_once")]


class EnvironmentVariable(Scoped):
    """The value of one `${env.NAME}`."""

    name = models.CharField(max_length=100)
    value = models.TextField()
    updated_by = models.CharField(max_length=150)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="variable_once")]
