"""Comparing two values of one setting."""

from collections.abc import Iterable, Iterator

from modeler.proposals.evidence import Loosening


def raised(what: str, old: float | None, new: float | None) -> Iterator[Loosening]:
    """None is no limit."""
    if old is not None and new is None:
        yield Loosening("limit", f"The limit of {old:,.15g} on {what} is removed.")
    elif old is not None and new is not None and new > old:
        yield Loosening("limit", f"The limit on {what} is raised from {old:,.15g} to {new:,.15g}.")


def added(old: Iterable[str], new: Iterable[str]) -> list[str]:
    return sorted(set(new) - set(old))
