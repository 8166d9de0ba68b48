from django.db import models


class Receipt(models.Model):
    """What became of one write. Nothing of the request is kept."""

    # A digest of the user, the route and the id that the browser gave the write.
    id = models.CharField(primary_key=True, max_length=64)
    received_at = models.DateTimeField(db_index=True)
    # None while the write is under way.
    status = models.SmallIntegerField(null=True)
    # None if it is not kept: it is large or shows a secret, or a case has been erased since the write began.
    reply = models.BinaryField(null=True)
