"""People search for an amount or a day as their own locale shows it. A search tries every reading."""

import re

_NO_BREAK = "\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
_BETWEEN_WORDS = re.compile(rf"(?!(?<=\d)[{_NO_BREAK}]\d)\s+")
_GROUP_MARKS = str.maketrans("", "", "'\N{RIGHT SINGLE QUOTATION MARK}" + _NO_BREAK)
# Thousands in threes, or in twos before the last three as in India.
_NUMBER = r"-?(\d+|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d+)?"
_SWAPPED = str.maketrans(",.", ".,")
_DAY = re.compile(r"(\d{1,4})([-./])(\d\d?)\2(\d{1,4})\.?")


def words_in(text: str, most: int = 0) -> list[str]:
    """The space that groups the digits of a copied number parts no words. The last word takes the rest."""
    return [word for word in _BETWEEN_WORDS.split(text.strip(), maxsplit=max(most - 1, 0)) if word]


def readings(word: str) -> set[str]:
    """The word, and each number or day that it may be, as the API spells them."""
    if day := _DAY.fullmatch(word):
        a, _, b, c = day.groups()
        orders = [(a, b, c)] if len(a) == 4 else [(c, b, a), (c, a, b)][: 1 if day[2] == "." else 2]
        if found := {f"{y}-{m:0>2}-{d:0>2}" for y, m, d in orders if len(y) == 4}:
            return found
    plain = word.strip("€$£¥").replace("\N{MINUS SIGN}", "-").translate(_GROUP_MARKS)
    numbers = (each for each in (plain, plain.translate(_SWAPPED)) if re.fullmatch(_NUMBER, each))
    return {plain, *(each.replace(",", "") for each in numbers)}
