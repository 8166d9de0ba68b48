"""Processes and cases: what they open to people with no account. A new model counts too."""

from collections.abc import Iterator
from datetime import timedelta

from kirto.engine import Definition
from kirto.engine.graphs import Part, graph_of_definition
from kirto.engine.work import JobWork
from modeler.proposals.evidence import Loosening
from modeler.proposals.extensions import Change


def loosenings(change: Change) -> Iterator[Loosening]:
    before, after = change.before, change.after
    if after is None:
        return
    if after.settings.public and not (before and before.settings.public):
        message = "Anyone can now start it with no account, and so without being barred as its starter."
        yield Loosening("access", message)
    elif after.settings.public and before and _start_forms(before) != _start_forms(after):
        yield Loosening("access", "People with no account now start it with another form.")
    old = graph_of_definition(before).parts if before else {}
    for id, part in graph_of_definition(after).parts.items():
        if what := _of_part(old.get(id), part):
            yield Loosening("access", what, element=id)


def _start_forms(definition: Definition) -> list[str | None]:
    return [start.form for start in definition.starts if start.trigger == "none"]


def _of_part(old: Part | None, new: Part) -> str | None:
    if isinstance(new.work, JobWork) and new.work.link_to:
        if old is None or getattr(old.work, "link_to", None) != new.work.link_to:
            return f"'{new.name}' now mails a link that answers a task."
        moved = _recipients(old) != _recipients(new)
        return f"'{new.name}' now mails its link to other addresses." if moved else None
    was, now = (getattr(part.work, "link", None) if part else None for part in (old, new))
    if not now:
        return None
    if not was:
        return f"'{new.name}' can now be answered with no account, by a link that lasts {_length(now)}."
    if now > was:
        return f"The link of '{new.name}' now lasts {_length(now)}, and not {_length(was)}."
    other_form = old and getattr(old.work, "form", None) != getattr(new.work, "form", None)
    return f"The link of '{new.name}' now shows another form." if other_form else None


def _recipients(mail: Part) -> dict[str, str]:
    inputs = mail.work.inputs if isinstance(mail.work, JobWork) else ()
    return {each.name: each.expression.text for each in inputs if each.name in ("to", "cc", "bcc")}


def _length(lasts: timedelta) -> str:
    count, unit = (lasts.total_seconds() / 3600, "hour") if lasts.seconds else (lasts.days, "day")
    return f"{count:.4g} {unit}{'s' * (count != 1)}"
