"""A signed-in browser names each write in a header. A write whose name has been seen is not done again.

| The first request             | A repeat gets                                        |
| ----------------------------- | ---------------------------------------------------- |
| succeeded                     | its reply, or a 409 if that reply could not be kept  |
| was refused                   | a new try                                            |
| is under way                  | a 409 with Retry-After                               |
| broke off, or its server died | a 409 which says that it may have taken effect       |
"""

import logging
import re
from collections.abc import Callable
from datetime import timedelta
from hashlib import sha256
from http import HTTPStatus
from typing import Any

from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from cases.clock import now
from kirto.accounts.entering import HEADER as WORKSPACE
from kirto_web.pages import problem
from kirto_web.receipts.models import Receipt

log = logging.getLogger(__name__)

HEADER = "Kirto-Write"
# After this long with no outcome, the server that had the write is taken to have died.
LONGEST = timedelta(minutes=2)
MAX_REPLY_BYTES = 256 * 1024
# These are posted only because their questions are long, or do the same however often they come. Pages send
# many of them unasked.
NEEDS_NO_RECEIPT = re.compile(
    r"/api/v1/(decisions/(try|check|export|import)|expressions/check|connections/openapi|migrations/preview"
    r"|(gate|calendars)/try|models/conversion|models/\d+/play|cases/[^/]+/replay|tasks/[^/]+/seen"
    r"|(session|passkeys)/.*options)"
)


class Receipts(MiddlewareMixin):
    """A view whose reply has a secret that is shown once says `shows_secret = True`."""

    def __call__(self, request: HttpRequest) -> Any:
        # Under ASGI, `process_response` costs a hand-over to a thread and back.
        return super().__call__(request) if HEADER in request.headers else self.get_response(request)

    def process_view(self, request: HttpRequest, view: Callable[..., Any], *_: object) -> HttpResponse | None:
        name = request.headers.get(HEADER)
        if not name or request.method in ("GET", "HEAD") or NEEDS_NO_RECEIPT.fullmatch(request.path):
            return None
        if not request.user.is_authenticated:
            return None
        parts = request.user.pk, request.headers.get(WORKSPACE), request.method, request.get_full_path(), name
        secret = getattr(getattr(view, "cls", None), "shows_secret", False)
        try:
            receipt, new = Receipt.objects.get_or_create(
                id=sha256(ascii(parts).encode()).hexdigest(),
                defaults={"received_at": now(), "reply": None if secret else b""},
            )
        except (DatabaseError, InterfaceError):
            return problem(503, "The database did not answer. Try again in a moment.")
        if not new:
            return _repeated(receipt, secret)
        request.META[HEADER] = receipt.id
        return None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if HEADER in request.META:
            try:
                _keep_outcome(request.META[HEADER], response)
            except (DatabaseError, InterfaceError) as error:
                # The write is over, so its sender still gets the answer. A repeat finds no outcome.
                log.error("The outcome of a write to %s could not be kept: %s", request.path, error)
        return response


def _keep_outcome(id: str, response: HttpResponse) -> None:
    receipt, status = Receipt.objects.filter(id=id), response.status_code
    if HTTPStatus.BAD_REQUEST <= status < HTTPStatus.INTERNAL_SERVER_ERROR:
        receipt.delete()
        return
    response[HEADER] = "done"
    keeps = status < HTTPStatus.BAD_REQUEST and response.get("Content-Type") == "application/json"
    keeps = keeps and len(response.content) <= MAX_REPLY_BYTES
    if not (keeps and receipt.filter(reply__isnull=False).update(status=status, reply=response.content)):
        receipt.update(status=status, reply=None)


def _repeated(receipt: Receipt, secret: bool) -> HttpResponse:
    if receipt.status is None and now() - receipt.received_at < LONGEST:
        response: HttpResponse = problem(409, "Your first try is still under way. Try again in a moment.")
        response["Retry-After"] = "1"
        return response
    if receipt.status is None or receipt.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return problem(
            409, "Your first try broke off, and may have taken effect. Check before you try again."
        )
    if receipt.status == HTTPStatus.NO_CONTENT:
        return HttpResponse(status=receipt.status, headers={HEADER: "done"})
    if receipt.reply is None:
        lost = (
            "What it made is shown only once, so replace that with a new one."
            if secret
            else "Reload to see it."
        )
        return problem(409, f"Your first try worked, though its answer was lost. {lost}")
    return HttpResponse(bytes(receipt.reply), "application/json", receipt.status, headers={HEADER: "done"})
