"""The changes that no comparison judges. They are named, so that silence means that nothing loosens.

Each kind of model lists the settings that are judged or have no effect. A setting that is added to the
engine later is therefore named without further work.
"""

from collections.abc import Collection, Iterator, Mapping

from msgspec import Struct, structs

from kirto.engine.bpmn.model import Element, Flow
from kirto.engine.expressions import Expression
from modeler.proposals.evidence import Loosening

WORDS = {
    "ad_hoc": "ad-hoc settings",
    "at_risk": "time of being at risk",
    "available": "condition of being available",
    "called": "called model",
    "data": "default values",
    "document": "OpenAPI document",
    "due": "due date",
    "entry": "entry criteria",
    "exit": "exit criteria",
    "host": "activity",
    "interrupting": "interruption",
    "manual": "manual activation rule",
    "oauth2": "OAuth settings",
    "required": "required rule",
    "reviews": "reviewed step",
    "tls": "TLS settings",
    "triggers": "event",
}


def told(value: object) -> object:
    """A value to compare: an expression by its text, and an element of a process by its id."""
    if isinstance(value, Expression):
        return " ".join(value.text.split())
    if isinstance(value, Element | Flow):
        return value.id
    if isinstance(value, tuple | list):
        return [told(each) for each in value]
    if isinstance(value, dict):
        return {name: told(each) for name, each in value.items()}
    if isinstance(value, Struct):
        return {name: told(each) for name, each in structs.asdict(value).items() if name != "line"}
    return value


def differing(
    old: Struct | Mapping[str, object], new: Struct | Mapping[str, object], but: Collection[str] = ()
) -> list[str]:
    was, now = (structs.asdict(each) if isinstance(each, Struct) else each for each in (old, new))
    return [name for name in {**was, **now} if name not in but and told(was.get(name)) != told(now.get(name))]


def other(message: str, element: str | None = None) -> Loosening:
    return Loosening("other", message, False, element)


def changed(settings: list[str], of: str = "", element: str | None = None) -> Iterator[Loosening]:
    if settings:
        words = ", ".join(WORDS.get(name, name.replace("_", " ")) for name in settings)
        yield other(f"There is a change to {f'the {words} of {of}' if of else f'its {words}'}.", element)
