"""Flow's own connectors and agents send files through a running Gate."""

import json
from dataclasses import replace

import pytest

from kirto.connectors import Succeeded
from kirto.connectors.performing import perform
from tests.support.documents import text_pdf
from tests.support.one_task import OneTask

INVOICE = text_pdf("Invoice 1041 from ada@example.com")
ATTACHED = {"invoice": ("Reçu.pdf", INVOICE)}


@pytest.mark.parametrize("body", ["=invoice", '={note: "é", scan: invoice}'])
def test_a_permit_covers_a_files_bytes_and_the_trail_has_none_of_them(
    gate, deployment, flow, key, upstream, body
):
    def permit(request, digest):
        claims = {"service": "http/shop", "path": "/scans", "key": request.headers["idempotency-key"]}
        request.headers.update(flow.headers(b"", digest=digest, **claims))
        return "its id"

    shop = {"name": "shop", "type": "http", "endpoint": f"{gate.url}/http/shop", "secretRef": "key"}
    inputs = {"connection": "shop", "method": "POST", "path": "/scans", "body": body}
    call = OneTask("http:request", inputs, shop, attached=ATTACHED).call()
    sent = perform(replace(call, permit=permit), key)
    assert isinstance(sent, Succeeded), sent
    records = deployment.records(sent.notes["trail"])
    assert deployment.decided(sent.notes["trail"])["permit"] and "PDF-" not in json.dumps(records)
    other = perform(replace(call, permit=lambda request, _: permit(request, "0" * 64)), key)
    assert "another body" in other.message
    (seen,) = upstream.seen
    assert INVOICE in seen.body


def test_an_agent_reads_a_pdf_past_a_guardrail_as_text_and_is_told_so_if_it_sends_the_pdf(
    gate, guarded, upstream
):
    def reading(**settings):
        clerk = {"name": "clerk", "provider": "openai", "model": "gpt-x", "baseURL": f"{gate.url}/v1"}
        clerk |= {"secretRef": "key", "maxIterations": 1, **settings}
        inputs = {"agentRef": "clerk", "prompt": "Read it.", "files": "=invoice"}
        return OneTask("agent:run", inputs, clerk, secret=guarded, attached=ATTACHED)

    assert reading().run().result["text"] == "Hello."
    refused = reading(files="native").attempt()
    assert '`"files": "text"`' in refused.message and not refused.retryable
    (seen,) = upstream.seen
    assert b"Invoice 1041 from [EMAIL_" in seen.body
