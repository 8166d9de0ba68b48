"""What guardrails do with files, at every door."""

from base64 import b64decode, b64encode
from copy import deepcopy

import pytest

from kirto.gate.config.policy import compile_policy
from kirto.gate.guardrails.screen import Screen
from kirto.gate.refusals import Refusal
from tests.support.files import PDF, PNG, multipart
from tests.support.gate.upstreams import Reply

# In base64 it spells a card number between two plus signs.
SCAN = b64encode(PNG.ljust(57, b"\0")).decode() + "AA+4111111111111111+"
SHAPES = {
    "chat image": {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{SCAN}"}},
    "responses file": {"type": "input_file", "filename": "a.png", "file_data": SCAN},
    "anthropic": {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": SCAN}},
    "generated image": {"data": [{"b64_json": SCAN}]},
    "mcp resource": {"type": "resource", "resource": {"uri": "file:///a", "blob": SCAN}},
    "mcp argument": {"arguments": {"content": SCAN}},
    "mcp data url": {"arguments": {"content": f"data:image/png;base64,{SCAN}"}},
    "a2a": {"parts": [{"raw": SCAN, "mediaType": "image/png"}]},
    "a2a 0.3": {"parts": [{"kind": "file", "file": {"bytes": SCAN}}]},
}


def screen(settings):
    policy = compile_policy(f"guardrails: [{{name: g, detect: [card, email], {settings}}}]".encode())
    return Screen(policy.regimes[""].guards["model"], b"secret", "key k")


def found(screen):
    return [(each.kind, each.action) for each in screen.findings]


@pytest.mark.parametrize("shape", SHAPES)
def test_an_image_is_said_to_be_unread_and_its_base64_is_not_taken_for_prose(shape):
    for settings, direction in (
        ("action: flag", "request"),
        ("action: block", "reply"),
        ("action: rewrite, unreadable_files: flag", "request"),
    ):
        passing = screen(settings)
        assert not passing.document(deepcopy(SHAPES[shape]), direction)
        assert found(passing) == [("unreadable file", "flag")]
    for settings, direction in (
        ("action: rewrite", "request"),
        ("action: flag, unreadable_files: block", "reply"),
    ):
        with pytest.raises(
            Refusal, match=f"the {direction} holds an image, which the guardrail g cannot read"
        ):
            screen(settings).document(deepcopy(SHAPES[shape]), direction)


def test_a_text_file_in_base64_is_read_wherever_it_stands():
    document = {"arguments": {"csv": b64encode(b"name,mail\nAda Lovelace,ada@example.com").decode()}}
    assert screen("action: rewrite").document(document, "request")
    assert b64decode(document["arguments"]["csv"]).startswith(b"name,mail\nAda Lovelace,[EMAIL_")


@pytest.mark.parametrize(
    "text", ["4111111111111111\n" * 600, "Aa" * 30 + "/4111111111111111"], ids=["list", "path"]
)
def test_text_that_only_looks_like_base64_is_read_as_text(text):
    reading = screen("action: flag")
    reading.document({"arguments": {"a": text}}, "request")
    assert found(reading) == [("card", "flag")]


def test_a_models_pdf_is_refused_in_words_and_on_the_trail(gate, deployment, guarded, upstream):
    part = {"type": "file", "file": {"file_data": f"data:application/pdf;base64,{b64encode(PDF).decode()}"}}
    reply = gate.chat(guarded, [part])
    assert reply.status_code == 400 and "holds a PDF, which the guardrail contact-details" in reply.text
    decided = deployment.decided(reply.headers["kirto-trail"])
    assert [(each["kind"], each["action"]) for each in decided["findings"]] == [("unreadable file", "block")]
    assert not upstream.seen


def test_the_http_door_reads_the_text_parts_and_leaves_a_files_bytes_alone(gate, deployment, upstream):
    scan = PDF + b"\xff\0 ada@example.com "
    upstream.script = lambda seen: Reply([scan], headers={"content-type": "application/pdf"})
    body, media_type = multipart(scan, "a.pdf")
    body = b'--cut\r\nContent-Disposition: form-data; name="to"\r\n\r\ngrace@example.com\r\n' + body

    def post(profile, content, media_type):
        key = deployment.key(profile=profile)
        return gate.post("/http/shop/files", key, headers={"content-type": media_type}, content=content)

    for refused in (post("guarded-http", body, media_type), post("guarded-http", scan, "application/pdf")):
        assert "holds a PDF" in refused.json()["detail"] and not upstream.seen

    reply = post("lenient", body, media_type)
    (seen,) = upstream.seen
    assert scan in seen.body and b"\r\n\r\n[EMAIL_" in seen.body and b"grace" not in seen.body
    assert reply.content == scan
    trail = reply.headers["kirto-trail"]
    for record in (deployment.decided(trail), deployment.settled(trail)):
        assert ("unreadable file", "flag") in [(each["kind"], each["action"]) for each in record["findings"]]
