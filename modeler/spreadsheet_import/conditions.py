"""A step's condition as FEEL. Its values may be typed as those in a decision's sheet are."""

import re
from collections.abc import Iterator
from itertools import count

from kirto.engine.feel import ExpressionSyntaxError
from kirto.engine.feel.parser import parse
from modeler.decisions.cells import MARKER, Place, read_cell, type_shown
from modeler.decisions.grid import SheetError
from modeler.decisions.typed_values import Unclear

MAX_CONDITION = 2000

_OTHERWISE = re.compile(r"else|otherwise|default|no|false|(all )?other(s| cases)?|(?-i:N)", re.IGNORECASE)
# In lower case, `y` and `rejected` may be variables.
_APPROVED = re.compile(r"yes|true|approved\??|(?-i:Y)", re.IGNORECASE)
_REJECTED = re.compile(r"not approved|(?-i:R)ejected", re.IGNORECASE)
_SPELLINGS = {"≥": ">=", "=>": ">=", "≤": "<=", "=<": "<=", "≠": "!=", "<>": "!=", "==": "="}
_IN_WORDS = {
    "at least": ">=",
    "at most|up to": "<=",
    "over|above|after|more than|greater than": ">",
    "under|below|before|less than|fewer than": "<",
}
_CURLY = str.maketrans("“”„", '"""')
_TEXT = re.compile(r'"(?:[^"\\]|\\.)*+"')
_JOIN = re.compile(r"( and | or )", re.IGNORECASE)
_COMPARISON = re.compile(r"([^<>=!]*?) *([<>!]?=|[<>]) *([^<>=]+)")
_CHAIN = re.compile(r"([^<>=!]+?) *([<>])(=?) *([^<>=!]+?) *(\2=? *[^<>=]+)")
_WORDS = re.compile(r"[^\W\d][\w ]*")
_CODE = re.compile(r"\w+(-\w+)*")
_LITERAL = re.compile(r'"[0-9]+"|-?[0-9][0-9.,]*')
# FEEL would subtract or divide these. One that follows a quote has been read already.
_BARE_DATE = re.compile(r'(?<![\w"])[0-9]{1,4}([-/.])[0-9]{1,2}\1[0-9]{2,4}\b')


def feel_of(condition: str, row: int, decimal_comma: bool) -> str:
    """Empty for the default branch, as for none."""
    if not condition or _OTHERWISE.fullmatch(condition):
        return ""
    if len(condition) > MAX_CONDITION:
        raise SheetError(f"Row {row}: the condition has more than {MAX_CONDITION:,} characters.")
    if _APPROVED.fullmatch(condition):
        return "approved"
    if _REJECTED.fullmatch(condition):
        return "not(approved)"
    try:
        if condition.startswith(MARKER):
            text = condition.removeprefix(MARKER).strip()
        else:
            text = _as_typed(condition.removeprefix("=").strip(), Place(False, "", (), decimal_comma))
        parse(text)
    except (Unclear, ExpressionSyntaxError) as error:
        raise SheetError(f"Row {row}: the condition '{condition[:80]}' cannot be read: {error}.") from None
    return text


def _as_typed(text: str, place: Place) -> str:
    """What stands in quotes is set aside meanwhile, and so stays as it is."""
    text = text if '"' in text else text.translate(_CURLY)
    texts, numbers = _TEXT.findall(text), count()
    text = " ".join(_TEXT.sub(lambda _: f'"{next(numbers)}"', text).split())
    text = text if " then " in text else re.sub(r"(?i)^(if|when) ", "", text)
    for written, meant in _SPELLINGS.items():
        text = text.replace(written, meant)
    for words, operator in _IN_WORDS.items():
        text = re.sub(rf"(?i)\b(?:is )?(?:{words}) (?=[-$€£¥]?[0-9])", f"{operator} ", text)
    text = _BARE_DATE.sub(lambda found: _operand("<", found[0], place), "".join(_parts(text, place)))
    return re.sub(r'"([0-9]+)"', lambda found: texts[int(found[1])], text)


def _parts(text: str, place: Place) -> Iterator[str]:
    """In `amount > 100 and < 500` and `zone = 1 or 2`, the second test has the subject of the first."""
    subject = operator = join = ""
    for index, part in enumerate(_JOIN.split(text)):
        if index % 2:
            yield (join := part.lower())
        elif chain := _CHAIN.fullmatch(part):
            subject, turned = chain[4], {"<": ">", ">": "<"}[chain[2]] + chain[3]
            tests = f"{subject} {turned} {chain[1]} and {subject} {chain[5]}"
            yield "".join(_parts(tests, place))
        elif found := _COMPARISON.fullmatch(part):
            if not (subject := found[1] or subject):
                raise Unclear(f"it does not say what to compare; write it as 'amount {part}'")
            operator, operand = found[2], found[3].rstrip(")")
            yield f"{subject} {operator} {_operand(operator, operand, place)}{found[3][len(operand) :]}"
        elif (operator, join) == ("=", " or ") and _LITERAL.fullmatch(operand := part.rstrip(")")):
            yield f"{subject.lstrip('(')} = {_operand('=', operand, place)}{part[len(operand) :]}"
        elif _WORDS.fullmatch(part) and re.search(r"(?i)\b(is|not|equals) (?!defined)", part):
            raise Unclear('write it with a sign, as in tier = "gold" or not(urgent)')
        else:
            yield part


def _operand(operator: str, text: str, place: Place) -> str:
    if re.search(r'[()\[\]"]| then | else ', text):
        return text
    type = type_shown(text, place)
    if type == "string" and operator in ("=", "!=") and (_WORDS.fullmatch(text) or _CODE.fullmatch(text)):
        raise Unclear(f"'{text}' may be text or a variable; write \"{text}\", or start with {MARKER}")
    return text if type in ("", "string") else read_cell(text, place._replace(type=type))
