import django.db.models.manager
from django.db import migrations, models

import kirto.database.text
import kirto.workspaces.rows


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("workspace", kirto.workspaces.rows.WorkspaceField(max_length=40)),
                ("uid", models.UUIDField()),
                ("type", models.CharField(max_length=60)),
                ("case", models.UUIDField(db_index=True, null=True)),
                ("time", models.DateTimeField()),
                ("data", kirto.database.text.AnyText()),
                ("fields", kirto.database.text.AnyText(null=True)),
                ("position", models.BigIntegerField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("position", None)), fields=["workspace", "id"], name="event_new"
                    ),
                    models.Index(
                        condition=models.Q(("position__isnull", False)),
                        fields=["workspace", "position"],
                        name="event_placed",
                    ),
                ],
            },
            managers=[
                ("everywhere", django.db.models.manager.Manager()),
            ],
        ),
    ]
