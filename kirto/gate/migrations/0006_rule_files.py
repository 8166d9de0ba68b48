import django.db.models.manager
from django.db import migrations, models

import kirto.workspaces.rows


class Migration(migrations.Migration):
    dependencies = [
        ("gate", "0005_trail_search"),
    ]

    operations = [
        migrations.AddField(
            model_name="trailentry",
            name="shadowed",
            field=models.BooleanField(null=True),
        ),
        migrations.CreateModel(
            name="PublishedRules",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("workspace", kirto.workspaces.rows.WorkspaceField(max_length=40)),
                ("name", models.CharField(max_length=100)),
                ("version", models.PositiveIntegerField()),
                ("hash", models.CharField(max_length=64)),
                ("content", models.BinaryField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("name", "workspace"), name="gate_rule_file_name")
                ],
            },
            managers=[
                ("everywhere", django.db.models.manager.Manager()),
            ],
        ),
    ]
