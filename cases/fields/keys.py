"""One text for each value, such that keys in the order of their code points are values in their own order.

The first character says of which sort the value is. Keys are stored, so a change needs a migration.
"""

import unicodedata
from decimal import Decimal

from kirto.engine.fields import MAX_TEXT, Typed

TEXT, BOOLEAN, MOMENT, NUMBER = " ", "b", "d", "n"
# It comes after all that follows a day or a number in a key.
LAST = "~"

_COMPLEMENT = str.maketrans("0123456789", "9876543210")


def key_of(typed: Typed) -> str:
    value = typed.value
    if isinstance(value, bool):
        return f"{BOOLEAN}{value:d}"
    if isinstance(value, Decimal):
        return NUMBER + _number(value)
    if typed.type != "text":
        return MOMENT + value.removesuffix("Z")
    # Capitals never count. Accents count for equality, but not for the order or a search.
    exact, loose = unicodedata.normalize("NFKC", value).casefold()[:MAX_TEXT], loosely(value)
    return TEXT + loose + ("" if exact == loose else f"\x01{exact}")


def loosely(text: str) -> str:
    if not text.isascii():
        parts = unicodedata.normalize("NFKD", text)
        text = "".join(character for character in parts if not unicodedata.combining(character))
    return text.casefold()[:MAX_TEXT]


def _number(number: Decimal) -> str:
    if not number:
        return "1"
    digits = "".join(map(str, number.as_tuple().digits)).rstrip("0")
    size = f"{number.adjusted() + 10_000:05}{digits}"
    return f"2{size}" if number > 0 else f"0{size.translate(_COMPLEMENT)}{LAST}"
