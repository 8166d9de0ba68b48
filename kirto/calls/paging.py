"""Follows the pages of a list, as a connection's `paging` describes them.

The result is the whole list, or as many pages as the task asked for with `more` saying whether others follow.
Anything else is a failure, so a part of a list is never taken for all of it.
"""

from __future__ import annotations

import re
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any
from urllib.parse import quote, unquote_plus, urljoin, urlsplit

from kirto.connectors import doubt, http
from kirto.connectors.calls import Call, CallError, Failed, Outcome, Succeeded
from kirto.connectors.encoding import as_text
from kirto.engine.agent.definitions import Paging
from kirto.engine.expressions import ExpressionError, condition_expression, value_expression
from kirto.engine.values import Value, dumps

MAX_LIST_BYTES = 3_000_000

_NARROW = "Ask for less, or give the task firstPages."
_LINK = re.compile(r'<([^>]*)>((?:"[^"]*"|[^<"])*)')
_RELATIONS = re.compile(r';\s*rel\s*=\s*("[^"]*"|[^\s;,]*)', re.IGNORECASE)


class Pages:
    def __init__(self, call: Call, paging: Paging, url: str) -> None:
        self._call, self._paging = call, paging
        self._place = paging.items.split(".") if paging.items else []
        self._wanted = _wanted(call.inputs.get("firstPages"))
        self._urls = [url]
        self._items: list[Value] = []
        self._size = 0
        self._notes: dict[str, Any] = {}

    @classmethod
    def of(cls, call: Call) -> Pages | None:
        """None unless the call is a GET that its connection's `paging` covers."""
        paging = call.connection.paging if call.connection else None
        method = str(call.inputs.get("method") or "GET").upper()
        if paging is None or call.refusal or call.probing or method != "GET":
            return None
        url = http.url_of(call.endpoint, call.inputs)
        path = urlsplit(url).path.removeprefix(urlsplit(call.endpoint).path.rstrip("/"))
        known: dict[str, Value] = {"path": path, "tool": call.tool}
        try:
            if paging.when and condition_expression(paging.when).over_reply(known, _now()) is not True:
                return None
        except ExpressionError as error:
            raise CallError("INVALID_INPUT", f"The connection's paging.when failed: {error}") from None
        return cls(call, paging, url)

    def take(self, outcome: Outcome) -> Call | Outcome:
        """The call for the next page, or the outcome of them all."""
        spent = self._notes.get("milliseconds", 0) + outcome.notes.get("milliseconds", 0)
        self._notes |= {**outcome.notes, "milliseconds": Decimal(spent)}
        if isinstance(outcome, Failed) and len(self._urls) == 1:
            return outcome
        try:
            if isinstance(outcome, Failed):
                raise self._broken_off(outcome.unmapped or outcome)
            return self._read(outcome.result)
        except CallError as error:
            return replace(doubt.mapped(error.failure, self._call), notes=self._notes)

    def _broken_off(self, failure: Failed) -> CallError:
        """Under a code of its own: a 404 for a cursor that has expired does not say that there is no list."""
        message = f"Page {len(self._urls)} of the list failed with {failure.code}: {failure.message}"
        return CallError("PAGE_FAILED", message, retryable=failure.retryable, retry_after=failure.retry_after)

    def _read(self, reply: dict[str, Value]) -> Call | Outcome:
        count, items = len(self._urls), _at(reply["body"], self._place)
        is_list = isinstance(items, list)
        self._items += items if is_list else []
        following = self._following(reply, items if is_list else [])
        if not is_list and count == 1 and following is None:
            return Succeeded(reply, self._notes)
        # Some servers leave an empty list out of the last page.
        if not is_list and (following or items is not None or not _is_empty_page(reply["body"], self._place)):
            where = f"at '{self._paging.items}'" if self._place else "as its body"
            raise CallError(
                "PAGE_FAILED", f"Page {count} has no list {where}, where paging.items expects it."
            )
        self._size += len(dumps(items))
        if self._size > MAX_LIST_BYTES:
            raise CallError("TOO_MANY_PAGES", f"The list is larger than {MAX_LIST_BYTES:,} bytes. {_NARROW}")
        if following is None or count == self._wanted:
            body = _with(reply["body"], self._place, self._items)
            whole = {**reply, "body": body, "pages": Decimal(count), "more": following is not None}
            return Succeeded(whole, self._notes)
        if following in self._urls:
            raise CallError("PAGE_FAILED", f"Page {count} names an earlier page as the next one.")
        if count >= self._paging.max_pages:
            raise CallError("TOO_MANY_PAGES", f"The list has more than {count} pages (maxPages). {_NARROW}")
        self._urls.append(following)
        return replace(self._call, page=following)

    def _following(self, reply: dict[str, Value], items: list[Value]) -> str | None:
        """The next page's address. The wire refuses one that is outside the endpoint."""
        paging, url = self._paging, self._urls[-1]
        known = {"reply": reply, "items": items, "pages": Decimal(len(self._urls))}
        known["total"] = Decimal(len(self._items))
        try:
            if paging.next:
                found = value_expression(paging.next).over_reply(known, _now())
            else:
                found = _linked(reply["headers"].get("link", ""))
            if found is None or found is False or found == "":
                return None
            if isinstance(found, str) and not paging.parameter:
                return urljoin(url, found)
        except (ExpressionError, ValueError) as error:
            raise CallError("PAGE_FAILED", f"The next page cannot be worked out: {error}") from None
        if not (paging.parameter and isinstance(found, str | Decimal)):
            expected = (
                "text or a number" if paging.parameter else "an address, as there is no paging.parameter"
            )
            raise CallError("PAGE_FAILED", f"paging.next gave {as_text(found)[:80]}; expected {expected}.")
        base, _, query = url.partition("?")
        kept = [one for one in query.split("&") if unquote_plus(one.partition("=")[0]) != paging.parameter]
        cursor = f"{quote(paging.parameter, safe='$')}={quote(as_text(found), safe='')}"
        return f"{base}?{'&'.join([*filter(None, kept), cursor])}"


def _now() -> datetime:
    return datetime.now(UTC)


def _wanted(given: Value) -> int | None:
    if given is None:
        return None
    if not re.fullmatch(r"[1-9][0-9]{0,8}", text := as_text(given).strip()):
        raise CallError("INVALID_INPUT", f"The input 'firstPages' must be 1 or more, but is {text[:80]}.")
    return int(text)


def _linked(header: str) -> str | None:
    """The target of a `Link` header's `next` (RFC 8288). The client's own reading ends a target at a `;`."""
    for target, parameters in _LINK.findall(header):
        if (relations := _RELATIONS.search(parameters)) and "next" in relations[1].strip('"').lower().split():
            return str(target)
    return None


def _at(body: Value, place: list[str]) -> Value:
    for name in place:
        body = body.get(name) if isinstance(body, dict) else None
    return body


def _is_empty_page(body: Value, place: list[str]) -> bool:
    """Whether a body that lacks the list is no more than a page without items. Some errors come as a 200."""
    return body is None or (bool(place) and isinstance(body, dict) and not body.keys() & {"error", "errors"})


def _with(body: Value, place: list[str], items: list[Value]) -> Value:
    if not place:
        return items
    around = body if isinstance(body, dict) else {}
    return {**around, place[0]: _with(around.get(place[0]), place[1:], items)}
