"""How the steps that a batch tried again came out. Their calls end after the batch has acted."""

from collections import defaultdict

from cases.errors import UnknownCase
from cases.models import Batch, BatchItem
from cases.stepping.transaction import reading
from kirto.engine import Refused, State
from kirto.engine.codec import UnknownKind
from kirto.engine.entries import open_jobs
from kirto.ledger.links import Broken

# The actions after which a step may fail again.
TRYING_AGAIN = ("retry", "ask-again", "outcome")


def outcome_of(state: State, nodes: list[int], since: int) -> str:
    """`since` is the highest id that the case had drawn before the action."""
    if state.status == "cancelled":
        return ""
    if any(each.id > since and each.node in nodes for each in state.incidents.values()):
        return "failed again"
    held = {each.job for each in state.incidents.values()}
    return (
        "under way"
        if any(job.node in nodes and job.id not in held for job in open_jobs(state))
        else "went on"
    )


def follow(batch: Batch) -> bool:
    """Look again at the items that were under way, and say whether any has come out."""
    ended: dict[str, list[int]] = defaultdict(list)
    for item in batch.items.filter(outcome="under way"):
        try:
            with reading(item.case) as case:
                outcome = outcome_of(case.state, item.nodes or [], item.since)
        except (Refused, UnknownCase, Broken, UnknownKind):
            outcome = ""
        if outcome != "under way":
            ended[outcome].append(item.id)
    for outcome, ids in ended.items():
        for start in range(0, len(ids), 1000):
            BatchItem.objects.filter(id__in=ids[start : start + 1000]).update(outcome=outcome)
    return bool(ended)
