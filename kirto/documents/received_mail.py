"""A mail from a mailbox as a value: who wrote what, its files, and what the receiving server found."""

from __future__ import annotations

import re
from base64 import b64encode
from email import message_from_binary_file, policy
from email.message import EmailMessage, MIMEPart
from email.utils import getaddresses
from mimetypes import guess_extension
from typing import IO, Any

from kirto.documents import failures, texts
from kirto.documents.emails import bytes_of, parts_of

MAX_FILES = 100
MAX_CHARACTERS = 1_000_000
METHODS = ("spf", "dkim", "dmarc")
# What mail programs mean by these labels, where Python knows another encoding by them, or none.
_MEANT = {
    "us-ascii": "utf-8",
    "unknown-8bit": "utf-8",
    "iso-8859-1": "cp1252",
    "iso-8859-8-i": "iso-8859-8",
    "gb2312": "gb18030",
    "ks_c_5601-1987": "cp949",
    "windows-874": "cp874",
}


def read(content: IO[bytes], authserv_id: str | None) -> dict[str, Any]:
    """For `in_child`. Each file has its bytes in base64. An `authserv_id` of "" is a server with no name."""
    message = message_from_binary_file(content, policy=policy.default)
    senders = _addresses(message, "From")
    sender = senders[0] if len(senders) == 1 else None
    text, attachments, pictures = _content(message)
    return {
        "from": sender,
        "fromName": _clean(str(message["From"].addresses[0].display_name)) if sender else None,
        "replyTo": next(iter(_addresses(message, "Reply-To")), sender),
        "to": _addresses(message, "To"),
        "cc": _addresses(message, "Cc"),
        "subject": _clean(str(message["Subject"] or "")).strip(),
        "date": sent.isoformat() if (sent := getattr(message["Date"], "datetime", None)) else None,
        "messageId": next(iter(_ids(message, "Message-ID")), None),
        "references": [*_ids(message, "In-Reply-To"), *reversed(_ids(message, "References"))][:100],
        "text": text,
        "attachments": attachments,
        "inlineImages": pictures,
        "automatic": _automatic(message, sender or ""),
        **verdicts(_raw(message, "Authentication-Results"), authserv_id, sender),
    }


def _clean(text: str) -> str:
    """Bytes that a header has raw are UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="replace").replace("\0", "")


def _raw(message: EmailMessage, name: str) -> list[str]:
    """From the top down, and with no encoded word decoded."""
    return [
        " ".join(_clean(text).split()) for each, text in message.raw_items() if each.lower() == name.lower()
    ]


def _addresses(message: EmailMessage, name: str) -> list[str]:
    return [address.lower() for _, address in getaddresses(_raw(message, name)) if "@" in address]


def _ids(message: EmailMessage, name: str) -> list[str]:
    return re.findall(r"<[^<>\s]{1,250}>", " ".join(_raw(message, name)))


def _decoded(part: MIMEPart[Any, Any]) -> str:
    label = part.get_content_charset() or "utf-8"
    return bytes_of(part).decode(_MEANT.get(label, label), "replace")


def _content(message: EmailMessage) -> tuple[str, list[dict[str, str]], list[dict[str, str]]]:
    # Many senders' plain part says only that the message is best seen as HTML.
    body = message.get_body(("html", "plain"))
    pieces = [body] if body else []
    files: list[MIMEPart[Any, Any]] = []
    for part in parts_of(message):
        is_text = part.get_content_type() in ("text/plain", "text/html")
        if part is not body:
            (pieces if is_text and not (part.get_filename() or part.is_attachment()) else files).append(part)
    written = [_decoded(part) for part in pieces]
    if len(files) > MAX_FILES:
        raise failures.too_large(f"A mail may have up to {MAX_FILES} attachments.")
    text = "\n\n".join(
        texts.without_markup(each) if part.get_content_subtype() == "html" else each
        for part, each in zip(pieces, written, strict=True)
    )
    if len(text) > MAX_CHARACTERS:
        raise failures.too_large(f"A mail's text may have up to {MAX_CHARACTERS:,} characters.")
    shown = set(re.findall(r"""cid:([^"'\s>)]+)""", " ".join(written)))
    attachments: list[dict[str, str]] = []
    pictures: list[dict[str, str]] = []
    for part in files:
        type, id = part.get_content_type(), str(part["Content-ID"] or "").strip("<> ")
        name = _clean(part.get_filename() or f"attachment{guess_extension(type) or ''}")
        file = {"name": name, "type": type, "content": b64encode(bytes_of(part)).decode()}
        (pictures if type.startswith("image/") and id in shown else attachments).append(file)
    return _clean(text).replace("\r\n", "\n").strip(), attachments, pictures


def _automatic(message: EmailMessage, sender: str) -> str | None:
    """A program's own mail, such as an invoice, is neither of these, even if it says `auto-generated`."""

    def said(name: str) -> str:
        return next(iter(_raw(message, name)), "").lower()

    is_answer = said("Auto-Submitted").startswith("auto-") and bool(said("In-Reply-To"))
    if message.get_content_type() == "multipart/report" or sender.startswith("mailer-daemon@"):
        return "a bounce or a receipt"
    if is_answer or said("Auto-Submitted").startswith("auto-replied") or said("Precedence") == "auto_reply":
        return "an automatic reply"
    if said("X-Autoreply") or said("X-Autorespond") or said("Return-Path") == "<>":
        return "an automatic reply"
    return None


def verdicts(headers: list[str], authserv_id: str | None, sender: str | None) -> dict[str, str | None]:
    """Anyone can send an Authentication-Results header, so only the receiving server's topmost counts."""
    found: dict[str, str | None] = dict.fromkeys(METHODS)
    if authserv_id is None or sender is None:
        return found
    for header in headers:
        clauses = _without_comments(header).lower().split(";")
        if ("" if "=" in clauses[0] else clauses[0].strip().partition(" ")[0]) != authserv_id.lower():
            continue
        for clause in clauses:
            result = re.match(rf"\s*({'|'.join(METHODS)})(?:/\d+)?\s*=\s*([a-z]+)", clause)
            judged = re.search(r"\sheader\.from=([^\s@]+)(?!\S)", clause)
            if not result or (judged and not sender.endswith((f"@{judged[1]}", f".{judged[1]}"))):
                continue
            # A mail may have several signatures, and one that holds is enough.
            if found[result[1]] is None or result.groups() == ("dkim", "pass"):
                found[result[1]] = result[2]
        break
    return found


def _without_comments(header: str) -> str:
    """Comments and quoted strings repeat the sender's words."""
    kept, depth, quoted = [], 0, False
    for piece in re.findall(r'\\.|[^\\"()]+|.', header):
        if piece == '"' and not depth:
            quoted = not quoted
        elif piece in "()" and not quoted:
            depth = max(0, depth + (1 if piece == "(" else -1))
            kept.append(" ")
        elif not (depth or quoted):
            kept.append(piece)
    return "".join(kept)
