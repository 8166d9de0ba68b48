"""The stand-in's rules for plans. It knows one job, reordering stock, whatever the goal says."""

import json
from typing import Any

from examples.stand_in import LABEL, Conversation, Reply

LOW = "map(select(.in_stock < .reorder_level))"


def answer(talk: Conversation) -> Reply:
    asked, _ = json.JSONDecoder().raw_decode(talk.prompt)
    if "task" not in asked:
        return json.dumps(_plan(revised=asked["plan"] is not None))
    if "jq program" in talk.instruction:
        return json.dumps({"program": LOW})
    if "HTTP request" in talk.instruction:
        name = next((name for name in ("suppliers", "deliveries") if name in asked["task"]), "stock")
        return json.dumps({"method": "GET", "path": f"/{name}"})
    return _note([row for rows in asked.get("inputs", {}).values() if isinstance(rows, list) for row in rows])


def _plan(revised: bool) -> dict[str, Any]:
    """Its one revision is to look at what is on its way."""
    extra: list[tuple[str, str, str, list[str]]]
    extra = [("deliveries", "Fetch the deliveries on their way", "curl_executor", [])] * revised
    steps = [
        ("stock", "Fetch the stock levels", "curl_executor", []),
        ("low", "Pick the items below their reorder level", "jq_processor", ["stock"]),
        ("suppliers", "Fetch the suppliers", "curl_executor", []),
        *extra,
        ("note", "Draft the note to purchasing", "agent", ["low", "suppliers", *["deliveries"] * revised]),
    ]
    fields = ("step_id", "description", "agent_role", "dependencies")
    return {
        "title": "Reorder low stock",
        "objective": f"Tell purchasing what to reorder, and from whom. {LABEL}",
        "steps": [dict(zip(fields, step, strict=True)) for step in steps],
    }


def _note(rows: list[Any]) -> str:
    rows = [row for row in rows if isinstance(row, dict)]
    lead_days = {row["name"]: row["lead_days"] for row in rows if "lead_days" in row}
    coming = {row["sku"] for row in rows if "days_away" in row}
    lines = [
        f"{row['name']} ({row['in_stock']} left) from {row['supplier']}"
        + (f", {lead_days[row['supplier']]} days" if row["supplier"] in lead_days else "")
        for row in rows
        if "reorder_level" in row and row["sku"] not in coming
    ]
    return (
        f"Please reorder: {'; '.join(lines)}. {LABEL}" if lines else f"There is nothing to reorder. {LABEL}"
    )
