import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.bpmn import extend, flows, model, tag

SHOP = {
    "name": "shop",
    "type": "http",
    "endpoint": "https://shop.example",
    "tools": [{"name": "payOrder", "method": "POST", "path": "/pay"}],
}
AGENT = {"name": "a", "provider": "openai", "model": "m", "maxIterations": 2}


@pytest.fixture
def deploy(client_of):
    client = client_of("mo", "modeler")

    def send(name, content):
        content = json.dumps(content).encode() if isinstance(content, dict) else content
        reply = client.post(
            "/api/v1/deployments", {"files": [SimpleUploadedFile(name, content)]}, "multipart"
        )
        return reply.status_code, " ".join(each["message"] for each in reply.json()["problems"])

    assert send("shop.connection.json", SHOP) == (201, "")
    return send


def agent(**fields):
    return "a.agent.json", {**AGENT, "allowedToolNamespaces": ["http"], **fields}


def task(type, **inputs):
    written = (tag("kirto:input", name=name, value=value) for name, value in inputs.items())
    service = tag("serviceTask", "x", extend(tag("kirto:taskDefinition", None, *written, type=type)))
    return "p.bpmn", model(tag("startEvent", "start"), service, flows("start > x"))


@pytest.mark.parametrize(
    ("file", "status", "words"),
    [
        (agent(confirmNamespaces=["http:shop:payOrdr"]), 400, "did you mean 'payOrder'"),
        (agent(approvalNamespaces=["http:Shop"]), 400, "did you mean 'shop'"),
        (agent(confirmNamespaces=["htp"]), 400, "no type 'htp'"),
        (agent(confirmNamespaces=["http:shop:refund"]), 201, "no listed tool 'refund'"),
        (agent(allowedToolNamespaces=["mpc"]), 201, "no type 'mpc'"),
        (task("http:request", connection="shop", metod="POST"), 400, "did you mean 'method'"),
        (task("http:request", connection="shop", url="/pay"), 201, "has no input 'url'"),
    ],
)
def test_a_name_that_would_do_nothing_is_refused_or_warned_of(deploy, file, status, words):
    found, messages = deploy(*file)
    assert found == status
    assert words in messages


@pytest.mark.parametrize(
    "file",
    [
        agent(confirmNamespaces=["http:shop:payOrder", "http:shop:*", "http"]),
        task("http:request", connection="shop", tool="payOrder", arguments="={}"),
        task("script:run", code="1", codes="=[1]"),
    ],
)
def test_right_names_are_published_in_silence(deploy, file):
    assert deploy(*file) == (201, "")
