import django.db.models.deletion
import django.db.models.manager
from django.db import migrations, models

import kirto.workspaces.rows


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("events", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Subscription",
            fields=[
                ("workspace", kirto.workspaces.rows.WorkspaceField(max_length=40)),
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("url", models.CharField(max_length=2000)),
                ("events", models.JSONField()),
                ("description", models.CharField(max_length=200)),
                ("paused", models.BooleanField(default=False)),
                ("sealed_secret", models.BinaryField()),
                ("sealed_former_secret", models.BinaryField(null=True)),
                ("former_secret_until", models.DateTimeField(null=True)),
                ("busy_until", models.DateTimeField()),
                ("created", models.DateTimeField()),
                ("woken", models.BooleanField(default=False)),
                ("created_by", models.CharField(max_length=150)),
            ],
            options={
                "abstract": False,
            },
            managers=[
                ("everywhere", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="Feed",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("workspace", kirto.workspaces.rows.WorkspaceField(max_length=40)),
                ("position", models.BigIntegerField(default=0)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("workspace",), name="one_feed")],
            },
            managers=[
                ("everywhere", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("workspace", kirto.workspaces.rows.WorkspaceField(max_length=40)),
                ("status", models.CharField(default="waiting", max_length=10)),
                ("failures", models.IntegerField(default=0)),
                ("attempts", models.JSONField(default=list)),
                ("wake_at", models.DateTimeField(null=True)),
                ("created", models.DateTimeField(db_index=True)),
                (
                    "event",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="events.event"
                    ),
                ),
                (
                    "subscription",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="subscriptions.subscription",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["subscription", "status", "id"], name="delivery_log"),
                    models.Index(
                        condition=models.Q(("wake_at__isnull", False)),
                        fields=["subscription", "wake_at", "id"],
                        name="delivery_due",
                    ),
                ],
            },
            managers=[
                ("everywhere", django.db.models.manager.Manager()),
            ],
        ),
    ]
