"""Whether a request's raw bytes were signed with a webhook's secret, and recently."""

import hmac
import re
import time
from base64 import b64encode
from collections.abc import Mapping

from kirto.engine.agent.inbound import Verify

TOLERANCE_SECONDS = 300

_WRONG = "The signature does not match the body and the connection's secret."
_STALE = f"The signature's timestamp is more than {TOLERANCE_SECONDS // 60} minutes from this server's time."


class Unverified(Exception):
    """The message holds nothing of the request."""


class UnusableSecret(Exception):
    pass


def header_of(verify: Verify) -> str:
    named = {"standard-webhooks": "webhook-signature", "stripe": "stripe-signature"}
    return named.get(verify.scheme) or (verify.header or "").lower()


def check(verify: Verify, secret: str, headers: Mapping[str, str], body: bytes) -> None:
    """`headers` have their names in small letters."""
    if not secret:
        raise UnusableSecret("is empty")
    if not (signature := headers.get(header_of(verify), "").strip()):
        raise Unverified(f"The request has no header {header_of(verify)}.")
    if verify.scheme == "standard-webhooks":
        _standard(secret, headers, body)
    elif verify.scheme == "stripe":
        _stripe(secret, signature, body)
    else:
        _plain(secret, re.sub(r"(?i)^sha256=", "", signature), body, verify.encoding == "base64")


def _plain(secret: str, signature: str, body: bytes, in_base64: bool) -> None:
    digest = hmac.digest(secret.encode(), body, "sha256")
    given, right = (signature, b64encode(digest)) if in_base64 else (signature.lower(), digest.hex().encode())
    if not hmac.compare_digest(given.encode(errors="replace"), right):
        raise Unverified(_WRONG)


def _stripe(secret: str, header: str, body: bytes) -> None:
    """The header has a signature for each of the secrets that are valid while one is being replaced."""
    pairs = [each.strip().partition("=")[::2] for each in header.split(",")]
    stamp = dict(pairs).get("t", "")
    right = hmac.digest(secret.encode(), f"{stamp}.".encode(errors="replace") + body, "sha256").hex().encode()
    if not any(hmac.compare_digest(v.encode(errors="replace"), right) for name, v in pairs if name == "v1"):
        raise Unverified(_WRONG)
    if not re.fullmatch(r"[0-9]{1,12}", stamp) or abs(time.time() - int(stamp)) > TOLERANCE_SECONDS:
        raise Unverified(_STALE)


def _standard(secret: str, headers: Mapping[str, str], body: bytes) -> None:
    from standardwebhooks.webhooks import EmptyWebhookSecretError, Webhook, WebhookVerificationError

    try:
        webhook = Webhook(secret)
    except (ValueError, EmptyWebhookSecretError):
        raise UnusableSecret("is not whsec_ followed by base64") from None
    if missing := [name for name in ("webhook-id", "webhook-timestamp") if not headers.get(name)]:
        raise Unverified(f"The request has no header {missing[0]}.")
    try:
        webhook.verify(body, dict(headers), json_parse=False)
    except (WebhookVerificationError, ValueError) as error:
        raise Unverified(_STALE if "timestamp" in str(error) else _WRONG) from None
