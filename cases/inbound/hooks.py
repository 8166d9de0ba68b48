"""`POST /hooks/NAME`. A signed request is answered with 200 once it is kept, whatever becomes of it."""

import logging
from datetime import timedelta
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt

from cases.clock import now
from cases.inbound import connections, deliveries, requests, signatures
from cases.inbound.dispatch import dispatch
from cases.inbound.models import Delivery
from kirto import workspaces
from kirto.accounts import notices, secrets
from kirto.accounts.workspaces import exists
from kirto.api.problems import Problem, exception_handler
from kirto.connectors.scrubbing import Scrubber
from kirto.connectors.task_links import without_links
from kirto.engine.agent.inbound import Webhook

MAX_BODY_BYTES = 2**20
# Anyone can send a request that is turned away, so its row is written no more often than this.
QUIET = timedelta(seconds=5)
CREDENTIALS = ("authorization", "proxy-authorization", "cookie")

log = logging.getLogger(__name__)


@csrf_exempt
def hook(request: HttpRequest, name: str, workspace: str = workspaces.DEFAULT) -> HttpResponse:
    try:
        if request.method != "POST":
            raise Problem(405, "A webhook takes only POST.")
        with workspaces.within(workspace):
            webhook = connections.named(name) if exists(workspace) else None
            if not isinstance(webhook, Webhook):
                raise Problem(404, "No webhook is published at this address.")
            return JsonResponse(_receive(webhook, request))
    except Problem as problem:
        answer: Any = exception_handler(problem, {})
        headers = {"Allow": "POST"} if problem.status_code == 405 else {}
        type = "application/problem+json"
        return JsonResponse(answer.data, status=problem.status_code, content_type=type, headers=headers)


def _receive(webhook: Webhook, request: HttpRequest) -> dict[str, object]:
    headers = {name.lower(): value for name, value in request.headers.items()}
    body = request.read(MAX_BODY_BYTES + 1)
    scrubber = Scrubber(_verified(webhook, headers, body), None)
    hidden = (*CREDENTIALS, signatures.header_of(webhook.verify))
    headers = scrubber.clean(
        {name: text.replace("\0", "") for name, text in headers.items() if name not in hidden}
    )
    body = scrubber.clean(body.decode(errors="surrogateescape")).encode(errors="surrogateescape")
    # A mail service may post a bounce or a reply that quotes a task's link.
    body = without_links(body)
    mark = deliveries.fingerprint(webhook, *requests.identity(webhook, headers, body))
    summary = " ".join(body[:300].decode(errors="replace").split())
    id, new = deliveries.keep(webhook, mark, headers=headers, body=body, summary=summary)
    if new:
        try:
            dispatch(new)
        except Exception:
            log.exception("The delivery %s is kept, and the sweeper will map it", id)
    return {"id": id, "repeat": new is None}


def _verified(webhook: Webhook, headers: dict[str, str], body: bytes) -> str:
    """The secret. A sender tries again after a 503."""
    if len(body) > MAX_BODY_BYTES:
        raise _turned_away(webhook, 413, f"The body is larger than {MAX_BODY_BYTES:,} bytes.")
    unable = "This webhook cannot check signatures now."
    try:
        secret = secrets.resolve(webhook.secret_ref or "", *webhook.origins).strip()
        signatures.check(webhook.verify, secret, headers, body)
    except secrets.SecretError as error:
        raise _turned_away(webhook, 503, str(error), unable) from None
    except signatures.UnusableSecret as error:
        raise _turned_away(webhook, 503, f"The secret {webhook.secret_ref!r} {error}.", unable) from None
    except signatures.Unverified as error:
        raise _turned_away(webhook, 401, str(error)) from None
    return secret


def _turned_away(webhook: Webhook, status: int, reason: str, told: str = "") -> Problem:
    """Nothing of the request is kept. Each reason has one row an hour, timed by its latest request."""
    at = now()
    delivery, new = Delivery.objects.get_or_create(
        id=deliveries.fingerprint(webhook, "turned away", reason, f"{at:%F %H}"),
        defaults={"connection": webhook.name, "type": webhook.type, "status": "refused", "reason": reason}
        | {"summary": f"Requests that were answered with {status}", "received_at": at, "tried_at": at},
    )
    if later := at - delivery.received_at > QUIET:
        Delivery.objects.filter(id=delivery.id).update(received_at=at)
    if new or later:
        notices.announce(deliveries.TOPIC)
    return Problem(status, told or reason)
