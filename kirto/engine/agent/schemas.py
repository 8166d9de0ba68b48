"""JSON Schema checks of tool arguments and of answers.

The findings go into the record and must replay, so they are worded here and never taken from the
library's messages. References are resolved inside the schema only: nothing is fetched.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any

from kirto.engine import semantics
from kirto.engine.agent.definitions import Schema
from kirto.engine.semantics import Change
from kirto.engine.values import Value, dumps
from kirto.engine.values.files import File

if TYPE_CHECKING:
    from jsonschema import ValidationError

MAX_FINDINGS = 10


def schema_fault(schema: Schema) -> str | None:
    """Why this is not a JSON Schema, or None."""
    from jsonschema import SchemaError

    formats = {"format_checker": _formats()} if semantics.has(Change.UNICODE_PATTERNS) else {}
    try:
        _validator(schema).check_schema(json.loads(dumps(schema)), **formats)
    except SchemaError as error:
        return f"{error.message} at {error.json_path}"
    return None


def violations(value: Value, schema: Schema, files_fit: bool = False) -> list[str]:
    """Where `value` departs from `schema`, in words that a model can act on.

    With `files_fit`, a file passes for any object, since the connector gives it the far end's shape.
    """
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    try:
        errors = _validator(schema)(schema, registry=Registry()).iter_errors(value)
        errors = (error for error in errors if not (files_fit and _is_of_a_files_entries(error, value)))
        return sorted({_word(error) for error in islice(errors, MAX_FINDINGS)})
    except Unresolvable as error:
        return [f"the schema refers to {error.ref}, which it does not contain"]
    except (ArithmeticError, RecursionError, re.error):
        return ["the value cannot be checked against the schema"]


def _is_of_a_files_entries(error: ValidationError, value: Value) -> bool:
    for part in error.absolute_path:
        if File.of(value):
            return True
        value = value[part]
    return bool(File.of(value)) and error.validator in ("required", "additionalProperties")


def _word(error: ValidationError) -> str:
    where = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error.absolute_path)
    rule: Any = error.validator_value
    found: Any = error.instance
    if error.validator == "required" and isinstance(rule, list):
        return f"${where} lacks {', '.join(name for name in rule if name not in found)}"
    if error.validator == "additionalProperties" and isinstance(error.schema, dict):
        return f"${where} may only have {', '.join(error.schema.get('properties', ())) or 'no properties'}"
    if error.validator is None:
        return f"${where} is not allowed"
    return f"${where} must satisfy {error.validator}: {dumps(rule).decode()[:300]}"


def _validator(schema: Schema) -> Any:
    dialect = schema.get("$schema")
    return _dialect(dialect if isinstance(dialect, str) else "")


@cache
def _formats() -> Any:
    from jsonschema import Draft202012Validator, FormatChecker

    formats = FormatChecker(())
    formats.checkers = dict(Draft202012Validator.FORMAT_CHECKER.checkers)
    formats.checks("regex", re.error)(lambda text: not isinstance(text, str) or bool(_compiled(text)))
    return formats


@semantics.cached(64)
def _dialect(uri: str) -> Any:
    from jsonschema import Draft202012Validator, validators

    base = validators.validator_for({"$schema": uri}, default=Draft202012Validator)
    types = base.TYPE_CHECKER.redefine("integer", _is_integer)
    keywords: dict[str, Any] = {"pattern": _pattern}
    if semantics.has(Change.UNICODE_PATTERNS):
        keywords |= {
            name: _by_name(name, base.VALIDATORS[name])
            for name in ("patternProperties", "additionalProperties")
        }
    return validators.extend(base, keywords, type_checker=types)  # type: ignore[no-untyped-call]


def _by_name(keyword: str, check: Any) -> Any:
    """The library matches `patternProperties` with `re`, so it is given the names that match instead."""

    def checked(validator: object, _rule: Any, value: object, schema: Schema) -> Any:
        if isinstance(value, dict) and "patternProperties" in schema:
            rules = schema["patternProperties"].items()
            found = {name: [rule for text, rule in rules if _compiled(text).search(name)] for name in value}
            exact = {rf"\A{re.escape(name)}\Z": {"allOf": each} for name, each in found.items() if each}
            schema = {**schema, "patternProperties": exact}
        return check(validator, schema[keyword], value, schema)

    return checked


def _is_integer(_checker: object, value: object) -> bool:
    return type(value) is int or (isinstance(value, Decimal) and value == value.to_integral_value())


def _pattern(_validator: object, pattern: str, value: object, _schema: Schema) -> Iterator[ValidationError]:
    from jsonschema import ValidationError

    if isinstance(value, str) and not _compiled(pattern).search(value):
        yield ValidationError("pattern")


@semantics.cached(4096)
def _compiled(pattern: str) -> Any:
    """RE2 runs in linear time whatever a model sends; only what it lacks, such as look-around, backtracks."""
    import re2
    import regex

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error:
        if not semantics.has(Change.UNICODE_PATTERNS):
            return re.compile(pattern)
    try:
        return regex.compile(pattern)
    except regex.error as error:
        raise re.error(str(error)) from None
