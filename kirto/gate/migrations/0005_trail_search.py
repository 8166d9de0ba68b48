import json
import math
from decimal import Decimal
from typing import Any

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from kirto.database.text import AnyText, escape


def copy_from_records(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    with editor.connection.cursor() as cursor:
        after = 0
        while True:
            cursor.execute(
                "SELECT id, call, body FROM gate_trailentry JOIN ledger_link USING (chain, seq)"
                " WHERE id > %s ORDER BY id LIMIT 2000",
                [after],
            )
            rows = [(id, call, _record(body)) for id, call, body in cursor.fetchall()]
            if not rows:
                return
            after = rows[-1][0]
            cursor.executemany(
                "UPDATE gate_trailentry SET agent = %s, target = %s WHERE call = %s",
                [
                    (escape(record.get("agent", "")), escape(record.get("target", "")), call)
                    for _, call, record in rows
                    if record.get("kind") == "CallDecided"
                ],
            )
            cursor.executemany(
                "UPDATE gate_trailentry SET cost = %s WHERE id = %s",
                [
                    (math.ceil(Decimal(record["cost"]) * 10**9), id)
                    for id, _, record in rows
                    if record.get("cost") is not None
                ],
            )


def _record(body: bytes | memoryview | None) -> Any:
    """A damaged record is for `verify` to report, and must not stop an upgrade."""
    try:
        return json.loads(bytes(body or b"{}"))
    except ValueError:
        return {}


class Migration(migrations.Migration):
    dependencies = [("gate", "0004_permits"), ("ledger", "0002_append_only")]

    operations = [
        migrations.AddField("trailentry", "agent", AnyText(db_default="")),
        migrations.AddField("trailentry", "target", AnyText(db_default="")),
        migrations.AddField("trailentry", "cost", models.BigIntegerField(null=True)),
        migrations.RunPython(copy_from_records, migrations.RunPython.noop),
    ]
