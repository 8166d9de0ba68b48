"""Reading form-js forms. The engine only pins them; the inbox shows them and checks submissions."""

import json
from decimal import Decimal

from kirto.engine.documents import Definition, Document, Reference, Unreadable


def read(content: bytes) -> Document:
    try:
        schema = json.loads(content, parse_float=Decimal)
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"the form is not JSON: {error}", getattr(error, "lineno", None)) from error
    if not isinstance(schema, dict) or not isinstance(schema.get("components"), list):
        raise Unreadable("expected a form: a JSON object with a 'components' list")
    key = schema.get("id")
    if not isinstance(key, str) or not key:
        raise Unreadable("the form has no 'id', which is the name that tasks refer to it by")
    return Document((Definition(Reference("form", key), str(schema.get("name") or key), schema),))
