import django.db.models.deletion
import django.db.models.manager
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

import kirto.database.exact
import kirto.database.text
import kirto.workspaces.rows


def index_parts_of_texts(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """For searches. SQLite has no such index."""
    if editor.connection.vendor == "postgresql":
        editor.execute(
            "CREATE INDEX field_parts ON fields_fieldvalue USING gin (key gin_trgm_ops) WHERE type = 'text'"
        )


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("cases", "0012_shares"),
    ]

    operations = [
        migrations.CreateModel(
            name="Borrower",
            fields=[
                ("workspace", kirto.workspaces.rows.WorkspaceField(max_length=40)),
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("chain", models.CharField(max_length=64)),
                ("seq", models.BigIntegerField()),
            ],
            options={
                "abstract": False,
            },
            managers=[
                ("everywhere", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="Backfill",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("workspace", kirto.workspaces.rows.WorkspaceField(max_length=40)),
                ("kind", models.CharField(max_length=10)),
                ("definition", kirto.database.text.AnyText()),
                ("version", models.IntegerField()),
                ("basis", models.CharField(max_length=64)),
                ("last_start", models.DateTimeField()),
                ("last_case", models.UUIDField()),
                ("finished", models.BooleanField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("workspace", "kind", "definition"), name="backfill_once")
                ],
            },
            managers=[
                ("everywhere", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="FieldValue",
            fields=[
                ("workspace", kirto.workspaces.rows.WorkspaceField(max_length=40)),
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "case", "name", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=60)),
                ("type", models.CharField(max_length=8)),
                ("text", kirto.database.text.AnyText()),
                ("number", kirto.database.exact.ExactNumber(null=True)),
                ("currency", kirto.database.text.AnyText()),
                ("key", kirto.database.exact.BytewiseText()),
                ("started_at", models.DateTimeField()),
                (
                    "case",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="values",
                        to="cases.case",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["workspace", "name", "key", "started_at", "case"], name="field_by_value"
                    ),
                    models.Index(
                        fields=["workspace", "name", "started_at", "key", "case"], name="field_by_time"
                    ),
                ],
            },
            managers=[
                ("everywhere", django.db.models.manager.Manager()),
            ],
        ),
        migrations.RunPython(index_parts_of_texts),
    ]
