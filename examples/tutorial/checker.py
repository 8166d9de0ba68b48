"""The rules by which the stand-in checks an invoice in the tutorial."""

import json
import re

from examples.stand_in import LABEL, Conversation, Reply

TOOL = "getSupplier"


def check(talk: Conversation) -> Reply:
    named = re.search(r"\bS-\d+", f"{talk.instruction} {talk.prompt}")
    found = talk.result(TOOL)
    if found is None and (tool := talk.offered(TOOL)):
        return [(tool, {"id": named[0] if named else "unknown"})]
    if not isinstance(found, dict) or "body" not in found:
        # Words where the schema wants JSON, which ends the step with AGENT_OUTPUT_INVALID.
        return f"I could not look up this supplier. {LABEL}"
    supplier = found["body"]
    changed = supplier["bankAccountChanged"]
    account = "has just changed its bank account" if changed else "has the bank account it always had"
    return json.dumps(
        {"risk": "high" if changed else "low", "summary": f"{supplier['name']} {account}. {LABEL}"}
    )
