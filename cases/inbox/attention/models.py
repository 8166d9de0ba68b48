from django.db import models

from cases.models import Task
from kirto.workspaces.rows import Scoped


class Snooze(Scoped):
    task = models.ForeignKey(Task, models.CASCADE, related_name="+", db_index=False)
    username = models.CharField(max_length=150)
    until = models.DateTimeField(db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "username"], name="snooze_once")]


class Mention(Scoped):
    task = models.ForeignKey(Task, models.CASCADE, related_name="+", db_index=False)
    username = models.CharField(max_length=150)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "username"], name="mention_once")]
