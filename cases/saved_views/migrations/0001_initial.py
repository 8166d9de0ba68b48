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
            name="SavedView",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("workspace", kirto.workspaces.rows.WorkspaceField(max_length=40)),
                (
                    "list",
                    models.CharField(
                        choices=[("cases", "cases"), ("tasks", "tasks"), ("reports", "reports")],
                        max_length=10,
                    ),
                ),
                ("name", kirto.database.text.AnyText()),
                ("query", kirto.database.text.AnyText()),
                ("group", kirto.database.text.AnyText(null=True)),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("owner", "workspace", "list", "name"), name="view_once")
                ],
            },
            managers=[
                ("everywhere", django.db.models.manager.Manager()),
            ],
        ),
    ]
