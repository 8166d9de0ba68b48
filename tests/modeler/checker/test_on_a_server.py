import json

from django.core.files.uploadedfile import SimpleUploadedFile

from kirto.accounts import secrets
from tests.support.bpmn import extend, flows, model, tag, text


def deploy(client, name, content):
    reply = client.post("/api/v1/deployments", {"files": [SimpleUploadedFile(name, content)]}, "multipart")
    return reply.status_code, [each["message"] for each in reply.json()["problems"]]


def test_an_unknown_secret_group_or_person_is_a_warning(client_of):
    client = client_of("mo", "modeler", groups=["finance"])
    people = tag("kirto:userTask", candidateGroups="finance, finanse", candidateUsers="mo, zed")
    content = model(tag("startEvent", "s"), tag("userTask", "t", extend(people)), flows("s > t"))
    assert deploy(client, "p.bpmn", content) == (
        201,
        ["there is no active user 'zed' here", "there is no group 'finanse'; did you mean 'finance'?"],
    )
    shop = json.dumps(
        {"name": "shop", "type": "http", "endpoint": "https://shop.example", "secretRef": "key"}
    )
    draft = client.post("/api/v1/models", {"type": "connection", "name": "shop", "content": shop}).json()
    path = f"/api/v1/models/{draft['id']}"
    assert "there is no secret 'key'" in client.get(path).json()["problems"][0]["message"]
    secrets.store("key", "open sesame")
    assert client.get(path).json()["problems"] == []


def test_publishing_checks_against_what_is_published(client_of):
    client = client_of("mo", "modeler")
    form = {"id": "order", "components": [{"type": "number", "key": "amount"}]}
    assert deploy(client, "order.form", json.dumps(form).encode()) == (201, [])
    script = tag(
        "scriptTask", "t", text("script", 'amount > "5"'), scriptFormat="feel", kirto_resultVariable="big"
    )
    status, (message,) = deploy(
        client, "p.bpmn", model(tag("startEvent", "s", kirto_form="order"), script, flows("s > t"))
    )
    assert status == 400 and "cannot be compared" in message


def test_an_editor_goes_by_a_forms_unpublished_changes(client_of):
    client = client_of("mo", "modeler")
    deploy(client, "order.form", json.dumps({"id": "order", "components": []}).encode())
    (draft,) = client.get("/api/v1/models").json()["results"]
    form = json.dumps({"id": "order", "components": [{"type": "number", "key": "amount"}]})
    client.put(f"/api/v1/models/{draft['id']}", {"content": form, "revision": draft["revision"]})
    content = model(tag("startEvent", "s", kirto_form="order"), tag("task", "t"), flows("s >[amount > 1] t"))
    made = client.post("/api/v1/models", {"type": "bpmn", "name": "p", "content": content.decode()}).json()
    assert client.get(f"/api/v1/models/{made['id']}").json()["problems"] == []
    offered = client.get(f"/api/v1/models/{made['id']}/suggestions?element=s-t").json()
    assert offered["variables"] == [{"path": "amount", "type": "number"}]
