import json
import re

import pytest

from kirto.engine import read_document
from kirto.engine.agent.tools import fit_name

AGENT = {
    "name": "refund-assessor",
    "provider": "openai",
    "model": "gpt-4.1",
    "baseURL": "https://gate.internal/v1",
    "secretRef": "gate-key-refunds",
    "instruction": "Assess the refund claim for order ${orderId}.",
    "allowedToolNamespaces": ["mcp"],
    "maxIterations": 8,
    "deadlineSeconds": 300,
}
CONNECTION = {"name": "shop", "type": "http", "endpoint": "https://shop.example"}


def read(kind, base, **changes):
    content = {name: value for name, value in {**base, **changes}.items() if value is not None}
    return read_document(f"x.{kind}.json", json.dumps(content, indent=1).encode())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_agent_reads_however_an_editor_saved_it(encoding):
    document = read_document(
        "a.agent.json",
        json.dumps({**AGENT, "temperature": 0.2, "maxIterations": 8.0, "description": None}).encode(encoding),
    )
    assert not document.problems
    agent = document.definitions[0].model
    assert (agent.origin, agent.temperature) == ("https://gate.internal", 0.2)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"maxIterations": None}, "'maxIterations' is required"),
        ({"maxIterations": 0}, "maxIterations: expected a whole number >= 1"),
        ({"provider": "OpenAI"}, "expected one of openai, openai-responses, anthropic"),
        ({"reasoningEffort": "extreme"}, "expected one of none, minimal, low"),
        ({"provider": "anthropic", "reasoningEffort": "none"}, "Anthropic takes one of low"),
        ({"extraBody": {"tools": []}}, "only the tools that its allowlist covers"),
        ({"extraBody": {"background": True}}, "waits for one whole reply"),
        ({"provider": "openai-responses", "extraBody": {"store": True}}, "asked to keep nothing"),
        ({"maxOutputTokens": 5, "extraBody": {"max_tokens": 9}}, "bounded twice"),
        ({"extraBody": {"max_tokens": "many"}}, "must be a whole number"),
        ({"fallbackModels": ["gpt-4.1"]}, "is the agent's own"),
        ({"asks": {"group": ["finance"]}}, "there is no field 'group' in asks"),
        ({"asks": {"notBy": ["Starter"]}}, "asks: "),
        ({"tokenBudget": "900"}, "expected a whole number, got text"),
        ({"confirmNamespace": ["mcp"]}, "did you mean 'confirmNamespaces'"),
        ({"baseUrl": "https://x.example"}, "did you mean 'baseURL'"),
        ({"baseURL": "https://me:key@x.example"}, "secretRef"),
        ({"baseURL": "gate.internal"}, "starts with https://"),
        ({"instruction": "${oops"}, "instruction"),
        ({"allowedToolNamespaces": ["*"]}, "TYPE:CONNECTION"),
        ({"outputSchema": {"type": "thing"}}, "not a JSON Schema"),
    ],
)
def test_a_wrong_agent_is_refused_with_the_cause(changes, words):
    assert words in read("agent", AGENT, **changes).errors[0].message


def test_a_gate_that_covers_nothing_is_a_warning_on_its_line():
    (problem,) = read("agent", AGENT, confirmNamespaces=["email"]).problems
    assert (problem.severity, problem.element, problem.line) == ("warning", "confirmNamespaces", 13)


@pytest.mark.parametrize("content", [b"{", b"[]", b'{"name": "a", "name": "b"}', b"\xff", b"[" * 100_000])
def test_a_file_that_is_not_one_json_object_is_unreadable(content):
    assert not read_document("a.agent.json", content).read


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"endpoint": None}, "'endpoint' is required"),
        ({"endpoint": "file:///etc"}, "starts with"),
        ({"headers": {"Authorization": "Bearer x"}}, "secretRef"),
        ({"tools": ["pay"]}, "needs 'path'"),
        ({"type": "mcp", "tools": ["a", "a"]}, "listed twice"),
        ({"type": "email", "endpoint": "smtp://mail.example"}, "'from'"),
        ({"type": "openapi", "document": {"swagger": "2.0"}}, "OpenAPI 3"),
        ({"type": "openapi", "document": {"openapi": "3.1.0", "paths": {"/a": {"get": 3}}}}, "shape"),
        ({"type": "openapi", "document": {"openapi": "3.1.0"}, "tools": ["x"]}, "no operation 'x'"),
    ],
)
def test_a_wrong_connection_is_refused_with_the_cause(changes, words):
    assert words in read("connection", CONNECTION, **changes).errors[0].message


def test_tool_names_fit_the_providers_stay_distinct_and_end_with_their_own_name():
    names = [
        fit_name("orders.get"),
        fit_name("orders_get"),
        fit_name("a" + "x" * 127),
        fit_name("b" + "x" * 127),
    ]
    names += [fit_name("getOrder", "c" * 100), fit_name("getOrder", "eu")]
    assert len(set(names)) == len(names)
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in names)
    assert all(name.endswith("__getOrder") for name in names[-2:])
