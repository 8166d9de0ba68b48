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
            name="Fingerprint",
            fields=[
                ("workspace", kirto.workspaces.rows.WorkspaceField(max_length=40)),
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("delivery", models.UUIDField()),
            ],
            options={
                "abstract": False,
            },
            managers=[
                ("everywhere", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("workspace", kirto.workspaces.rows.WorkspaceField(max_length=40)),
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("connection", models.CharField(max_length=128)),
                ("type", models.CharField(max_length=10)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("received", "received"),
                            ("waiting", "waiting"),
                            ("delivered", "delivered"),
                            ("ignored", "ignored"),
                            ("refused", "refused"),
                            ("expired", "expired"),
                        ],
                        max_length=10,
                    ),
                ),
                ("received_at", models.DateTimeField()),
                ("repeats", models.IntegerField(default=0)),
                ("attempt", models.IntegerField(default=0)),
                ("tried_at", models.DateTimeField(db_index=True)),
                ("wake_at", models.DateTimeField(db_index=True, null=True)),
                ("headers", models.JSONField(default=dict)),
                ("body", models.BinaryField(null=True)),
                ("sha256", models.CharField(default="", max_length=64)),
                ("summary", kirto.database.text.AnyText(default="")),
                ("name", kirto.database.text.AnyText(default="")),
                ("key", kirto.database.text.AnyText(null=True)),
                ("message", models.UUIDField(db_index=True, null=True)),
                ("reason", kirto.database.text.AnyText(default="")),
                ("answers", models.UUIDField(db_index=True, null=True)),
                ("depth", models.IntegerField(default=0)),
                ("source", models.UUIDField(db_index=True, null=True)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["workspace", "received_at"], name="inbound_del_workspa_a6d44c_idx"),
                    models.Index(
                        fields=["workspace", "status", "received_at"], name="inbound_del_workspa_05a5f9_idx"
                    ),
                ],
            },
            managers=[
                ("everywhere", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="Folder",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("workspace", kirto.workspaces.rows.WorkspaceField(max_length=40)),
                ("connection", models.CharField(max_length=128)),
                ("place", models.CharField(default="", max_length=64)),
                ("position", models.JSONField(default=dict)),
                ("since", models.DateTimeField()),
                ("read_at", models.DateTimeField(null=True)),
                ("failure", kirto.database.text.AnyText(default="")),
                ("wake_at", models.DateTimeField(db_index=True)),
                ("busy_until", models.DateTimeField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("workspace", "connection"), name="one_folder")
                ],
            },
            managers=[
                ("everywhere", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="Receiver",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("workspace", kirto.workspaces.rows.WorkspaceField(max_length=40)),
                ("case", models.UUIDField(db_index=True)),
                ("taken", models.BooleanField()),
                (
                    "delivery",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="receivers",
                        to="inbound.delivery",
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
    ]
