import django.db.models.deletion
import django.db.models.manager
from django.conf import settings
from django.db import migrations, models

import kirto.database.text
import kirto.workspaces.rows


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Notice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("workspace", kirto.workspaces.rows.WorkspaceField(max_length=40)),
                ("kind", models.CharField(max_length=60)),
                ("text", kirto.database.text.AnyText()),
                ("body", kirto.database.text.AnyText()),
                ("link", kirto.database.text.AnyText()),
                ("case", models.UUIDField(db_index=True, null=True)),
                ("task", models.UUIDField(null=True)),
                ("incident", models.UUIDField(null=True)),
                ("once", models.CharField(max_length=64, null=True)),
                ("audience", kirto.database.text.AnyText(null=True)),
                ("created", models.DateTimeField(db_index=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("audience__isnull", False)),
                        fields=["workspace", "id"],
                        name="notice_new",
                    )
                ],
            },
            managers=[
                ("everywhere", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="Choice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("workspace", kirto.workspaces.rows.WorkspaceField(max_length=40)),
                ("channel", models.CharField(default="mail", max_length=10)),
                ("sealed_address", models.BinaryField(null=True)),
                ("paces", models.JSONField(default=dict)),
                ("digest_hour", models.IntegerField(default=8)),
                ("time_zone", models.CharField(default="UTC", max_length=64)),
                ("failure", models.CharField(default="", max_length=300)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("user", "workspace"), name="one_notice_choice")
                ],
            },
            managers=[
                ("everywhere", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="Copy",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("workspace", kirto.workspaces.rows.WorkspaceField(max_length=40)),
                ("username", models.CharField(max_length=150)),
                ("once", models.CharField(max_length=64, null=True)),
                ("gathered", models.BooleanField(default=False)),
                ("woken", models.BooleanField(default=False)),
                ("attempts", models.IntegerField(default=0)),
                ("wake_at", models.DateTimeField(db_index=True, null=True)),
                ("sent_at", models.DateTimeField(null=True)),
                (
                    "notice",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="copies",
                        to="notices.notice",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["username", "sent_at"], name="copy_sent")],
                "constraints": [
                    models.UniqueConstraint(fields=("workspace", "username", "once"), name="copy_once")
                ],
            },
            managers=[
                ("everywhere", django.db.models.manager.Manager()),
            ],
        ),
    ]
