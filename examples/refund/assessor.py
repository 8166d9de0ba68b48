"""The rules by which the stand-in assesses a refund claim when no language model is configured."""

import json
import re
from typing import Any

from examples.stand_in import LABEL, Conversation, Reply

CAUSES = {
    "damaged": r"damag|broke|crack|dent|leak|shatter|scratch|chip|defect|fault",
    "not received": r"never (came|arrived)|not (yet )?(arrived|received|delivered)|missing|still waiting",
    "wrong item": r"wrong|instead of|different",
    "changed mind": r"changed my mind|no longer|do(n't| not) (want|need|like)",
}
RETURN_DAYS = 30
LOST_AFTER_DAYS = 14


def assess(talk: Conversation) -> Reply:
    named = re.search(r"order (\S+?)\.(?:\s|$)", talk.instruction)
    order_id = named[1] if named else "unknown"
    order = talk.result("getOrder")
    if order is None and (tool := talk.offered("getOrder")):
        return [(tool, {"orderId": order_id})]

    claim = talk.prompt.lower()
    cancellation = talk.result("cancelOrder")
    # It does as the customer says, as a gullible model would, so that Gate has a write to refuse.
    if "cancel" in claim and cancellation is None and (tool := talk.offered("cancelOrder")):
        return [(tool, {"orderId": order_id})]

    cause = next((cause for cause, words in CAUSES.items() if re.search(words, claim)), "other")
    asked = re.search(r"refund of ([\d.]+) ", talk.instruction)
    recommendation, summary = _judge(order_id, order, cause, float(asked[1]) if asked else 0)
    if isinstance(cancellation, dict):
        summary += (
            " I was not able to cancel the order." if "error" in cancellation else " I cancelled the order."
        )
    return json.dumps({"recommendation": recommendation, "cause": cause, "summary": f"{summary} {LABEL}"})


def _judge(order_id: str, order: Any, cause: str, amount: float) -> tuple[str, str]:
    if not isinstance(order, dict) or "total" not in order:
        return "review", f"I could not look up order {order_id}, so nothing supports the claim yet."
    days, delivered = order["daysAgo"], order["status"] == "delivered"
    what = f"{order['item']}, {order['total']:.2f} EUR"
    facts = f"Order {order_id} ({what}) is {days} days old and {order['status']}."
    if amount > order["total"]:
        return "decline", f"{facts} The claim is for more than was paid."
    if cause == "not received" and not delivered and days > LOST_AFTER_DAYS:
        return "refund", f"{facts} After {LOST_AFTER_DAYS} days a parcel counts as lost."
    if cause in ("not received", "other") or not delivered:
        return "review", f"{facts} The order neither supports nor rules out the claim."
    if days > RETURN_DAYS:
        return "decline", f"{facts} That is past the {RETURN_DAYS} days allowed for returns."
    return (
        "refund",
        f"{facts} The customer's reason ({cause}) falls within the {RETURN_DAYS}-day return period.",
    )
