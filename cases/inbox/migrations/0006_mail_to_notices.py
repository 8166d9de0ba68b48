import json
from hashlib import sha256
from typing import Any

from django.db import migrations


def carry_over(apps: Any, editor: Any) -> None:
    """Mail that is still owed becomes a notice."""
    Mail, Notice = apps.get_model("inbox", "Mail"), apps.get_model("notices", "Notice")
    headings = {"opened": "New task", "assigned": "Assigned to you", "overdue": "Overdue"}
    for mail in Mail._default_manager.filter(wake_at__isnull=False, task__status="open").iterator():
        task, occasion = mail.task, mail.occasion.split()[0]
        name = " ".join(task.name.replace("\0", "").split())[:150]
        Notice._default_manager.create(
            workspace=mail.workspace,
            kind=f"task.{occasion}",
            text=f"{headings[occasion]}: {name}",
            body="",
            link=f"/inbox/{task.id}",
            case=task.case_id,
            task=task.id,
            once=sha256(f"{task.id} {mail.occasion}".encode()).hexdigest(),
            audience=json.dumps({"users": [mail.username]}),
            created=mail.wake_at,
        )


class Migration(migrations.Migration):
    dependencies = [
        ("inbox", "0005_notes_without_content"),
        ("notices", "0001_initial"),
    ]

    operations = [
        migrations.RunPython(carry_over),
        migrations.DeleteModel(name="Mail"),
    ]
