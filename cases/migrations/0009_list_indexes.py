from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def index_parts_of_keys(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """The expression is the one that `icontains` compares. SQLite has no such index."""
    if editor.connection.vendor == "postgresql":
        editor.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
        editor.execute(
            "CREATE INDEX case_business_key_parts ON cases_case"
            " USING gin (UPPER(business_key::text) gin_trgm_ops) WHERE business_key IS NOT NULL"
        )


class Migration(migrations.Migration):
    dependencies = [("cases", "0008_business_keys")]

    operations = [
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("assignee", None), ("has_candidates", False), ("status", "open")),
                fields=["created_at"],
                name="task_for_everyone",
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("open_incidents__gt", 0)), fields=["started_at"], name="case_ailing"
            ),
        ),
        migrations.RunPython(index_parts_of_keys),
    ]
