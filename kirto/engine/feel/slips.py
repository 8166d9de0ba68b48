"""Tells a misspelt entry from one that is optional and absent.

`order.coupon = "x"` is false for an order with no coupon. `order.stauts = "paid"` is an error for an order
that has a `status`. What counts as a slip is part of the semantics, so it never changes within one.
"""

from collections.abc import Iterable

_SHORTEST, _LONGEST = 4, 60


def meant_entry(name: str, entries: Iterable[str]) -> str | None:
    """The entry that differs from the name only in capitals and underscores, or by one slip of the hand."""
    if not _SHORTEST <= len(name) <= _LONGEST:
        return None
    typed = _plain(name)
    return next((each for each in entries if len(each) <= _LONGEST and _is_slip(typed, _plain(each))), None)


def _plain(name: str) -> str:
    return name.lower().replace("_", "")


def _is_slip(typed: str, entry: str) -> bool:
    """Two letters swapped, or an inner one left out or doubled. `approver` is no slip for `approved`, nor
    `error` for `errors`."""
    if typed[:1] != entry[:1] or abs(len(typed) - len(entry)) > 1:
        return False
    at = next((at for at, pair in enumerate(zip(typed, entry, strict=False)) if pair[0] != pair[1]), None)
    if at is None:
        return typed == entry
    if not (typed[at] + entry[at]).isalpha():
        return False
    swapped = entry[:at] + entry[at : at + 2][::-1] + entry[at + 2 :]
    return typed in (swapped, entry[:at] + entry[at + 1 :], entry[:at] + entry[at - 1 :])
