"""The rules by which the stand-in investigates a claim when no language model is configured."""

import json
import re
from typing import Any

from examples.stand_in import LABEL, Conversation, Reply

# What it proposes for an inspection, in order, as each is rejected.
VISITS = ("on site", "video")


def investigate(talk: Conversation) -> Reply:
    named = re.search(r"on policy (\S+?)\.(?:\s|$)", talk.instruction)
    number = named[1] if named else "unknown"
    for lookup in ("getPolicy", "getClaimHistory"):
        if talk.result(lookup) is None and (tool := talk.offered(lookup)):
            return [(tool, {})]

    proposals = sum(name.endswith("bookInspection") for name, _ in talk.results)
    if proposals < len(VISITS) and (tool := talk.offered("bookInspection")):
        reason = "The amount is too large to pay on the description alone."
        return [(tool, {"policyNumber": number, "visit": VISITS[proposals], "reason": reason})]

    earlier = _fields(talk.result("getClaimHistory")).get("claims", [])
    if len(earlier) > 1 and talk.result("askHandler") is None and (tool := talk.offered("askHandler")):
        question = (
            f"Policy {number} has {len(earlier)} earlier claims. Do you know of a reason to doubt this one?"
        )
        return [(tool, {"question": question})]

    recommendation, summary = _judge(number, talk, len(earlier))
    return json.dumps({"recommendation": recommendation, "summary": f"{summary} {LABEL}"})


def _judge(number: str, talk: Conversation, earlier: int) -> tuple[str, str]:
    policy, inspection = _fields(talk.result("getPolicy")), _fields(talk.result("bookInspection"))
    if "cover" not in policy:
        return "review", f"I could not look up policy {number}, so nothing supports the claim yet."
    if not policy["active"]:
        return "decline", f"Policy {number} is no longer in force."
    facts = f"Policy {number} ({policy['cover']}) is in force and has {earlier or 'no'} earlier claims."
    if "booking" in inspection:
        return "review", f"{facts} Inspection {inspection['booking']} ({inspection['visit']}) is booked."
    if inspection:
        return "review", f"{facts} No inspection was booked, so the amount is unconfirmed."
    if answer := _fields(talk.result("askHandler")).get("answer"):
        return "review", f"{facts} The claims handler says: {answer}"
    return "pay", f"{facts} The amount is small enough to pay without an inspection."


def _fields(result: Any) -> dict[str, Any]:
    return result if isinstance(result, dict) else {}
