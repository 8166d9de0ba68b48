"""Files over HTTP, with and without an OpenAPI document."""

import gzip
from base64 import b64encode
from dataclasses import replace
from email import message_from_bytes, policy
from hashlib import sha256

import pytest

from kirto.connectors.performing import perform
from tests.support.far_ends import Reply
from tests.support.files import PDF, PNG, value_of
from tests.support.one_task import OneTask

SCAN = PDF + bytes(range(256)) * 600
ATTACHED = {"scan": ('Reçu "7"/請求.pdf', SCAN), "photo": ("p.png", PNG)}
BINARY = {"type": "string", "format": "binary"}
OCTETS = "application/octet-stream"


def request(far_end, secret=None, settings=None, **inputs):
    connection = {"name": "api", "type": "http", "endpoint": far_end.url, **(settings or {})}
    connection |= {"secretRef": "key"} if secret else {}
    return OneTask(
        "http:request", {"connection": "api", **inputs}, connection, attached=ATTACHED, secret=secret
    )


def operation(far_end, arguments, content, responses=None):
    described = {"operationId": "put", "requestBody": {"content": content}, "responses": responses or {}}
    document = {"openapi": "3.0.3", "paths": {"/files": {"post": described}}}
    connection = {"name": "api", "type": "openapi", "endpoint": far_end.url, "document": document}
    inputs = {"connection": "api", "tool": "put", "arguments": arguments}
    return OneTask("openapi:call", inputs, connection, attached=ATTACHED)


def parts(sent):
    head = f"Content-Type: {sent.headers['content-type']}\r\n\r\n".encode()
    return [
        (part.get_filename(), part.get_content_type(), part.get_payload(decode=True))
        for part in message_from_bytes(head + sent.body, policy=policy.HTTP).iter_parts()
    ]


@pytest.mark.parametrize("body", ["=scan", '={note: "é", pages: [scan, photo]}'])
def test_every_attempt_sends_the_bytes_that_its_permit_names(far_end, body):
    signed = []
    for _ in range(2):
        call = request(far_end, method="POST", body=body).call()
        perform(replace(call, permit=lambda request, digest: signed.append(digest)), None)
    first, again = far_end.received
    assert first.body == again.body and signed == [sha256(first.body).hexdigest()] * 2
    if body == "=scan":
        assert (first.headers["content-type"], first.body) == ("application/pdf", SCAN)
    else:
        assert parts(first) == [
            (None, "text/plain", "é".encode()),
            ("Reçu %227%22/請求.pdf", "application/pdf", SCAN),
            ("p.png", "image/png", PNG),
        ]


def test_json_holds_a_files_description_unless_it_asks_for_the_content(far_end):
    body = '={about: photo, content: context put(photo, "encoding", "base64")}'
    request(far_end, method="POST", body=body, headers='={"Content-Type": "application/json"}').run()
    request(far_end, method="POST", body='=context put(photo, "folder", "in")').run()
    described = value_of(PNG, "p.png", "image/png")
    assert [each.json for each in far_end.received] == [
        {"about": described, "content": b64encode(PNG).decode()},
        described | {"folder": "in"},
    ]


def test_a_type_that_was_typed_into_a_value_cannot_add_a_header(far_end):
    request(far_end, method="POST", body=r'={f: context put(photo, "type", "a/b\r\nX-Paid: yes")}').run()
    assert parts(far_end.received[0]) == [("p.png", OCTETS, PNG)]


def test_a_file_that_the_case_does_not_hold_is_not_sent(far_end):
    case = request(far_end, method="POST", body=f'=context put(scan, "sha256", "{"0" * 64}")').run()
    assert (case.incidents, far_end.received) == (["FILE_NOT_AVAILABLE"], [])


NAMED = "attachment; filename=\"Recu.pdf\"; filename*=UTF-8''Re%C3%A7u.pdf"
LATIN = "naïve;1".encode("latin-1")


@pytest.mark.parametrize(
    ("content", "headers", "name", "type"),
    [
        (
            SCAN * 8,
            {"content-type": "application/pdf", "content-disposition": NAMED},
            "Reçu.pdf",
            "application/pdf",
        ),
        (PDF, {"content-type": OCTETS}, "7", "application/pdf"),
        (PDF + b"\xe2\xe3", {"content-type": "text/html; charset=iso-8859-1"}, "7", "application/pdf"),
        (PNG, {}, "7", "image/png"),
        (LATIN, {"content-type": "text/csv"}, "7", "text/csv"),
        (
            b"",
            {"content-type": OCTETS, "content-disposition": "attachment; filename=a.csv"},
            "a.csv",
            "text/csv",
        ),
    ],
    ids=range(6),
)
def test_a_reply_that_is_not_text_is_a_file(far_end, content, headers, name, type):
    far_end.will(Reply(content, headers=headers))
    case = request(far_end, path="/files/7").run()
    assert case.result["body"] == value_of(content, name, type)
    assert case.content(case.result["body"]) == content


@pytest.mark.parametrize("charset", ["iso-8859-1", "utf-16", "utf-8"])
def test_text_is_text_unless_a_file_is_asked_for(far_end, charset):
    far_end.will(
        *[Reply("naïve".encode(charset), headers={"content-type": f"text/csv; charset={charset}"})] * 2
    )
    assert request(far_end).run().result["body"] == "naïve"
    case = request(far_end, reply="file").run()
    assert case.content(case.result["body"]) == "naïve".encode(charset)


def test_an_error_that_is_not_text_is_described(far_end):
    far_end.will(Reply(PNG, 404))
    assert request(far_end).attempt().message.endswith("(56 bytes that are not utf-8 text)")


@pytest.mark.parametrize(("method", "incident"), [("GET", "FILE_TOO_LARGE"), ("POST", "OUTCOME_UNKNOWN")])
def test_a_download_is_limited_as_it_unpacks(far_end, method, incident):
    far_end.will(Reply(gzip.compress(bytes(3 * 2**20)), headers={"content-encoding": "gzip"}))
    case = request(far_end, method=method)
    case.files.limit = 2**21
    assert case.run().incidents == [incident]


def test_a_file_that_echoes_the_secret_is_not_kept(far_end):
    far_end.will(lambda sent: Reply(bytes(2**20 - 12) + sent.headers["authorization"].encode()))
    case = request(far_end, secret="pay-key-7781")
    assert case.run().incidents == ["INVALID_REPLY"] and len(case.files.kept) == len(ATTACHED)


def test_an_operation_takes_files_as_its_document_says(far_end):
    schema = {"properties": {"pages": {"type": "array", "items": BINARY}}, "required": ["pages"]}
    operation(far_end, "={body: {pages: [photo]}}", {"multipart/form-data": {"schema": schema}}).run()
    operation(far_end, "={body: photo}", {"application/pdf": {}, "image/*": {"schema": BINARY}}).run()
    schema = {"properties": {"data": {"type": "string", "format": "byte"}}}
    operation(far_end, "={body: {data: photo}}", {"application/json": {"schema": schema}}).run()
    multipart, raw, inline = far_end.received
    assert parts(multipart) == [("p.png", "image/png", PNG)]
    assert (raw.headers["content-type"], raw.body) == ("image/png", PNG)
    assert inline.json == {"data": b64encode(PNG).decode()}


@pytest.mark.parametrize(
    ("arguments", "content", "said"),
    [
        ("={body: photo}", {"application/pdf": {}}, "takes application/pdf, but 'p.png' is image/png"),
        (
            "={body: {a: photo}}",
            {"application/json": {"schema": {"properties": {"a": {"type": "string"}}}}},
            "Say how",
        ),
        ("={body: {a: photo}}", {"application/x-www-form-urlencoded": {}}, "cannot carry"),
    ],
)
def test_a_file_that_an_operation_cannot_take_is_not_sent(far_end, arguments, content, said):
    assert said in operation(far_end, arguments, content).attempt().message and not far_end.received


def test_a_reply_that_the_document_calls_binary_is_a_file_whatever_it_holds(far_end):
    far_end.will(Reply(b"a,b", headers={"content-type": "text/csv"}))
    case = operation(far_end, "={}", {}, {"200": {"content": {"text/csv": {"schema": BINARY}}}}).run()
    assert case.result["body"] == value_of(b"a,b", "files", "text/csv")
