from collections.abc import Iterator

from kirto.engine.agent import Connection
from kirto.engine.agent.definitions import RateLimit, length_of
from kirto.engine.agent.inbound import Inbound
from modeler.proposals.evidence import Loosening
from modeler.proposals.extensions import Change
from modeler.proposals.loosening import inbound
from modeler.proposals.loosening.settings import added, raised
from modeler.proposals.loosening.unjudged import changed, differing

TOOLS = ("tools", "read_only_tools", "tool_definitions")
JUDGED = (
    "description",
    "endpoint",
    "secret_ref",
    "permits",
    "idempotent",
    "idempotent_for",
    "rate_limit",
    *TOOLS,
)


def loosenings(change: Change) -> Iterator[Loosening]:
    if change.after is None:
        return
    new: Connection = change.after.model
    if isinstance(new, Inbound):
        yield from inbound.loosenings(change.before.model if change.before else None, new)
        return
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
    for name in dict.fromkeys([*old.tool_names, *(each.name for each in old.tool_definitions)]):
        if (name in new.tool_names or new.spec(name)) and old.spec(name) != new.spec(name):
            yield Loosening("tool", f"The definition of the tool {name} changes.", certain=False)
    for name in added(old.read_only_tools, new.read_only_tools):
        yield Loosening("tool", f"The tool {name} is now taken to change nothing, so it may be repeated.")
    if new.idempotent and not old.idempotent:
        yield Loosening("rule", "A write that got no answer is now sent again, with nobody asked.")
    elif new.idempotent:
        seconds = (length_of(each.idempotent_for).total_seconds() for each in (old, new))
        yield from raised("the seconds in which a write may be sent again", *seconds)
    was, now = old.rate_limit or RateLimit(), new.rate_limit or RateLimit()
    yield from raised("calls a second", was.per_second, now.per_second)
    yield from raised("calls at once", was.concurrent, now.concurrent)
    yield from changed(differing(old, new, JUDGED))
