"""A connection's expressions, worked out over what came."""

from decimal import Decimal
from typing import NamedTuple

from cases.clock import now
from kirto.api.fields import MAX_KEY
from kirto.engine.agent.inbound import Inbound
from kirto.engine.expressions import ExpressionError
from kirto.engine.values import Value, dumps, number_text

Scope = dict[str, Value]

# Even a list of digits then stays under the engine's limit on a value.
MAX_CHARACTERS = 2_000_000


class NotDelivered(Exception):
    """The message is the reason that people read."""

    status = "refused"


class Ignored(NotDelivered):
    status = "ignored"


class Mapped(NamedTuple):
    name: str
    key: str | None
    variables: Scope


def _value(connection: Inbound, place: str, scope: Scope) -> Value:
    """A field that the sender left out is null."""
    try:
        return connection.expression(place).over_reply(scope, now())
    except ExpressionError as error:
        raise NotDelivered(f"{_named(connection, place)} failed: {str(error).rstrip('.')}.") from None


def _named(connection: Inbound, place: str) -> str:
    return f"'{place}' ({connection.texts[place][:200]})"


def _unusable(connection: Inbound, place: str, value: Value, wanted: str) -> NotDelivered:
    found = dumps(value).decode()[:80]
    return NotDelivered(f"{_named(connection, place)} must give {wanted}, but gave {found}.")


def text(connection: Inbound, place: str, scope: Scope) -> str | None:
    """None if the connection has no such expression. A null key would reach any case, so it is refused."""
    if place not in connection.texts:
        return None
    value = _value(connection, place, scope)
    found = number_text(value) if isinstance(value, Decimal) else value
    if not (isinstance(found, str) and found.strip() and len(found) <= MAX_KEY):
        raise _unusable(connection, place, value, f"a number or a text of 1 to {MAX_KEY} characters")
    return found


def check_filter(connection: Inbound, scope: Scope) -> None:
    value = _value(connection, "when", scope) if connection.when else True
    if value is None or value is False:
        raise Ignored(f"{_named(connection, 'when')} does not hold.")
    if value is not True:
        raise _unusable(connection, "when", value, "true or false")


def mapped(connection: Inbound, scope: Scope, as_reply: bool = False) -> Mapped:
    """Without `variables`, what came is one variable, so that a sender cannot choose which to set."""
    prefix = "reply." * as_reply
    variables: Value = {name: value for name, value in scope.items() if name != "headers"}
    if (place := f"{prefix}variables") in connection.texts:
        variables = _value(connection, place, scope)
        if not isinstance(variables, dict):
            raise _unusable(connection, place, variables, "a context")
    if len(dumps(variables).decode()) > MAX_CHARACTERS:
        raise NotDelivered(f"The variables would have more than {MAX_CHARACTERS:,} characters as JSON.")
    key = None if as_reply else text(connection, "key", scope)
    return Mapped(text(connection, f"{prefix}message", scope) or "", key, variables)
