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

from kirto.engine.agent.definitions import Schema
from kirto.engine.values import Value, dumps

if TYPE_CHECKING:
    from jsonschema import ValidationError

MAX_FINDINGS = 10


def schema_fault(schema: Schema) -> str | None:
    """Why this is not a JSON Schema, or None."""
    from jsonschema import SchemaError

    try:
        _validator(schema).check_schema(json.loads(dumps(schema)))
    except SchemaError as error:
        return f"{error.message} at {error.json_path}"
    return None


def violations(value: Value, schema: Schema) -> list[str]:
    """Where `value` departs from `schema`, in words that a model can act on."""
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    try:
        errors = _validator(schema)(schema, registry=Registry()).iter_errors(value)
        return sorted({_word(error) for error in islice(errors, MAX_FINDINGS)})
    except Unresolvable as error:
        return [f"the schema refers to {error.ref}, which it does not contain"]
    except (ArithmeticError, RecursionError, re.error):
        return ["the value cannot be checked against the schema"]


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
def _dialect(uri: str) -> Any:
    from jsonschema import Draft202012Validator, validators

    base = validators.validator_for({"$schema": uri}, default=Draft202012Validator)
    types = base.TYPE_CHECKER.redefine("integer", _is_integer)
    return validators.extend(base, {"pattern": _pattern}, type_checker=types)  # type: ignore[no-untyped-call]


def _is_integer(_checker: object, value: object) -> bool:
    return type(value) is int or (isinstance(value, Decimal) and value == value.to_integral_value())


def _pattern(_validator: object, pattern: str, value: object, _schema: Schema) -> Iterator[ValidationError]:
    from jsonschema import ValidationError

    if isinstance(value, str) and not _compiled(pattern).search(value):
        yield ValidationError("pattern")


@cache
def _compiled(pattern: str) -> Any:
    """RE2 runs in linear time whatever a model sends; only look-around and back-references need `re`."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error:
        return re.compile(pattern)
