import django.db.models.manager
from django.db import migrations, models

import kirto.workspaces.rows


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0006_oauth2_pairings"),
    ]

    operations = [
        migrations.AddField(
            model_name="apitoken",
            name="issued_by",
            field=models.CharField(blank=True, db_default="", max_length=150),
        ),
        migrations.CreateModel(
            name="SignOffRule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("workspace", kirto.workspaces.rows.WorkspaceField(max_length=40)),
                ("required", models.BooleanField(default=False)),
                ("scenarios", models.BooleanField(default=False)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("workspace",), name="one_sign_off_rule")],
            },
            managers=[
                ("everywhere", django.db.models.manager.Manager()),
            ],
        ),
    ]
