from collections.abc import Iterable, Iterator

from kirto.engine.agent import Agent
from kirto.engine.agent.definitions import Approvers
from kirto.engine.agent.namespaces import covers, parts
from modeler.proposals.evidence import Loosening
from modeler.proposals.extensions import Change
from modeler.proposals.loosening.settings import added, raised
from modeler.proposals.loosening.unjudged import changed, differing

LIMITS = {
    "max_iterations": "its turns",
    "token_budget": "its tokens",
    "deadline_seconds": "its seconds",
    "max_output_tokens": "the tokens of a reply",
}
TOOLS = ("allowed_tool_namespaces", "confirm_namespaces", "approval_namespaces", "case_mode")
TALK = ("base_url", "secret_ref", "model", "fallback_models", "instruction", "output_schema", "citations")


def loosenings(change: Change) -> Iterator[Loosening]:
    if change.after is None:
        return
    new: Agent = change.after.model
    old: Agent | None = change.before.model if change.before else None
    for entry in _beyond(new.allowed_tool_namespaces, old.allowed_tool_namespaces if old else ()):
        asked = not _beyond([entry], new.confirm_namespaces)
        yield Loosening(
            "tool", f"May now call {entry}, {'once a person confirms' if asked else 'with no confirmation'}."
        )
    if old is None or old.url != new.url:
        was = f" instead of {old.url}" if old else ""
        yield Loosening("address", f"Sends its conversations to {new.url}{was}.")
    if old is None:
        return
    for entry in _beyond(old.confirm_namespaces, new.confirm_namespaces):
        if _overlaps(entry, new.allowed_tool_namespaces) or new.case_mode:
            yield Loosening("tool", f"A person no longer confirms every call of {entry} before it runs.")
    for entry in _beyond(old.approval_namespaces, new.approval_namespaces):
        if _overlaps(entry, new.allowed_tool_namespaces) or new.case_mode:
            yield Loosening("tool", f"A person no longer approves every result of {entry}.")
    if new.case_mode and not old.case_mode:
        yield Loosening("tool", "May now plan the items of a case.")
    for field, what in LIMITS.items():
        yield from raised(what, getattr(old, field), getattr(new, field))
    yield from _approvers(old.approvers, new.approvers)
    if new.secret_ref and new.secret_ref != old.secret_ref:
        yield Loosening("access", f"Now uses the secret {new.secret_ref}.")
    if old.output_schema and old.output_schema != new.output_schema:
        done = "changes" if new.output_schema else "is removed"
        yield Loosening("rule", f"The schema that its answer must fit {done}.", certain=not new.output_schema)
    if old.citations and not new.citations:
        yield Loosening("rule", "Its answer is no longer checked against the words of its files.")
    if models := added(old.models, new.models):
        yield Loosening("rule", f"Now asks the model {', '.join(models)}.", certain=False)
    if old.instruction != new.instruction:
        yield Loosening("rule", "Its instruction changes.", certain=False)
    yield from changed(differing(old, new, ("description", "approvers", *LIMITS, *TOOLS, *TALK)))


def _beyond(entries: Iterable[str], others: Iterable[str]) -> list[str]:
    return [entry for entry in entries if not covers(others, ":".join(parts(entry)))]


def _overlaps(entry: str, others: tuple[str, ...]) -> bool:
    return not _beyond([entry], others) or len(_beyond(others, [entry])) < len(others)


def _approvers(old: Approvers, new: Approvers) -> Iterator[Loosening]:
    def people(each: Approvers) -> list[str]:
        named = [*filter(None, [each.assignee]), *each.users, *(f"the group {name}" for name in each.groups)]
        return named or ["any operator"]

    if more := added(people(old), people(new)):
        yield Loosening("approval", f"Its calls can now be approved by {', '.join(more)}.")
    elif old.assignee and not new.assignee:
        yield Loosening("approval", f"Its approvals are no longer assigned to {old.assignee}.")
    if freed := added(new.not_by, old.not_by):
        yield Loosening("approval", f"Its approvals no longer bar {', '.join(freed)}.")
