"""Checks one value against one form-js field: its type, its options and its validation rules."""

import re
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import regex

from kirto.engine.values import Value, number_text, plain
from kirto.engine.values.files import File
from kirto.files import media_types

Field = dict[str, Any]
# Gives a setting's value, which may be a FEEL expression.
Settle = Callable[[object], Value]

PATTERN_SECONDS = 0.2
# Both are as loose as in form-js: words may stand before a number, and an address is HTML's.
PHONE = re.compile(r"(\+|00)[1-9][0-9]{5,26}\Z")
_LABEL = r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?"
EMAIL = re.compile(rf"[\w.!#$%&'*+/=?^`{{|}}~-]+@{_LABEL}(?:\.{_LABEL})*", re.ASCII | re.IGNORECASE)
COMPUTED_RULES = ("min", "max", "minLength", "maxLength")
_PATTERN_PART = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|\$", re.DOTALL)
# JavaScript's `\d` and `\w` are ASCII, but its `\s` is not, and its `$` is the very end.
_AS_IN_JAVASCRIPT = {"$": r"\Z", "[^]": r"[\s\S]"}
_SPACES = "\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
CLOCK = re.compile(r"([01]\d|2[0-3]):[0-5]\d(:[0-5]\d)?(Z|[+-]\d\d:\d\d)?")


class Invalid(Exception):
    pass


def is_empty(value: Value) -> bool:
    return value is None or value == "" or value == []


def check(field: Field, value: Value, settle: Settle) -> None:
    declared = field.get("validate")
    rules = dict(declared) if isinstance(declared, dict) else {}
    rules |= {name: settle(rules[name]) for name in COMPUTED_RULES if name in rules}
    unticked = field["type"] == "checkbox" and value is False
    if rules.get("required") and (is_empty(value) or unticked):
        raise Invalid("This field is required.")
    if not (value is None or value == ""):
        CHECKS[field["type"]](field, value, rules, settle)


def as_loaded(field: Field, value: Value) -> Value:
    """What form-js makes of a variable's value, in plain form, when it puts it into the field."""
    kind = field["type"]
    if kind in ("textfield", "textarea"):
        if isinstance(value, bool | Decimal):
            return str(value).lower() if isinstance(value, bool) else number_text(value)
        text = value if isinstance(value, str) else ""
        return re.sub(r"[\r\n\t]", " ", text) if kind == "textfield" else text
    if kind == "number":
        number = _number_in(value)
        if number is None or not field.get("serializeToString"):
            return number
        return value if isinstance(value, str) else str(number)
    if kind == "checkbox":
        return value is True
    listed = _options(field["values"]) if "values" in field and not field.get("valuesKey") else None
    if kind in ("checklist", "taglist"):
        return [each for each in value if listed is None or each in listed] if isinstance(value, list) else []
    return value if listed is None or value in listed else None


def _options(offered: Value) -> list[Value]:
    return [
        plain(option.get("value") if isinstance(option, dict) else option)
        for option in (offered if isinstance(offered, list) else [])
    ]


def _for_python(part: re.Match[str]) -> str:
    if part[0] in (r"\s", r"\S"):
        return f"[{'^' * (part[0][1] == 'S')}\\s{_SPACES}]"
    return _AS_IN_JAVASCRIPT.get(part[0]) or re.sub(r"(?<!\\)\\s", rf"\\s{_SPACES}", part[0])


def _number_in(value: object) -> Decimal | None:
    if isinstance(value, bool) or not isinstance(value, Decimal | int | str):
        return None
    try:
        number = Decimal(value)
    except ArithmeticError:
        return None
    return number if number.is_finite() else None


def _text(field: Field, value: Value, rules: Field, settle: Settle) -> None:
    if not isinstance(value, str):
        raise Invalid("Expected text.")
    length = len(value.strip().encode("utf-16-le")) // 2  # as a browser counts
    if (least := _number_in(rules.get("minLength"))) is not None and length < least:
        raise Invalid(f"Expected at least {least} characters.")
    if (most := _number_in(rules.get("maxLength"))) is not None and length > most:
        raise Invalid(f"Expected at most {most} characters.")
    if rules.get("validationType") == "phone" and not PHONE.search(value):
        raise Invalid("Expected an international phone number, such as +4930123456.")
    if rules.get("validationType") == "email" and not EMAIL.fullmatch(value):
        raise Invalid("Expected an email address.")
    if pattern := rules.get("pattern"):
        try:
            translated = _PATTERN_PART.sub(_for_python, str(pattern))
            matches = regex.search(translated, value, regex.ASCII, timeout=PATTERN_SECONDS)
        except (regex.error, TimeoutError) as error:
            raise Invalid(f"The form's pattern {pattern} could not be applied: {error}.") from None
        if not matches:
            raise Invalid(str(rules.get("patternErrorMessage") or f"Expected text that matches {pattern}."))


def _number(field: Field, value: Value, rules: Field, settle: Settle) -> None:
    number = _number_in(value)
    if number is None or (isinstance(value, str) and not field.get("serializeToString")):
        raise Invalid("Expected a number.")
    if (least := _number_in(rules.get("min"))) is not None and number < least:
        raise Invalid(f"Expected at least {least}.")
    if (most := _number_in(rules.get("max"))) is not None and number > most:
        raise Invalid(f"Expected at most {most}.")
    digits, step = _number_in(field.get("decimalDigits")), _number_in(field.get("increment"))
    try:
        if digits is not None and (scaled := number.scaleb(digits)) != scaled.to_integral_value():
            raise Invalid(
                f"Expected at most {digits} decimal places." if digits else "Expected a whole number."
            )
        if step and number % step:
            raise Invalid(f"Expected a multiple of {step}.")
    except ArithmeticError:
        raise Invalid("The number is too large.") from None


def _checkbox(field: Field, value: Value, rules: Field, settle: Settle) -> None:
    if not isinstance(value, bool):
        raise Invalid("Expected true or false.")


def _choice(field: Field, value: Value, rules: Field, settle: Settle) -> None:
    source = field.get("values") or field.get("valuesExpression")
    offered = settle(f"={field['valuesKey']}" if field.get("valuesKey") else source)
    options = _options(offered)
    several = field["type"] in ("checklist", "taglist")
    if several and not isinstance(value, list):
        raise Invalid("Expected a list of options.")
    for chosen in value if several else [value]:
        # In Python, True equals 1.
        if not any(chosen == one and isinstance(chosen, bool) == isinstance(one, bool) for one in options):
            raise Invalid(f"Expected one of {', '.join(str(option) for option in options[:10])}.")


def _moment(field: Field, value: Value, rules: Field, settle: Settle) -> None:
    subtype = field.get("subtype", "date")
    try:
        if subtype == "date":
            date.fromisoformat(value)
        elif subtype == "datetime":
            datetime.fromisoformat(value)
        elif not CLOCK.fullmatch(value):
            raise ValueError
    except (TypeError, ValueError):
        example = {"date": "2030-01-31", "datetime": "2030-01-31T14:30"}.get(subtype, "14:30")
        raise Invalid(f"Expected a value such as {example}.") from None
    # The person's day may be a day behind the server's.
    past = subtype != "time" and field.get("disallowPassedDates")
    if past and value[:10] < str(plain(settle('=today() - duration("P1D")'))):
        raise Invalid("The date has passed.")


def _files(field: Field, value: Value, rules: Field, settle: Settle) -> None:
    several = settle(field.get("multiple")) is True
    if several != isinstance(value, list):
        raise Invalid("Expected a list of files." if several else "Expected one file, and not a list.")
    accept = settle(field.get("accept"))
    for file in map(File.of, value if several else [value]):
        if file is None:
            raise Invalid("Expected a file, as its upload gave it.")
        if isinstance(accept, str) and (why := media_types.refusal(file, accept)):
            raise Invalid(why)


CHECKS: dict[str, Callable[[Field, Value, Field, Settle], None]] = {
    "textfield": _text,
    "textarea": _text,
    "number": _number,
    "checkbox": _checkbox,
    "radio": _choice,
    "select": _choice,
    "checklist": _choice,
    "taglist": _choice,
    "datetime": _moment,
    "filepicker": _files,
}
