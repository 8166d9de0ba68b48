"""Tests a connection against its server, and compares an MCP server's tools with those that are pinned."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from msgspec import structs

from kirto.calls.authority import ServerAuthority
from kirto.calls.environment import address_now
from kirto.calls.send import Stopped, send_in_turn
from kirto.connectors import Call, Failed, Outcome, Succeeded, probe_of
from kirto.engine.agent import Connection
from kirto.engine.agent.definitions import origin_of
from kirto.engine.values import normalize

TEST_SECONDS = 10
# What follows the status in the message of a failed request.
_BODY = re.compile(r"(?<= answered \d{3}) .*", re.DOTALL)


class Finding(NamedTuple):
    """`ok` says that the server answered with success, and `unchecked` what the test could not tell."""

    ok: bool
    message: str
    unchecked: str = ""
    tools: tuple[dict[str, Any], ...] = ()


def test(connection: Connection, authority: ServerAuthority, path: str) -> Finding:
    """`path` is one to read, for an API whose endpoint itself says little."""
    if connection.type == "webhook":
        return Finding(False, "A webhook calls no server. Publish it, and send it a signed request.")
    takes_path = connection.type in ("http", "openapi")
    outcome = reach(connection, authority)
    if path and takes_path and (not isinstance(outcome, Failed) or outcome.code.startswith("HTTP_")):
        outcome = (_try_paging if connection.paging else _read)(connection, authority, path)
    if isinstance(outcome, Failed):
        return Finding(False, outcome.message)
    summary, tools = outcome.result["summary"], tuple(outcome.result.get("tools", ()))
    if outcome.result.get("unconfirmed"):
        what = "the address and the secret are" if _sends_secret(connection) else "the address is"
        advice = " Give a path that the API answers, and test again." if takes_path else ""
        return Finding(False, summary, f"That does not show whether {what} right.{advice}")
    if _sends_secret(connection) and _is_open_to_all(connection, authority, path if takes_path else ""):
        advice = " Give a path that needs it, and test again." if takes_path else ""
        return Finding(
            True, summary, f"The secret was not checked: the server answers without it.{advice}", tools
        )
    authority.pair_tested()
    return Finding(True, summary, tools=tools)


def _sends_secret(connection: Connection) -> bool:
    """A token server and a mail server say by themselves whether they took it."""
    return (
        bool(connection.secret_ref) and not connection.oauth2 and connection.type not in ("email", "mailbox")
    )


def _is_open_to_all(connection: Connection, authority: ServerAuthority, path: str) -> bool:
    stranger = structs.replace(connection, secret_ref=None, username=None, auth_header=None)
    outcome = _read(stranger, authority, path) if path else reach(stranger, authority)
    return not isinstance(outcome, Failed) and not outcome.result.get("unconfirmed")


def reach(connection: Connection, authority: ServerAuthority, seconds: float = TEST_SECONDS) -> Outcome:
    outcome = _sent(probe_of(connection, seconds), authority, seconds)
    if isinstance(outcome, Failed):
        return outcome
    said = [outcome.result["summary"], *_settings_used(connection)]
    return replace(outcome, result={**outcome.result, "summary": " ".join(said)})


def _get(connection: Connection, authority: ServerAuthority, path: str, **inputs: str) -> Outcome:
    """What the server sends is not shown."""
    brief = probe_of(connection, TEST_SECONDS).connection
    outcome = _sent(Call("http:request", {"path": path, **inputs}, connection=brief), authority, TEST_SECONDS)
    if isinstance(outcome, Failed):
        failure = outcome.unmapped or outcome
        return Failed(failure.code, f"{path} could not be read: {_BODY.sub('.', failure.message)}")
    return outcome


def _read(connection: Connection, authority: ServerAuthority, path: str) -> Outcome:
    outcome = _get(structs.replace(connection, paging=None), authority, path)
    return outcome if isinstance(outcome, Failed) else Succeeded({"summary": f"{path} was read."})


def _try_paging(connection: Connection, authority: ServerAuthority, path: str) -> Outcome:
    outcome = _get(connection, authority, path, firstPages="2")
    if isinstance(outcome, Failed):
        return outcome
    if "pages" not in outcome.result:
        return Failed("PAGE_FAILED", f"{path} is not read in pages: check paging.items and paging.when.")
    if outcome.result["pages"] == 1:
        return Succeeded({"summary": f"{path} has one page, and paging.next finds no other."})
    end = "more follow" if outcome.result["more"] else "that is all of it"
    return Succeeded({"summary": f"Two pages of {path} were read, and {end}."})


def _settings_used(connection: Connection) -> Iterator[str]:
    if connection.endpoint and connection.variables:
        yield f"Here the endpoint is {address_now(connection.endpoint)}."
    if connection.oauth2:
        yield f"{origin_of(address_now(connection.oauth2.token_url))} issued a token."
    if connection.tls and connection.tls.ca_ref:
        yield "The private CA was loaded."
    if connection.tls and connection.tls.certificate_ref:
        yield "The client certificate was offered."
    if connection.rate_limit:
        yield "The test counted towards the rate limit."


def _sent(call: Call, authority: ServerAuthority, patience: float) -> Outcome:
    outcome = send_in_turn(call, authority, patience)
    if isinstance(outcome, Stopped):
        return Failed("CALL_STOPPED", f"Nothing was sent, because {outcome.reason}.")
    return outcome


def differences(connection: Connection, served: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The listed tools that the server describes otherwise than the file does."""
    now = {tool["name"]: tool for tool in served}
    found = []
    for name in connection.tool_names:
        spec = connection.spec(name)
        pinned = spec and normalize(
            {"name": name, "description": spec.description, "inputSchema": spec.input_schema}
            | ({"outputSchema": spec.output_schema} if spec.output_schema else {})
        )
        # A tool that was pinned without its outputSchema has not changed by having one.
        same = {key: value for key, value in now.get(name, {}).items() if key in (pinned or ())}
        if pinned != same:
            change = "removed" if name not in now else "changed" if pinned else "unpinned"
            found.append({"tool": name, "change": change, "pinned": pinned, "served": now.get(name)})
    return found
