from collections.abc import Iterator

from kirto.engine.agent import Connection
from kirto.engine.agent.definitions import RateLimit, length_of
from modeler.proposals.evidence import Loosening
from modeler.proposals.extensions import Change
from modeler.proposals.loosening.settings import added, raised


def loosenings(change: Change) -> Iterator[Loosening]:
    if change.after is None:
        return
    new: Connection = change.after.model
    old: Connection = change.before.model if change.before else Connection(name=new.name, type=new.type)
    if new.endpoint and new.endpoint != old.endpoint:
        was = f" instead of {old.endpoint}" if old.endpoint else ", a new address"
        yield Loosening("address", f"Calls {new.endpoint}{was}.")
    if new.oauth2 and new.oauth2.token_url != (old.oauth2 and old.oauth2.token_url):
        yield Loosening("address", f"Gets its tokens from {new.oauth2.token_url}.")
    if tools := added(old.tool_names, new.tool_names):
        yield Loosening(
            "tool", f"Offers agents the new tool{'s' if len(tools) > 1 else ''} {', '.join(tools)}."
        )
    if secrets := added(old.secret_refs, new.secret_refs):
        yield Loosening("access", f"Now uses the secret {', '.join(secrets)}.")
    if change.before:
        yield from _changed(old, new)


def _changed(old: Connection, new: Connection) -> Iterator[Loosening]:
    if old.permits and not new.permits:
        yield Loosening("approval", "No longer sends a permit with each write.")
    for name in (name for name in old.tool_names if name in new.tool_names):
        if old.spec(name) != new.spec(name):
            yield Loosening("tool", f"The definition of the tool {name} changes.", certain=False)
        if name in new.read_only_tools and name not in old.read_only_tools:
            yield Loosening("tool", f"The tool {name} is now taken to change nothing, so it may be repeated.")
    if new.idempotent and not old.idempotent:
        yield Loosening("rule", "A write that got no answer is now sent again, with nobody asked.")
    elif new.idempotent:
        seconds = (length_of(each.idempotent_for).total_seconds() for each in (old, new))
        yield from raised("the seconds in which a write may be sent again", *seconds)
    was, now = old.rate_limit or RateLimit(), new.rate_limit or RateLimit()
    yield from raised("calls a second", was.per_second, now.per_second)
    yield from raised("calls at once", was.concurrent, now.concurrent)
    others = {
        "headers": "fixed headers",
        "document": "OpenAPI document",
        "lookup": "lookup",
        "settings": "settings",
    }
    for field, what in (others | {"oauth2": "OAuth settings", "type": "type"}).items():
        if getattr(old, field) != getattr(new, field):
            yield Loosening("rule", f"There is a change to its {what}.", certain=False)
