import json
from typing import Any

from django.db import migrations


def find_issuers(apps: Any, schema_editor: Any) -> None:
    """The administration record says who issued each token."""
    tokens = apps.get_model("accounts", "ApiToken").everywhere
    links = apps.get_model("ledger", "StoredLink").objects.filter(chain__startswith="administration")
    for body in links.values_list("body", flat=True).iterator():
        try:
            change = json.loads(bytes(body or b""))
        except ValueError:
            continue
        # No user's name has brackets; the command line's has.
        if change.get("kind") == "token.issued" and not change["by"].startswith("("):
            facts = change["facts"]
            if change["by"] != facts["user"]:
                issued = tokens.filter(user__username=facts["user"], hint=facts["hint"], name=facts["name"])
                issued.update(issued_by=change["by"])


class Migration(migrations.Migration):
    dependencies = [("accounts", "0007_sign_off"), ("ledger", "0002_append_only")]

    operations = [migrations.RunPython(find_issuers)]
