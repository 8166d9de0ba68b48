"""What a webhook's expressions read of a request, and what tells a repeat of it."""

from codecs import BOM_UTF8
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from urllib.parse import parse_qs

from cases.inbound import mapping
from cases.inbound.mapping import NotDelivered, Scope
from kirto.engine.agent.inbound import Webhook
from kirto.engine.values import Value, loads

FORM = "application/x-www-form-urlencoded"
MAX_FIELDS = 1000


def scope_of(headers: Mapping[str, str], body: bytes) -> Scope:
    return {"body": _read(headers.get("content-type", "").lower(), body), "headers": dict(headers)}


def _read(type: str, body: bytes) -> Value:
    """curl and others call whatever they post a form."""
    content = body.removeprefix(BOM_UTF8).strip()
    try:
        if not type.startswith(FORM) or content.startswith((b"{", b"[")):
            return loads(content)
        fields = parse_qs(content.decode(), True, errors="strict", max_num_fields=MAX_FIELDS)
    except ValueError as error:
        raise NotDelivered(f"The body is neither JSON nor a URL-encoded form in UTF-8: {error}.") from None
    return {name: values if len(values) > 1 else values[0] for name, values in fields.items()}


def identity(webhook: Webhook, headers: Mapping[str, str], body: bytes) -> tuple[str | None, ...]:
    """What a sender's retry has in common with its first try. The connection's `id` is judged later."""
    if webhook.verify.scheme == "standard-webhooks":
        return "event", headers["webhook-id"]
    told_apart = None
    with suppress(NotDelivered):
        scope = scope_of(headers, body)
        if webhook.verify.scheme == "stripe" and isinstance(event := scope["body"], dict) and event.get("id"):
            return "event", str(event["id"])
        if webhook.id and "headers" in webhook.expression("id").names:
            told_apart = mapping.text(webhook, "id", scope)
    return "bytes", sha256(body).hexdigest(), told_apart
