"""Who set a case's variables, as far as an answer depends on it."""

from collections.abc import Callable, Iterator

from kirto.engine.values import Value

# Gives every setting of a variable so far, last first, as `rejections.settings_in` does for one step.
Past = Callable[[], Iterator[tuple[str, Value, str | None, bool]]]


def last_setters(past: Past, names: set[str]) -> dict[str, str | None]:
    """For each variable, the element of the task whose completion last set it, if a task's did."""
    found: dict[str, str | None] = {}
    for name, _, task, _ in past() if names else ():
        if name in names:
            found.setdefault(name, task)
            if len(found) == len(names):
                break
    return found


def changes_of(past: Past, names: set[str]) -> dict[str, list[bool]]:
    """For each variable, whether each of the texts that it has held came with a verdict. Newest first."""
    found: dict[str, list[bool]] = {name: [] for name in names}
    later: dict[str, Value] = {}
    for name, value, _, with_verdict in past() if names else ():
        if name in names:
            # A form sends back the texts that it showed, so the first to set a text is its author.
            if found[name] and later[name] == value:
                found[name][-1] = with_verdict
            elif value not in (None, ""):
                found[name].append(with_verdict)
            later[name] = value
    return found
