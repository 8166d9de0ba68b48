import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.dmn import DMN_13, decision, definitions, input_data, knowledge, literal, table


def limits(*rules):
    return definitions(
        input_data("amount", "number"), decision("limit", table("amount -> limit", *rules), inputs=["amount"])
    )


OVERLAPPING = limits("<= 100 -> amount + 0.1", "[100..200] -> 50")


@pytest.fixture
def maker(client_of):
    return client_of("mo", "modeler")


def deploy(client, **files):
    uploads = [SimpleUploadedFile(f"{name}.dmn", content) for name, content in files.items()]
    response = client.post("/api/v1/deployments", {"files": uploads}, format="multipart")
    assert response.status_code == 201, response.content


def post(client, path, **body):
    return client.post(f"/api/v1/{path}", body, format="json")


def test_a_published_decision_is_evaluated_without_a_case(maker, client_of):
    deploy(maker, limits=OVERLAPPING)
    deploy(maker, limits=limits("- -> 7"))
    caller = client_of("pat", "participant")
    assert post(caller, "decisions/limit/evaluate", variables={"amount": 1}).json()["output"] == 7
    first = post(caller, "decisions/limit/evaluate", variables={"amount": 0.2}, version=1)
    assert b'"output":0.3,"version":1' in first.content
    assert first.json()["decisions"][0]["matched"] == [1]
    assert post(client_of("aud", "auditor"), "decisions/limit/evaluate").status_code == 403


@pytest.mark.parametrize(
    ("key", "body", "status", "words"),
    [
        ("limit", {}, 422, "'amount' is not set"),
        ("limit", {"variables": {"amount": 100}}, 422, "rules 1 and 2"),
        ("limit", {"variables": []}, 400, "variables"),
        ("limit", {"version": 9}, 404, "version 9"),
        ("other", {}, 404, "decision 'other'"),
    ],
)
def test_a_call_that_cannot_be_answered_says_why(maker, key, body, status, words):
    deploy(maker, limits=OVERLAPPING)
    response = post(maker, f"decisions/{key}/evaluate", **body)
    assert (response.status_code, words in response.json()["detail"]) == (status, True), response.content


def test_a_draft_is_tried_and_checked(maker):
    draft = {"xml": OVERLAPPING.decode(), "decision": "limit"}
    tried = post(maker, "decisions/try", **draft, variables={"amount": 100}).json()
    assert (tried["decisions"][0]["matched"], tried["failures"][0]["code"]) == ([1, 2], "DECISION_HIT_POLICY")
    checked = post(maker, "decisions/check", **draft).json()
    assert checked["needs"] == [{"path": ["amount"], "type": "number", "choices": []}]
    assert [(each["kind"], each["rules"]) for each in checked["findings"]] == [
        ("overlap", [1, 2]),
        ("gap", []),
    ]
    assert post(maker, "decisions/check", xml="<a", decision="limit").status_code == 400


def test_an_import_finds_the_published_file(maker):
    deploy(maker, lib=definitions(knowledge("twice", ["n"], literal("n * 2")), namespace="urn:lib"))
    main = definitions(
        f'<import namespace="urn:lib" name="lib" importType="{DMN_13}"/>',
        decision("d", literal("lib.twice(21)"), knowledge=["urn:lib#twice"]),
    )
    assert post(maker, "decisions/try", xml=main.decode(), decision="d").json()["output"] == 42
    deploy(maker, main=main, copy=limits("- -> 1"))  # which share the namespace urn:test
    assert post(maker, "decisions/d/evaluate").json()["output"] == 42


def test_a_table_goes_out_as_a_spreadsheet_and_comes_back(maker):
    def upload(name, content):
        files = {"draft": SimpleUploadedFile("d.dmn", limits()), "file": SimpleUploadedFile(name, content)}
        return maker.post("/api/v1/decisions/import", {"decision": "limit", **files}, format="multipart")

    exported = post(maker, "decisions/export", xml=OVERLAPPING.decode(), decision="limit", format="xlsx")
    assert exported["Content-Disposition"] == 'attachment; filename="limit.xlsx"'
    xml = upload("limit.xlsx", exported.content).json()["xml"]
    assert (
        post(maker, "decisions/try", xml=xml, decision="limit", variables={"amount": 150}).json()["output"]
        == 50
    )
    refused = upload("t.csv", b"amount,limit\n1-5,2")
    assert (refused.status_code, refused.json()["cells"][0][:3]) == (400, "A2:")


def test_an_expression_is_checked_by_the_engines_parser(maker):
    assert post(maker, "expressions/check", text="1 +").json()["message"] is None
    assert post(maker, "expressions/check", text="1 +", mode="condition").json() == {
        "message": "expected a value, found the end",
        "position": 3,
    }
    assert "round half up" in [
        each["name"] for each in maker.get("/api/v1/expressions/functions").json()["results"]
    ]
