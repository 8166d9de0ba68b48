"""A step's condition as FEEL. Its values may be typed as those in a decision's sheet are."""

import re

from kirto.engine.feel import ExpressionSyntaxError
from kirto.engine.feel.parser import parse
from modeler.decisions.cells import Place, read_cell, type_shown
from modeler.decisions.grid import SheetError
from modeler.decisions.typed_values import Unclear

_OTHERWISE = ("else", "otherwise", "default", "no", "false")
_SPELLINGS = {"≥": ">=", "≤": "<=", "≠": "!=", "<>": "!=", "==": "=", "“": '"', "”": '"', "„": '"'}
_COMPARISON = re.compile(r"([^<>=!]+?) *([<>!]?=|[<>]) *([^<>=]+)")


def feel_of(condition: str, row: int, decimal_comma: bool) -> str:
    """Empty for the default branch, as for none."""
    if not condition or condition.lower() in _OTHERWISE:
        return ""
    if condition.lower() in ("yes", "true"):
        return "approved"
    text = condition.removeprefix("=").strip()
    text = text if " then " in text else re.sub(r"(?i)^(if|when) ", "", text)
    for written, meant in _SPELLINGS.items():
        text = text.replace(written, meant)
    try:
        if '"' not in text:
            parts = re.split(r"(?i)( and | or )", text)
            text = "".join(
                part.lower() if i % 2 else _compared(part, decimal_comma) for i, part in enumerate(parts)
            )
        parse(text)
    except (Unclear, ExpressionSyntaxError) as error:
        raise SheetError(f"Row {row}: the condition '{condition[:80]}' cannot be read: {error}.") from None
    return text


def _compared(text: str, decimal_comma: bool) -> str:
    if not (found := _COMPARISON.fullmatch(text)) or re.search(r"[()\[\]]", found[3]):
        return text
    place = Place(False, "", (), decimal_comma)
    if (type := type_shown(found[3], place)) in ("", "string"):
        return text
    return f"{found[1]} {found[2]} {read_cell(found[3], place._replace(type=type))}"
