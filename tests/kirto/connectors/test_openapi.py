import json
from dataclasses import replace
from email import message_from_bytes, policy
from hashlib import sha256

import pytest

from kirto.connectors.performing import perform
from kirto.engine import semantics
from kirto.engine.agent.openapi import FORM, MULTIPART, operations
from kirto.engine.agent.schemas import schema_fault, violations
from tests.support.one_task import OneTask

TEXT = {"type": "string"}
COLOURS = ("blue", ["blue", "black"], {"R": 100, "G": 200})


def described(operation, path="/things", **schemas):
    paths = {path: {"post": {"operationId": "act", **operation}}}
    return {"openapi": "3.0.3", "paths": paths, "components": {"schemas": schemas}}


def body(schema, media_type="application/json", **more):
    return {"requestBody": {"content": {media_type: {"schema": schema, **more}}}}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def task(far_end, document, arguments, **settings):
    connection = {"name": "api", "type": "openapi", "endpoint": far_end.url, "document": document}
    connection |= {"tools": ["act"], "secretRef": "key", **settings}
    inputs = {"connection": "api", "tool": "act", "arguments": "=given"}
    return OneTask("openapi:call", inputs, connection, variables={"given": arguments}, secret="s3cret")


def sent(far_end, document, arguments, **settings):
    outcome = task(far_end, document, arguments, **settings).attempt()
    assert far_end.received, outcome.message
    return far_end.received.pop()


# The style examples of the OpenAPI specification, for a text, a list and an object.
@pytest.mark.parametrize(
    ("place", "style", "explode", "expected"),
    [
        ("path", None, None, ("blue", "blue,black", "R,100,G,200")),
        ("path", "simple", True, ("blue", "blue,black", "R=100,G=200")),
        ("path", "label", False, (".blue", ".blue,black", ".R,100,G,200")),
        ("path", "label", True, (".blue", ".blue.black", ".R=100.G=200")),
        ("path", "matrix", False, (";c=blue", ";c=blue,black", ";c=R,100,G,200")),
        ("path", "matrix", True, (";c=blue", ";c=blue;c=black", ";R=100;G=200")),
        ("header", None, None, ("blue", "blue,black", "R,100,G,200")),
        ("header", "simple", True, ("blue", "blue,black", "R=100,G=200")),
        ("query", None, None, ("c=blue", "c=blue&c=black", "R=100&G=200")),
        ("query", "form", False, ("c=blue", "c=blue,black", "c=R,100,G,200")),
        ("query", "spaceDelimited", None, ("c=blue", "c=blue%20black", "c=R%20100%20G%20200")),
        ("query", "pipeDelimited", None, ("c=blue", "c=blue%7Cblack", "c=R%7C100%7CG%7C200")),
        (
            "query",
            "deepObject",
            True,
            ("c=blue", "c%5B0%5D=blue&c%5B1%5D=black", "c%5BR%5D=100&c%5BG%5D=200"),
        ),
    ],
)
def test_a_parameter_is_written_in_its_style(far_end, place, style, explode, expected):
    given = {"name": "c", "in": place, "style": style, "explode": explode}
    parameter = {name: value for name, value in given.items() if value is not None}
    document = described({"parameters": [parameter]}, "/{c}" if place == "path" else "/")
    requests = [sent(far_end, document, {"c": value}) for value in COLOURS]
    found = [one.headers["c"] if place == "header" else one.target.lstrip("/?") for one in requests]
    assert tuple(found) == expected


@pytest.mark.parametrize(
    ("parameter", "value", "query"),
    [
        ({"style": "deepObject"}, {"a": {"b": ["x&y=1"]}}, "c%5Ba%5D%5Bb%5D%5B0%5D=x%26y%3D1"),
        ({"style": "deepObject"}, {"owner": None, "ids": []}, "c%5Bowner%5D=&c%5Bids%5D="),
        ({"explode": False}, ["a,b", "{c}"], "c=a%2Cb,%7Bc%7D"),
        ({}, {"a&b": "#"}, "a%26b=%23"),
        ({"allowReserved": True}, "a/b:c&d#e+", "c=a/b:c%26d%23e%2B"),
        ({"content": {"application/json": {}}}, [1, "a"], "c=%5B1%2C%22a%22%5D"),
        ({"style": "pipeDelimited"}, ["a|b"], None),
        ({"style": "matrix"}, "a", None),
    ],
)
def test_a_value_in_a_query_stays_one_value_or_is_refused(far_end, parameter, value, query):
    case = task(far_end, described({"parameters": [{"name": "c", "in": "query", **parameter}]}), {"c": value})
    assert case.run().incidents == ([] if query else ["INVALID_INPUT"])
    assert [one.target for one in far_end.received] == ([f"/things?{query}"] if query else [])


@pytest.mark.parametrize(
    ("encoding", "value", "expected"),
    [
        ({}, ["a b", "c"], "f=a+b&f=c"),
        ({}, {"k": 1}, "f=%7B%22k%22%3A1%7D"),
        ({"style": "deepObject", "explode": True}, [{"k": "v"}], "f%5B0%5D%5Bk%5D=v"),
        ({"explode": False}, ["a", "b"], "f=a,b"),
        ({"contentType": "application/json"}, ["a"], "f=%5B%22a%22%5D"),
    ],
)
def test_a_form_field_follows_its_encoding(far_end, encoding, value, expected):
    request = sent(far_end, described(body({}, FORM, encoding={"f": encoding})), {"body": {"f": value}})
    assert (request.headers["content-type"], request.body.decode()) == (FORM, expected)


def parts(request):
    head = f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode()
    message = message_from_bytes(head + request.body, policy=policy.HTTP.clone(raise_on_defect=True))
    assert message.get_content_type() == MULTIPART
    return [
        (
            part.get_param("name", header="content-disposition"),
            part.get_filename(),
            part.get_content_type(),
            part.get_payload(decode=True).decode(),
        )
        for part in message.iter_parts()
    ]


def test_a_multipart_body_has_its_parts_and_is_signed_as_it_is_sent(far_end):
    schema = {"properties": {"scan": ref("File"), "pages": {"type": "array", "items": ref("File")}}}
    encoding = {"scan": {"contentType": "text/csv, text/*"}, "tags": {"explode": False}}
    document = described(body(schema, MULTIPART, encoding=encoding), File={**TEXT, "format": "binary"})
    given = {"note": "é\r\n--x", "meta": {"n": 1}, "scan": "a,b", "pages": ["1", "2"], "tags": ["x", "y"]}
    signed = []
    for _ in range(2):
        call = task(far_end, document, {"body": given}).call()
        perform(replace(call, permit=lambda request, body: signed.append(body)), "s3cret")
    first, again = far_end.received
    assert signed == [sha256(first.body).hexdigest()] * 2 and first.body == again.body
    assert parts(first) == [
        ("note", None, "text/plain", "é\r\n--x"),
        ("meta", None, "application/json", '{"n":1}'),
        ("scan", "scan", "text/csv", "a,b"),
        ("pages", "pages", "application/octet-stream", "1"),
        ("pages", "pages", "application/octet-stream", "2"),
        ("tags", None, "text/plain", "x,y"),
    ]


def test_a_plain_request_sends_a_context_as_multipart_when_its_type_says_so(far_end):
    connection = {
        "name": "api",
        "type": "http",
        "endpoint": far_end.url,
        "headers": {"Content-Type": MULTIPART},
    }
    OneTask("http:request", {"connection": "api", "method": "POST", "body": "={a: 1}"}, connection).run()
    assert parts(far_end.received[0]) == [("a", None, "text/plain", "1")]


@pytest.mark.parametrize(
    ("media_type", "given", "expected"),
    [
        ("application/xml", "<a/>", ("application/xml", b"<a/>")),
        ("*/*", {"a": 1}, ("application/json", b'{"a":1}')),
        ("application/merge-patch+json", "a", ("application/merge-patch+json", b'"a"')),
    ],
)
def test_a_body_is_of_the_type_that_it_claims(far_end, media_type, given, expected):
    request = sent(far_end, described(body({}, media_type)), {"body": given})
    assert (request.headers["content-type"], request.body) == expected


ID = {**TEXT, "readOnly": True}
BOTH = {"required": ["id", "name"]}
LETTERS = r"^\p{L}+$"


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"properties": {"id": ID}, **BOTH}, {"name": "a"}, {"id": "1"}),
        ({"properties": {"id": ref("Id")}, **BOTH}, {"name": "a", "id": "1"}, {}),
        ({"allOf": [ref("Stored"), BOTH]}, {"name": "a"}, {}),
        ({"allOf": [ref("Demanding"), ref("Stored")]}, {"name": "a"}, {}),
        ({"items": {"allOf": [ref("Stored")], **BOTH}}, [{"name": "a"}], [{}]),
        ({"allOf": [ref("Stored")], "properties": {"in": ref("Demanding")}}, {}, {"in": {"name": "a"}}),
        (ref("Either/oneOf/1"), 5, "five"),
        ({**TEXT, "pattern": LETTERS}, "Zoë", "Z0"),
        ({**TEXT, "pattern": r"^(?!x)\p{Script=Greek}+$"}, "λ", "l"),
        ({"patternProperties": {LETTERS: TEXT}}, {"é": "a", "1": 1}, {"é": 1}),
        ({"patternProperties": {LETTERS: TEXT}, "additionalProperties": False}, {"é": "a"}, {"1": "a"}),
        ({"items": {"allOf": [ref("Id")], "nullable": True}}, [None, "a"], [1]),
        ({"items": {**TEXT, "enum": ["a"], "nullable": True}}, [None], ["b"]),
        ({"type": "object", "properties": [], "required": True}, {"a": 1}, 1),
        ({**TEXT, "example": {"$ref": "other.json"}}, "a", 1),
    ],
)
def test_a_body_is_checked_as_openapi_means_its_schema(far_end, schema, good, bad):
    schemas = {"Id": ID, "Stored": {"properties": {"id": ID}}, "Demanding": BOTH}
    document = described(body(schema), Either={"oneOf": [TEXT, {"type": "integer"}]}, **schemas)
    assert sent(far_end, document, {"body": good}).json == good
    assert task(far_end, document, {"body": bad}).attempt().code == "INVALID_INPUT"


def test_a_parameter_can_be_a_reference_into_another_operations_list(far_end):
    document = described({"parameters": [{"$ref": "#/paths/~1other/get/parameters/0"}]})
    document["paths"]["/other"] = {"get": {"parameters": [{"name": "q", "in": "query"}]}}
    assert sent(far_end, document, {"q": "a"}).target == "/things?q=a"


def headers(*names):
    return {"parameters": [{"name": name, "in": "header", "required": True} for name in names]}


def test_the_headers_that_kirto_sets_are_not_asked_of_the_caller(far_end):
    document = described(headers("Authorization", "Content-Length", "Idempotency-Key", "x-tenant"))
    request = sent(far_end, document, {}, headers={"X-Tenant": "eu"})
    assert (request.headers["authorization"], request.headers["x-tenant"]) == ("Bearer s3cret", "eu")
    assert request.headers["idempotency-key"].startswith("case-1-")
    assert task(far_end, document, {"Authorization": "Bearer mine"}).attempt().code == "INVALID_INPUT"
    keyed = sent(far_end, described(headers("X-Api-Key")), {}, authHeader="x-api-key")
    assert keyed.headers["x-api-key"] == "s3cret"


def test_parameters_of_one_name_are_told_apart(far_end):
    parameters = [
        {"name": name, "in": place} for name, place in (("id", "path"), ("id", "query"), ("body", "query"))
    ]
    document = described({"parameters": parameters, **body({})}, "/things/{id}#variant")
    request = sent(far_end, document, {"id": "1", "query_id": "2", "query_body": "3", "body": 4})
    assert (request.target, request.body) == ("/things/1?id=2&body=3", b"4")


def test_the_first_semantics_keeps_its_tool_schemas_and_findings():
    thing = {"properties": {"id": ID}, "required": ["id"]}
    document = described({**headers("Authorization"), **body(ref("Thing"))}, Thing=thing)
    with semantics.under(1):
        assert json.dumps(operations(document)["act"].schema) == json.dumps(
            {
                "type": "object",
                "properties": {"Authorization": {}, "body": {"$ref": "#/$defs/Thing"}},
                "required": ["Authorization"],
                "additionalProperties": False,
                "$defs": {"Thing": thing},
            }
        )
        assert schema_fault({"pattern": LETTERS})
        assert "cannot be checked" in violations({"é": 1}, {"patternProperties": {LETTERS: TEXT}})[0]
    assert schema_fault({"pattern": LETTERS}) is None and schema_fault({"pattern": "("})
