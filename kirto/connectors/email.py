"""`email:send`: a plain-text message, with its attachments, over SMTP."""

from __future__ import annotations

import asyncio
from email import policy
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from kirto.connectors import smtp
from kirto.connectors.calls import Call, CallError, Connector, Inputs, describe, take
from kirto.connectors.encoding import as_text
from kirto.connectors.files import listed, media_type_of
from kirto.connectors.task_links import with_link
from kirto.engine.agent.definitions import Connection, ToolSpec
from kirto.engine.agent.openapi_schemas import named
from kirto.engine.values import Value
from kirto.engine.values.files import File
from kirto.files.media_types import UNKNOWN

if TYPE_CHECKING:
    from kirto.connectors.wire import Wire

MAX_RECIPIENTS = 50


def addresses(value: Value, name: str) -> list[Address]:
    """A list of addresses, or text with commas between them."""
    found: list[Address] = []
    for item in value if isinstance(value, list) else [value] if value else []:
        text = as_text(item).strip()
        try:
            header = policy.default.header_factory("To", text) if len(text.splitlines()) == 1 else None
        except (AttributeError, IndexError, ValueError):  # how the parser meets some malformed addresses
            header = None
        parsed = header.addresses if header and not header.defects else ()
        if not parsed or not all(one.username and one.domain for one in parsed):
            raise CallError("INVALID_INPUT", f"'{name}' must hold email addresses, but has {text[:200]!r}.")
        found += parsed
    return found


def expand(_connection: Connection, tool: ToolSpec, arguments: Inputs) -> Inputs:
    """Without `to`, the message goes to those of the tool's recipients that are not patterns."""
    to = arguments.get("to") or [one for one in tool.recipients if "*" not in one]
    for address in (*addresses(to, "to"), *addresses(arguments.get("cc"), "cc")):
        # With these in its local part, a relay could pass the message on to another domain.
        routed = any(mark in address.username for mark in "@%!")
        if routed or not any(fnmatchcase(address.addr_spec.lower(), one.lower()) for one in tool.recipients):
            allowed = ", ".join(tool.recipients)
            raise CallError(
                "RECIPIENT_NOT_ALLOWED", f"This tool writes to {allowed}, not to {address.addr_spec}."
            )
    subject = tool.subject or arguments.get("subject")
    inputs = {"to": to, "cc": arguments.get("cc"), "subject": subject, "body": arguments.get("body")}
    if arguments.get("attachments"):
        if "attachments" not in named(tool.input_schema or {}, "properties"):
            raise CallError("INVALID_INPUT", f"The inputSchema of '{tool.name}' has no 'attachments'.")
        inputs["attachments"] = arguments["attachments"]
    return inputs


def _compose(call: Call) -> tuple[EmailMessage, list[str]]:
    assert call.connection is not None
    people = {name: addresses(call.inputs.get(name), name) for name in ("to", "cc", "bcc")}
    recipients = list(dict.fromkeys(address.addr_spec for group in people.values() for address in group))
    if not 0 < len(recipients) <= MAX_RECIPIENTS:
        raise CallError(
            "INVALID_INPUT", f"A message needs 1 to {MAX_RECIPIENTS} recipients, not {len(recipients)}."
        )
    senders = addresses(call.connection.sender, "from")
    message = EmailMessage(policy.SMTP.clone(cte_type="7bit"))
    message["From"] = senders[0]
    for name in ("to", "cc"):
        if people[name]:
            message[name.title()] = people[name]
    message["Subject"] = _one_line(as_text(call.inputs.get("subject") or ""))
    message["Date"] = formatdate(usegmt=True)
    domain = senders[0].domain
    message["Message-ID"] = (
        f"<{call.idempotency_key}@{domain}>" if call.case_id else make_msgid(domain=domain)
    )
    body = take(call.inputs, "body", str, "")
    message.set_content(with_link(body, call.link) if call.link else body)
    return message, recipients


def _one_line(text: str) -> str:
    """The email package decodes encoded words, so one could smuggle a line break into a header."""
    return " ".join(text.split()).replace("=?", "= ?")


def _attach(message: EmailMessage, file: File, content: bytes) -> None:
    kind = media_type_of(file)
    # MIME allows these types no base64, and without it a server may change their bytes.
    main, _, sub = (UNKNOWN if kind.startswith(("message/", "multipart/")) else kind).partition("/")
    message.add_attachment(content, maintype=main, subtype=sub, filename=_one_line(file.name))


def _sender(call: Call) -> str:
    assert call.connection is not None
    return addresses(call.connection.sender, "from")[0].addr_spec


async def run(call: Call, wire: Wire) -> Value:
    wire.sent = False
    if call.link:
        wire.hidden.add(call.link.partition("#")[2])
    message, recipients = _compose(call)
    for file, content in await wire.files.whole(listed(call.inputs.get("attachments"))):
        _attach(message, file, content)
    main = [address.addr_spec for address in addresses(call.inputs.get("to"), "to")]
    abandoned = False

    def send() -> Value:
        with smtp.connected(wire, _sender(call)) as server:
            wire.sent = True
            if abandoned:
                return None
            delivery = smtp.Delivery(server, message, _sender(call))
            delivery.send(recipients, main or recipients)
        accepted = [one for one in recipients if one in delivery.accepted]
        return {
            "messageId": str(message["Message-ID"]),
            "accepted": accepted,
            "refused": list(delivery.refused),
        }

    try:
        return await asyncio.to_thread(send)
    finally:
        # A thread cannot be cancelled: after a time-out it must not go on to send.
        abandoned = True


async def probe(call: Call, wire: Wire) -> Value:
    def greet() -> Value:
        with smtp.connected(wire, _sender(call)):
            return {
                "summary": "The mail server answered" + (" and took the password." if wire.secret else ".")
            }

    return await asyncio.to_thread(greet)


CONNECTOR = Connector(
    task_type="email:send",
    title="Send an email",
    description="Sends a plain-text message through a connection's SMTP server.",
    inputs={
        "properties": {
            "to": describe(None, "To", "An address, several with commas between them, or a list."),
            "cc": describe(None, "Cc"),
            "bcc": describe(None, "Bcc"),
            "subject": describe("string", "Subject"),
            "body": describe("string", "Body", format="multiline"),
            "attachments": describe(None, "Attachments", "A file or a list of files, such as =letter."),
            "link": describe(
                "string",
                "Link to a task",
                "Whoever gets the mail can answer that task once. The link takes the place of a line that"
                " says {link}, or goes at the end.",
                format="task",
            ),
        },
        "required": ["to", "subject"],
    },
    result=("messageId", "accepted", "refused"),
    run=run,
    expand=expand,
    probe=probe,
)
