"""The connections that bring messages in, `webhook` and `mailbox`, and what is wrong with their files.

A server applies them outside the engine. A case sees only the message, so none pins them.
"""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Annotated, Literal

from msgspec import Meta, Struct, field, structs

from kirto.engine.agent.definitions import Connection, Length, Text, length_of
from kirto.engine.expressions import Expression, ExpressionSyntaxError, condition_expression, value_expression

Findings = Iterator[tuple[str, str]]

MAX_TTL = timedelta(days=366)
# The `authservId` of a server that does not name itself in its Authentication-Results, as Microsoft's do not.
UNNAMED = "unnamed"


class Verify(Struct, frozen=True, kw_only=True, rename="camel", forbid_unknown_fields=True):
    scheme: Literal["hmac-sha256", "standard-webhooks", "stripe"]
    header: Annotated[str, Meta(pattern=r"^[A-Za-z0-9-]+\Z")] | None = None
    encoding: Literal["hex", "base64"] | None = None


class Reply(Struct, frozen=True, kw_only=True, rename="camel", forbid_unknown_fields=True):
    """What becomes of an answer to a mail that a case sent."""

    message: Text
    variables: Text = "={reply: mail}"


class Inbound(Connection, frozen=True, kw_only=True, rename="camel"):
    """All but `ttl` are expressions over what came."""

    when: Text | None = None
    message: Text
    key: Text | None = None
    id: Text | None = None
    mapping: Text | None = field(default=None, name="variables")
    ttl: Length = "PT1H"

    @property
    def texts(self) -> dict[str, str]:
        """Its expressions, by their place in the file."""
        given = {"when": self.when, "message": self.message, "key": self.key, "id": self.id}
        return {place: text for place, text in (given | {"variables": self.mapping}).items() if text}

    def expression(self, place: str) -> Expression:
        return (condition_expression if place == "when" else value_expression)(self.texts[place])


class Webhook(Inbound, frozen=True, kw_only=True, rename="camel"):
    verify: Verify

    @property
    def origins(self) -> list[str]:
        """Its secret is sent nowhere, but anyone could test guesses at it here. So it is paired too."""
        return [f"webhook://{self.name}"]


class Mailbox(Inbound, frozen=True, kw_only=True, rename="camel"):
    folder: Annotated[str, Meta(pattern=r"^[^\x00-\x1f]+\Z", max_length=255)] = "INBOX"
    every_seconds: Annotated[float, Meta(ge=1, le=3600)] = 60
    since: Annotated[str, Meta(max_length=10)] | None = None
    authserv_id: Text | None = None
    reply: Reply | None = None
    daily_per_sender: Annotated[int, Meta(ge=1, le=1_000_000)] = 50

    @property
    def texts(self) -> dict[str, str]:
        reply = self.reply and {"reply.message": self.reply.message, "reply.variables": self.reply.variables}
        return super().texts | (reply or {})


TYPES: dict[str, type[Inbound]] = {"webhook": Webhook, "mailbox": Mailbox}
# The names that the expressions of each type can read.
READS = {"webhook": ("body", "headers"), "mailbox": ("mail",)}
# Of the fields that all connections have, those that mean something for each type.
_USED = {
    "webhook": ("name", "description", "type", "secret_ref"),
    "mailbox": (
        *("name", "description", "type", "secret_ref"),
        *("endpoint", "username", "oauth2", "tls", "timeout_seconds"),
    ),
}


def faults(connection: Inbound) -> Findings:
    """The field that each finding is about, and the finding."""
    type, blank = connection.type, Connection(name="", type="")
    for each in structs.fields(Connection):
        if each.name not in _USED[type] and getattr(connection, each.name) != getattr(blank, each.name):
            yield each.encode_name, f"'{each.encode_name}' has no use in a {type}; remove it"
    if not connection.secret_ref:
        yield "secretRef", f"'secretRef' is required in a connection of type {type}"
    try:
        if not timedelta() <= length_of(connection.ttl) <= MAX_TTL:
            yield "ttl", f"ttl must be between 0 and {MAX_TTL.days} days"
    except ValueError as error:
        yield "ttl", f"ttl: {error}"
    yield from _expression_faults(connection)
    if isinstance(connection, Webhook):
        yield from (("verify", message) for message in _verify_faults(connection.verify))
    if isinstance(connection, Mailbox):
        yield from _mailbox_faults(connection)


def _expression_faults(connection: Inbound) -> Findings:
    known = READS[connection.type]
    for place, text in connection.texts.items():
        field = place.partition(".")[0]
        try:
            expression = connection.expression(place)
        except ExpressionSyntaxError as error:
            yield field, f"{place}: {error}"
            continue
        if place.endswith("variables") and not text.lstrip().startswith("="):
            yield field, f"{place} must be FEEL that gives a context, such as ={{order: {known[0]}}}"
        elif place == "id" and not expression.names:
            yield field, f"id must be an expression that reads {known[0]}, or all would be repeats of one"
        elif expression.literal and re.match(rf"({'|'.join(known)})[.\[]", text):
            yield field, f"{place} would be the very text '{text}'; write ={text} for its value"


def _verify_faults(verify: Verify) -> Iterator[str]:
    if verify.scheme == "hmac-sha256" and not verify.header:
        yield "verify.header must name the header that has the signature, such as X-Signature"
    if verify.scheme != "hmac-sha256" and (verify.header or verify.encoding):
        yield f"the scheme {verify.scheme} has its own header and encoding; remove them from verify"


def _mailbox_faults(mailbox: Mailbox) -> Findings:
    if not mailbox.endpoint:
        yield "endpoint", "'endpoint' is required in a connection of type mailbox"
    if not (mailbox.username and mailbox.username.isprintable()):
        yield "username", "'username' must be the name that the mailbox signs in with"
    try:
        date.fromisoformat(mailbox.since or "2000-01-01")
    except ValueError:
        yield "since", f"since: expected a date such as 2026-01-31; found '{mailbox.since}'"
