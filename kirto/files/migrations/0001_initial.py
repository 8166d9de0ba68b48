import django.db.models.deletion
import django.db.models.manager
from django.db import migrations, models

import kirto.database.text
import kirto.workspaces.rows


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Blob",
            fields=[
                ("sha256", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("size", models.BigIntegerField()),
                ("released", models.BooleanField(default=False)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("released", True)), fields=["sha256"], name="released_blobs"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Custody",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("workspace", kirto.workspaces.rows.WorkspaceField(max_length=40)),
                ("case", models.UUIDField(db_index=True, null=True)),
                ("message", models.UUIDField(db_index=True, null=True)),
                ("uploader", models.CharField(default="", max_length=150)),
                ("name", kirto.database.text.AnyText()),
                ("expires_at", models.DateTimeField(db_index=True, null=True)),
                (
                    "blob",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="files.blob"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
            managers=[
                ("everywhere", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="TypedValue",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("workspace", kirto.workspaces.rows.WorkspaceField(max_length=40)),
                ("case", models.UUIDField()),
                ("digest", models.CharField(max_length=64)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("case", "digest"), name="typed_value_once")],
            },
            managers=[
                ("everywhere", django.db.models.manager.Manager()),
            ],
        ),
    ]
