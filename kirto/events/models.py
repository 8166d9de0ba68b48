from django.db import models

from kirto.database.text import AnyText
from kirto.workspaces.rows import Scoped


class Event(Scoped):
    # The id that other systems see. A number could be given out again after the database is restored.
    uid = models.UUIDField()
    type = models.CharField(max_length=60)
    case = models.UUIDField(null=True, db_index=True)
    time = models.DateTimeField()
    # Each is a JSON object, as text so that its numbers stay exact.
    data = AnyText()
    fields = AnyText(null=True)
    # Its place in the feed, which it is given only after its transaction has committed.
    position = models.BigIntegerField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["workspace", "id"], name="event_new", condition=models.Q(position=None)),
            models.Index(
                fields=["workspace", "position"],
                name="event_placed",
                condition=models.Q(position__isnull=False),
            ),
        ]
