import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from modeler.models import Deployment, Draft, Source, Version
from modeler.pinning import pins_for
from tests.support.inbox import form_file, process_file, user_task

FORM = form_file("f", {"type": "textfield", "key": "note"})
PROCESS = process_file("a", user_task("a", form="f"))


@pytest.fixture
def mo(client_of):
    return client_of("mo", "modeler")


def upload(client, path, *files):
    return client.post(
        f"/api/v1/{path}", {"files": [SimpleUploadedFile(*file) for file in files]}, "multipart"
    )


def versions():
    return {pin.key: pin.version for pin in pins_for("p")[1]}


def test_only_a_changed_file_gets_a_new_version(mo):
    assert upload(mo, "deployments", PROCESS, FORM).status_code == 201
    assert upload(mo, "deployments", PROCESS, form_file("f")).status_code == 201
    assert versions() == {"p": 1, "f": 2}


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (("x.bpmn", b"<definitions"), "not well-formed"),
        (("x.bpmn", b""), "not well-formed"),
        (("notes.txt", b"hello"), "expected a file ending in"),
        (("x.agent.json", b'{"name": "x", "provider": "openai", "model": "m"}'), "maxIterations"),
        (process_file("a", user_task("a", form="gone")), "form 'gone' is neither published nor among"),
        (("again.form", FORM[1]), "also defined in f.form"),
    ],
)
def test_one_bad_file_is_named_and_nothing_is_stored(mo, file, cause):
    reply = upload(mo, "deployments", FORM, file)
    assert reply.status_code == 400
    assert any(cause in each["message"] and each["file"] == file[0] for each in reply.json()["problems"])
    assert not any(table.objects.exists() for table in (Source, Version, Deployment, Draft))


def test_only_an_admin_pairs_a_secret_with_a_new_origin(mo, client_of):
    def connection(endpoint):
        settings = {"name": "bank", "type": "http", "endpoint": endpoint, "secretRef": "bank-key"}
        return "bank.connection.json", json.dumps(settings).encode()

    assert upload(mo, "deployments", connection("https://bank.example")).status_code == 400
    assert not Version.objects.exists()
    assert (
        upload(client_of("ada", "admin"), "deployments", connection("https://bank.example")).status_code
        == 201
    )
    assert upload(mo, "deployments", connection("https://bank.example/v2")).status_code == 201
    assert "admin" in upload(mo, "deployments", connection("https://other.example")).json()["detail"]


def save(client, model, content):
    body = {"content": content.decode(), "revision": model["revision"]}
    return client.put(f"/api/v1/models/{model['id']}", body)


def content_of(client, id):
    return client.get(f"/api/v1/models/{id}").json()["content"].encode()


def test_of_two_people_editing_one_draft_the_second_is_told_and_both_keep_their_work(mo, client_of):
    (model,) = upload(mo, "models/import", PROCESS).json()["results"]
    first, second = (process_file("a", user_task("a", name))[1] for name in ("First", "Second"))
    assert save(mo, model, first).status_code == 200
    refused = save(client_of("max", "modeler"), model, second)
    assert (refused.status_code, refused.json()["detail"].startswith("mo saved this draft")) == (409, True)
    assert (content_of(mo, model["id"]), content_of(mo, refused.json()["copy"])) == (first, second)


def test_a_draft_is_published_with_the_unpublished_drafts_that_it_needs(mo):
    model, form = upload(mo, "models/import", PROCESS, FORM).json()["results"]
    opened = mo.get(f"/api/v1/models/{model['id']}").json()
    assert (opened["problems"], [each["id"] for each in opened["companions"]]) == ([], [form["id"]])
    assert mo.post(f"/api/v1/models/{model['id']}/publish", {"revision": 7}).status_code == 409
    assert (
        mo.post(f"/api/v1/models/{model['id']}/publish", {"revision": 1, "note": "First"}).status_code == 201
    )
    assert versions() == {"p": 1, "f": 1}
    (version,) = mo.get(f"/api/v1/models/{model['id']}/versions").json()["results"]
    assert (version["note"], version["published_by"]) == ("First", "mo")
    assert mo.delete(f"/api/v1/models/{model['id']}").status_code == 409


def test_a_deployment_updates_a_draft_unless_it_has_changes_of_its_own(mo):
    files = [process_file("a", user_task("a", name)) for name in ("One", "Two", "Mine", "Three")]
    upload(mo, "deployments", files[0])
    upload(mo, "deployments", files[1])
    (model,) = mo.get("/api/v1/models").json()["results"]
    assert (content_of(mo, model["id"]), model["changed"]) == (files[1][1], False)
    save(mo, model, files[2][1])
    upload(mo, "deployments", files[3])
    assert content_of(mo, model["id"]) == files[2][1]


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "UTF-16"])
def test_a_file_in_a_declared_encoding_opens_as_the_same_text(mo, encoding):
    body = process_file("a", user_task("a", "Prüfen"))[1].decode().split("?>")[-1].strip()
    content = f'<?xml version="1.0" encoding="{encoding}"?>{body}'.encode(encoding)
    (model,) = upload(mo, "models/import", ("p.bpmn", content)).json()["results"]
    assert 'name="Prüfen"'.encode() in content_of(mo, model["id"])


def test_a_played_run_becomes_a_scenario_that_shows_what_it_misses_and_fails_when_the_draft_changes(mo):
    (model,) = upload(mo, "models/import", process_file("a > b", user_task("a"), user_task("b"))).json()[
        "results"
    ]
    path = f"/api/v1/models/{model['id']}"
    run = {
        "variables": {"amount": 19.99, "code": "1e3"},
        "steps": [{"complete": "a", "variables": {"ok": "no"}}],
    }
    played = mo.post(f"{path}/play", run).json()
    assert [(move["verb"], move["target"]) for move in played["moves"]] == [("complete", "b")]
    assert "not waiting" in mo.post(f"{path}/play", {"steps": [{"complete": "b"}]}).json()["detail"]

    assert mo.post(f"{path}/scenarios", {"name": "Halfway", **run}).status_code == 201
    report = mo.get(f"{path}/scenarios").json()
    assert (report["scenarios"][0]["failure"], sorted(report["uncovered"])) == (None, ["b-end", "end"])
    assert report["scenarios"][0]["variables"] == run["variables"]
    save(mo, model, process_file("a", user_task("a"))[1])
    assert mo.get(f"{path}/scenarios").json()["scenarios"][0]["failure"]
    assert not Version.objects.exists()
