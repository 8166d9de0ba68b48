from django.db import models

from cases.models import Task
from kirto.database.text import AnyText
from kirto.workspaces.rows import Scoped


class Seen(Scoped):
    task = models.ForeignKey(Task, models.CASCADE, related_name="+", db_index=False)
    username = models.CharField(max_length=150)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "username"], name="seen_once")]


class Note(Scoped):
    """The inbox's copy of what the record says people did with a task."""

    KINDS = ("assigned", "released", "comment", "file")

    task = models.ForeignKey(Task, models.CASCADE, related_name="notes")
    kind = models.CharField(max_length=8, choices=[(kind, kind) for kind in KINDS])
    by = models.CharField(max_length=150)
    at = models.DateTimeField()
    # The assignee, the comment or the file's name.
    text = AnyText()
    size = models.IntegerField(null=True)
    sha256 = models.CharField(max_length=64, null=True)


class Reminded(Scoped):
    """The task's people have been told that it is overdue."""

    task = models.OneToOneField(Task, models.CASCADE, primary_key=True, related_name="reminded")


class PeopleReview(Scoped):
    """A workspace's one row that says how far the open tasks have been held against the users and groups."""

    # The link of the administration record that the review is for.
    seen = models.BigIntegerField(default=0)
    under_way = models.BooleanField(default=False)
    # The last task that it has looked at.
    last_task = models.UUIDField(null=True)
    last_created_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace"], name="one_people_review")]
