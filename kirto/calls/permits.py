"""Giving a case's call the means to sign a permit for each request that it sends.

Only a leased job gets them, so a trial, a back-test or a connection test never has a permit.
"""

import re
import time
from collections.abc import Iterable
from dataclasses import replace
from secrets import token_urlsafe
from typing import TYPE_CHECKING

from msgspec import structs

from kirto import workspaces
from kirto.connectors.calls import Call, CallError
from kirto.engine.approvals.entries import ApprovalGiven
from kirto.ledger import permits
from kirto.ledger.signing import PERMIT
from kirto.ledger.store.chains import keyring

if TYPE_CHECKING:
    import httpx2

_DOOR = re.compile(r"/((?:http|mcp|a2a)/[^/]+)(.*)")


def permitted(call: Call, definition: str, approvals: Iterable[ApprovalGiven]) -> Call:
    signer, workspace = keyring().signer(PERMIT), workspaces.current()
    blank = permits.Permit(
        jti="",
        iat=0,
        exp=0,
        service="",
        method="",
        path="",
        query="",
        body="",
        idempotency_key="",
        workspace=workspace,
        holder=call.owner or workspace,
        definition=definition,
        case=call.case_id,
        element=call.element,
        call=call.job_id,
        approvals=tuple(map(permits.carried, approvals)),
    )

    def sign(request: "httpx2.Request", body: str) -> str:
        path, _, query = request.url.raw_path.decode().partition("?")
        door, now = _DOOR.search(path), int(time.time())
        permit = structs.replace(
            blank,
            jti=token_urlsafe(16),
            iat=now,
            exp=now + permits.LIFETIME_SECONDS,
            service=door[1] if door else call.origin or "",
            method=request.method,
            path=door[2] if door else path,
            query=query,
            body=body,
            idempotency_key=request.headers.get("Idempotency-Key", ""),
        )
        token = permits.issue(permit, signer)
        if len(token.split(".")[1]) > permits.MAX_BYTES:
            message = f"The approvals do not fit in a permit of {permits.MAX_BYTES:,} bytes."
            raise CallError("PERMIT_TOO_LARGE", message)
        request.headers[permits.HEADER] = token
        return permit.jti

    return replace(call, permit=sign)
