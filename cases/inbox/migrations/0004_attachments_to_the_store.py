from hashlib import sha256
from io import BytesIO
from typing import Any

from django.db import migrations

from kirto.files.custody import store


def move(apps: Any, schema_editor: Any) -> None:
    notes = apps.get_model("inbox", "Note")._base_manager.filter(content__isnull=False)
    blobs, custodies = (apps.get_model("files", name)._base_manager for name in ("Blob", "Custody"))
    for id in list(notes.values_list("pk", flat=True)):
        note = notes.select_related("task").get(pk=id)
        content = bytes(note.content)
        _, first = blobs.get_or_create(sha256=note.sha256, defaults={"size": note.size})
        # A damaged copy is kept for whoever looks into it, but never in place of a sound one.
        if first or sha256(content).hexdigest() == note.sha256:
            store().put(note.sha256, BytesIO(content))
        custodies.create(
            workspace=note.workspace,
            blob_id=note.sha256,
            case=note.task.case_id,
            uploader=note.by,
            name=note.text,
        )
    # PostgreSQL would keep a dropped column's data in its rows.
    notes.update(content=None)


class Migration(migrations.Migration):
    dependencies = [("inbox", "0003_workspaces"), ("files", "0001_initial")]

    operations = [migrations.RunPython(move)]
