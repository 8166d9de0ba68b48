"""The headers in which stateless MCP repeats parts of the body.

A server, or a router in front of it, may act on the header while Gate judged the body, so the two
must agree when they arrive and still agree after a guardrail has rewritten the body.
"""

import re
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

from kirto.gate.bodies import member
from kirto.gate.refusals import Reason, Refusal

PARAMETER = "mcp-param-"
NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
WRAPPED = re.compile(r"=\?base64\?(.*)\?=")
NUMBER = re.compile(r"-?[0-9]{1,40}(\.[0-9]{1,40})?([eE][+-]?[0-9]{1,3})?")


def _mismatch(header: str) -> Refusal:
    return Refusal(Reason.INVALID_REQUEST, f"the header {header[:60]} contradicts the body", rpc_code=-32020)


def _decode(header: str, value: str) -> str:
    wrapped = WRAPPED.fullmatch(value.strip())
    try:
        return b64decode(wrapped[1], validate=True).decode() if wrapped else value.strip()
    except ValueError:
        raise _mismatch(header) from None


def _encode(text: str) -> str:
    plain = text.isascii() and text.isprintable() and text == text.strip() and not WRAPPED.fullmatch(text)
    return text if plain else f"=?base64?{b64encode(text.encode()).decode()}?="


def _scalars(arguments: Any) -> Iterator[tuple[str, Any]]:
    for key, value in arguments.items() if isinstance(arguments, dict) else ():
        yield from _scalars(value) if isinstance(value, dict) else [(_folded(key), value)]


def _folded(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def _mirrors(text: str, value: Any) -> bool:
    if isinstance(value, bool):
        return text == str(value).lower()
    if isinstance(value, int | Decimal):
        return bool(NUMBER.fullmatch(text)) and Decimal(text) == value
    return bool(text == value)


def check(headers: dict[str, str], method: str, params: dict[str, Any]) -> None:
    if headers.get("mcp-method", method).strip() != method:
        raise _mismatch("mcp-method")
    version = member(params, "_meta", "io.modelcontextprotocol/protocolVersion")
    if version is not None and headers.get("mcp-protocol-version", version) != version:
        raise _mismatch("mcp-protocol-version")
    if "mcp-name" in headers:
        name = _decode("mcp-name", headers["mcp-name"])
        # An extension's method says for itself which parameter it mirrors.
        if name not in ([params.get(NAMED_BY[method])] if method in NAMED_BY else list(params.values())):
            raise _mismatch("mcp-name")
    for header, raw in headers.items():
        if header.startswith(PARAMETER):
            # Only the tool's schema says which argument a header mirrors. It must be one of them.
            arguments, text = list(_scalars(params.get("arguments"))), _decode(header, raw)
            namesakes = [pair for pair in arguments if pair[0] == _folded(header.removeprefix(PARAMETER))]
            if not any(_mirrors(text, value) for _, value in namesakes or arguments):
                raise _mismatch(header)


def follow(headers: dict[str, str], rewrite: Callable[[str], str]) -> None:
    """Rewriting is a function of the text, so a header gets the same placeholders as its argument."""
    for header, raw in headers.items():
        if header == "mcp-name" or header.startswith(PARAMETER):
            text = _decode(header, raw)
            if (changed := rewrite(text)) != text:
                headers[header] = _encode(changed)
