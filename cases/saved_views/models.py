from django.conf import settings
from django.db import models

from kirto.database.text import AnyText
from kirto.workspaces.rows import Scoped


class SavedView(Scoped):
    """It holds a question and no answer, so each who opens it sees only what they may."""

    LISTS = ("cases", "tasks", "reports")

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    list = models.CharField(max_length=10, choices=[(name, name) for name in LISTS])
    name = AnyText()
    # The query string of the list's page.
    query = AnyText()
    group = AnyText(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["owner", "workspace", "list", "name"], name="view_once")
        ]
