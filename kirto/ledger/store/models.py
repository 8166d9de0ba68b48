from django.db import models


class Chain(models.Model):
    """A chain's signed head."""

    id = models.CharField(primary_key=True, max_length=80)
    purpose = models.CharField(max_length=20)
    seq = models.BigIntegerField()
    hash = models.CharField(max_length=64)
    signature = models.CharField(max_length=140)
    # Once set, the database lets bodies and salts be dropped. Only a signed link makes that legitimate.
    erased = models.BooleanField(db_default=False)


class StoredLink(models.Model):
    """Bytes, not JSON columns: those reorder keys and refuse NUL. Triggers keep the table append-only."""

    pk = models.CompositePrimaryKey("chain", "seq")
    chain = models.CharField(max_length=80)
    seq = models.BigIntegerField()
    outline = models.BinaryField()
    digest = models.CharField(max_length=64)
    hash = models.CharField(max_length=64)
    salt = models.BinaryField(null=True)
    body = models.BinaryField(null=True)

    class Meta:
        db_table = "ledger_link"


class Installation(models.Model):
    """One row that ties this database to its folder of keys."""

    key_fingerprint = models.CharField(max_length=64)
