import django.db.models.deletion
from django.db import migrations, models

import cases.models.text


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Batch",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("action", models.CharField(max_length=20)),
                ("arguments", models.BinaryField()),
                ("by", cases.models.text.AnyText()),
                ("why", cases.models.text.AnyText()),
                ("created_at", models.DateTimeField(db_index=True)),
                ("finished_at", models.DateTimeField(null=True)),
                ("wake_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Candidate",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("user", "user"), ("group", "group"), ("barred", "barred")], max_length=6
                    ),
                ),
                ("name", cases.models.text.AnyText()),
            ],
        ),
        migrations.CreateModel(
            name="Case",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("kind", models.CharField(max_length=10)),
                ("definition", cases.models.text.AnyText()),
                ("version", models.IntegerField()),
                ("name", cases.models.text.AnyText()),
                ("business_key", cases.models.text.AnyText(null=True)),
                ("starter", cases.models.text.AnyText()),
                ("parent", models.UUIDField(null=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("running", "running"),
                            ("completed", "completed"),
                            ("terminated", "terminated"),
                            ("cancelled", "cancelled"),
                        ],
                        max_length=12,
                    ),
                ),
                ("suspended", models.BooleanField(db_default=False)),
                ("open_incidents", models.IntegerField(db_default=0)),
                ("started_at", models.DateTimeField()),
                ("ended_at", models.DateTimeField(null=True)),
                ("request_key", models.CharField(max_length=64, null=True)),
                ("request_digest", models.CharField(max_length=64, null=True)),
                ("legal_hold", models.BooleanField(db_default=False)),
                ("erased_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Errand",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("case", models.UUIDField(db_index=True, null=True)),
                ("order", models.BinaryField()),
                ("created_at", models.DateTimeField()),
                ("wake_at", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Hold",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("definition", "definition"),
                            ("agent", "agent"),
                            ("connection", "connection"),
                            ("calls", "calls"),
                        ],
                        max_length=10,
                    ),
                ),
                ("key", cases.models.text.AnyText()),
                ("by", cases.models.text.AnyText()),
                ("why", cases.models.text.AnyText()),
                ("since", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Incident",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("number", models.IntegerField()),
                ("element", cases.models.text.AnyText()),
                ("code", cases.models.text.AnyText()),
                ("message", cases.models.text.AnyText()),
                ("raised_at", models.DateTimeField()),
                ("resolved_at", models.DateTimeField(null=True)),
                ("resolved_by", cases.models.text.AnyText(db_default="")),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("wait", models.IntegerField()),
                ("element", cases.models.text.AnyText()),
                ("created_at", models.DateTimeField()),
                ("type", cases.models.text.AnyText()),
                ("state", models.CharField(max_length=8)),
                ("due", models.DateTimeField()),
                ("wake_at", models.DateTimeField(null=True)),
                ("holder", cases.models.text.AnyText(db_default="")),
                ("failures", models.IntegerField(db_default=0)),
                ("losses", models.IntegerField(db_default=0)),
                ("writes", models.BooleanField(db_default=False)),
                ("repeatable", models.BooleanField(db_default=False)),
                ("uncertain", models.BooleanField(db_default=False)),
                ("last_error", cases.models.text.AnyText(db_default="")),
                ("held_by", cases.models.text.AnyText(db_default="")),
            ],
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("name", cases.models.text.AnyText()),
                ("key", cases.models.text.AnyText(null=True)),
                ("variables", models.BinaryField()),
                ("address", models.CharField(max_length=64)),
                ("sender", cases.models.text.AnyText()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("waiting", "waiting"),
                            ("correlated", "correlated"),
                            ("expired", "expired"),
                        ],
                        max_length=10,
                    ),
                ),
                ("case", models.UUIDField(db_index=True, null=True)),
                ("published_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField()),
                ("held", models.BooleanField(default=False)),
                ("wake_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="SentSignal",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("sent_at", models.DateTimeField(db_index=True)),
                ("cases", models.IntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Subscription",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("wait", models.IntegerField()),
                ("element", cases.models.text.AnyText()),
                ("created_at", models.DateTimeField()),
                ("address", models.CharField(db_index=True, max_length=64)),
                ("fallback", models.CharField(db_index=True, max_length=64, null=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Task",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("wait", models.IntegerField()),
                ("element", cases.models.text.AnyText()),
                ("created_at", models.DateTimeField()),
                ("name", cases.models.text.AnyText()),
                ("purpose", models.CharField(max_length=20)),
                (
                    "status",
                    models.CharField(
                        choices=[("open", "open"), ("completed", "completed"), ("withdrawn", "withdrawn")],
                        max_length=10,
                    ),
                ),
                ("assignee", cases.models.text.AnyText(null=True)),
                ("has_candidates", models.BooleanField()),
                ("form", cases.models.text.AnyText(null=True)),
                ("due", models.DateTimeField(null=True)),
                ("priority", models.IntegerField()),
                ("delivered_at", models.DateTimeField(null=True)),
                ("closed_at", models.DateTimeField(null=True)),
                ("completed_by", cases.models.text.AnyText(null=True)),
                ("approved", models.BooleanField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Timer",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("wait", models.IntegerField()),
                ("element", cases.models.text.AnyText()),
                ("created_at", models.DateTimeField()),
                ("due", models.DateTimeField()),
                ("wake_at", models.DateTimeField(db_index=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Usage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("agent", cases.models.text.AnyText()),
                ("element", cases.models.text.AnyText()),
                ("input_tokens", models.BigIntegerField()),
                ("output_tokens", models.BigIntegerField()),
                ("at", models.DateTimeField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="BatchItem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("case", models.UUIDField(db_index=True)),
                ("incident", models.IntegerField(null=True)),
                (
                    "status",
                    models.CharField(
                        choices=[("pending", "pending"), ("done", "done"), ("refused", "refused")],
                        default="pending",
                        max_length=8,
                    ),
                ),
                ("detail", cases.models.text.AnyText(default="")),
                (
                    "batch",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="cases.batch",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Snapshot",
            fields=[
                (
                    "case",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="cases.case",
                    ),
                ),
                ("seq", models.BigIntegerField()),
                ("hash", models.CharField(max_length=64)),
                ("state", models.BinaryField()),
                ("seal", models.CharField(max_length=64)),
            ],
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(fields=["started_at"], name="cases_case_started_1ff2f5_idx"),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(fields=["definition", "started_at"], name="cases_case_definit_1e5c4f_idx"),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(fields=["status", "started_at"], name="cases_case_status_4a8a65_idx"),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(fields=["starter"], name="cases_case_starter_fca0a3_idx"),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("business_key__isnull", False)),
                fields=["business_key"],
                name="case_business_key",
            ),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.UniqueConstraint(
                condition=models.Q(("request_key__isnull", False)), fields=("request_key",), name="case_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="hold",
            constraint=models.UniqueConstraint(fields=("kind", "key"), name="hold_once"),
        ),
        migrations.AddField(
            model_name="incident",
            name="case",
            field=models.ForeignKey(
                db_constraint=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="%(class)ss",
                to="cases.case",
            ),
        ),
        migrations.AddField(
            model_name="job",
            name="case",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="jobs",
                to="cases.case",
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(fields=["status", "wake_at"], name="cases_messa_status_2dff29_idx"),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("status", "waiting")),
                fields=["address", "published_at"],
                name="message_waiting",
            ),
        ),
        migrations.AddField(
            model_name="subscription",
            name="case",
            field=models.ForeignKey(
                db_constraint=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="%(class)ss",
                to="cases.case",
            ),
        ),
        migrations.AddField(
            model_name="task",
            name="case",
            field=models.ForeignKey(
                db_constraint=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="%(class)ss",
                to="cases.case",
            ),
        ),
        migrations.AddField(
            model_name="candidate",
            name="task",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="candidates", to="cases.task"
            ),
        ),
        migrations.AddField(
            model_name="timer",
            name="case",
            field=models.ForeignKey(
                db_constraint=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="%(class)ss",
                to="cases.case",
            ),
        ),
        migrations.AddField(
            model_name="usage",
            name="case",
            field=models.ForeignKey(
                db_constraint=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="%(class)ss",
                to="cases.case",
            ),
        ),
        migrations.AddIndex(
            model_name="batchitem",
            index=models.Index(fields=["batch", "status", "id"], name="cases_batch_batch_i_f15a9a_idx"),
        ),
        migrations.AddIndex(
            model_name="incident",
            index=models.Index(
                condition=models.Q(("resolved_at", None)), fields=["raised_at"], name="incident_open"
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["case", "state", "wait"], name="cases_job_case_id_567744_idx"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("wake_at__isnull", False)), fields=["wake_at"], name="job_wake"
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("state", "offered")), fields=["type", "due"], name="job_offered"
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["status", "created_at"], name="cases_task_status_513c29_idx"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["completed_by", "closed_at"], name="cases_task_complet_9b760d_idx"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["assignee"], name="cases_task_assigne_25f451_idx"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("delivered_at", None)), fields=["created_at"], name="task_undelivered"
            ),
        ),
        migrations.AddIndex(
            model_name="candidate",
            index=models.Index(fields=["name", "kind"], name="cases_candi_name_f62e2d_idx"),
        ),
    ]
