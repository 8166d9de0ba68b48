from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Spending",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "budget",
                        "subject",
                        "ends",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("budget", models.TextField()),
                ("subject", models.TextField()),
                ("ends", models.BigIntegerField()),
                ("spent", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="TrailEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("chain", models.CharField(max_length=80)),
                ("seq", models.BigIntegerField()),
                ("signature", models.CharField(max_length=140)),
                ("call", models.CharField(max_length=32)),
                ("state", models.CharField(max_length=20)),
                ("hop", models.CharField(max_length=10)),
                ("key", models.CharField(max_length=100)),
                ("case", models.CharField(db_column="case_id", max_length=200, null=True)),
                ("routine", models.BooleanField()),
                ("findings", models.BooleanField()),
            ],
            options={
                "indexes": [
                    models.Index(fields=["call"], name="gate_entry_call"),
                    models.Index(
                        condition=models.Q(("case__isnull", False)), fields=["case"], name="gate_entry_case"
                    ),
                ],
                "constraints": [models.UniqueConstraint(fields=("chain", "seq"), name="gate_entry_link")],
            },
        ),
        migrations.CreateModel(
            name="VirtualKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("hash", models.CharField(max_length=64, unique=True)),
                ("hint", models.CharField(max_length=12)),
                ("profile", models.CharField(blank=True, max_length=100)),
                ("agent", models.CharField(blank=True, max_length=100)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("created_by", models.CharField(max_length=150)),
                ("expires_at", models.DateTimeField(null=True)),
                ("revoked_at", models.DateTimeField(null=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("revoked_at", None)), fields=("name",), name="gate_key_name"
                    )
                ],
            },
        ),
    ]
