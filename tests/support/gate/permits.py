"""Permits as Flow issues them, for tests of Gate alone."""

import time
from hashlib import sha256
from uuid import uuid4

from django.utils.http import urlsafe_base64_encode as encoded

from kirto.engine.approvals.entries import Signature
from kirto.engine.values import normalize
from kirto.ledger.keys import Keyring
from kirto.ledger.permits import Approval, Permit, issue
from kirto.ledger.signed_approvals import challenge_for, digests_of, enrolment_payload
from kirto.ledger.signing import PERMIT
from tests.support.authenticator import Authenticator

CASE = "0b0e7a52-6c1d-4f0a-9d55-3a7c1e9b2f10"


class Flow:
    def __init__(self, data_folder):
        self.keyring = Keyring(data_folder / "keys")

    def headers(self, body, service="http/bank", path="/payments", key=None, digest=None, **claims):
        """Those of a write of these bytes, or of those with this digest."""
        now, key = int(time.time()), key or uuid4().hex
        usual = {"iat": now, "exp": now + 60, "method": "POST", "query": "", "case": CASE}
        permit = Permit(
            **usual | {"workspace": "default", "holder": "default"} | claims,
            jti=uuid4().hex,
            service=service,
            path=path,
            body=digest or sha256(body).hexdigest(),
            idempotency_key=key,
            definition="refund",
            element="pay",
            call="7",
        )
        return {"kirto-permit": issue(permit, self.keyring.signer(PERMIT)), "idempotency-key": key}

    def signature(self, by, **values):
        """That of a newly enrolled passkey over these values."""
        passkey = Authenticator()
        enrolled = (passkey.id, encoded(passkey.public_key), passkey.rp_id)
        said = passkey.sign(challenge_for(CASE, 3, digests_of(normalize(values))))["response"]
        enrolment = self.keyring.signer().sign(enrolment_payload(by, *enrolled))
        parts = (said["clientDataJSON"], said["authenticatorData"], said["signature"])
        return Signature(*enrolled, enrolment, passkey.origin, *parts)


def approved(by="ada", signature=None, **values):
    return (Approval(3, by, normalize(values), signature=signature),)
