"""Copies get ids of their own, and whatever is live is listed and can be retired."""

import pytest

from modeler.models import StartSubscription
from tests.modeler.test_replacing import FINANCE, cmmn, dmn, imported, opened, publish_draft, upload
from tests.support.bpmn import definitions, flows, on, process, tag, text
from tests.support.inbox import agent_files, process_file, user_task

CONNECTION, AGENT = agent_files("https://model.example", "https://bank.example")


@pytest.fixture
def mo(client_of):
    return client_of("mo", "modeler", "auditor", "operator")


def change(client, id, old, new):
    model = opened(client, id)
    assert old in model["content"]
    body = {"content": model["content"].replace(old, new), "revision": model["revision"]}
    return client.put(f"/api/v1/models/{id}", body).json()


def retire(client, *names):
    return client.post("/api/v1/deployments/retirements", {"retires": names}, "json")


def live(client):
    return {each["key"]: each["version"] for each in client.get("/api/v1/definitions").json()["results"]}


@pytest.mark.parametrize(
    "file",
    [
        FINANCE,
        process_file("a", user_task("a"), key="Process_1"),
        cmmn("c"),
        dmn("d.dmn", "d", "urn:d"),
        CONNECTION,
    ],
    ids=lambda file: file[0],
)
def test_a_second_import_is_given_its_own_id_and_lives_beside_the_first(mo, file):
    first, second = imported(mo, file), imported(mo, file)
    publish_draft(mo, first)
    assert publish_draft(mo, second).status_code == 400
    assert mo.post(f"/api/v1/models/{second}/own-ids", {"revision": 1, "name": "Копия"}).status_code == 200
    assert publish_draft(mo, second).status_code == 201
    assert list(live(mo).values()) == [1, 1]
    assert not opened(mo, first)["replaced"]


@pytest.mark.long
def test_sheets_with_names_in_other_scripts_get_ids_of_their_own(mo):
    sheet = b"Order,Activity\n1,Check\n"
    made = upload(
        mo, *((name, sheet) for name in ("Приём.csv", "Отпуск.csv", "Отпуск.csv")), path="models/import"
    )
    assert [each["defines"][0][1] for each in made.json()["results"]] == ["priem", "otpusk", "otpusk-2"]


def test_a_changed_id_is_announced_and_the_old_one_stops_its_timer_when_retired(mo):
    start = tag("startEvent", "s", on("timer", text("timeCycle", "R/PT1H")))
    id = imported(mo, ("p.bpmn", definitions(process("old", start, user_task("a"), flows("s > a")))))
    publish_draft(mo, id)
    (warning,) = (each for each in change(mo, id, '"old"', '"new"')["problems"] if "live" in each["message"])
    assert "no longer defines process 'old'" in warning["message"]
    preview = mo.get(f"/api/v1/models/{id}/publish").json()
    assert (preview["version"], [(one["key"], one["users"]) for one in preview["left_behind"]]) == (
        1,
        [("old", [])],
    )
    assert publish_draft(mo, id, retires=["process:old"]).status_code == 201
    assert live(mo) == {"new": 1}
    assert [each.version.key for each in StartSubscription.objects.all()] == ["new"]
    assert (opened(mo, id)["retired"], opened(mo, id)["replaced"]) == (False, False)


def test_a_renamed_connection_stays_listed_until_nothing_uses_it(mo):
    connection, agent = imported(mo, CONNECTION), imported(mo, AGENT)
    publish_draft(mo, agent)
    change(mo, connection, "clerk-bank", "bank")
    assert publish_draft(mo, connection).status_code == 201
    assert [each["key"] for each in opened(mo, connection)["live"]] == ["clerk-bank", "bank"]
    assert "while it is used by agent 'clerk'" in retire(mo, "connection:clerk-bank").json()["detail"]
    change(mo, agent, "clerk-bank", "bank")
    publish_draft(mo, agent)
    assert retire(mo, "connection:clerk-bank").status_code == 201
    assert live(mo) == {"clerk": 2, "bank": 1}
    changes = mo.get("/api/v1/administration").json()["results"]
    assert [one["facts"]["definition"] for one in changes if one["kind"] == "definition.retired"] == [
        "connection 'clerk-bank'"
    ]


def test_a_retired_process_starts_nothing_while_its_cases_finish_and_can_come_back(mo):
    id = imported(mo, process_file("a", user_task("a")))
    publish_draft(mo, id)
    case = mo.post("/api/v1/cases", {"definition": "p"}).json()["id"]
    assert retire(mo, "process:p").status_code == 201
    assert (opened(mo, id)["retired"], opened(mo, id)["replaced"], live(mo)) == (True, False, {})
    assert "is published" in mo.post("/api/v1/cases", {"definition": "p"}).json()["detail"]
    (task,) = mo.get(f"/api/v1/tasks?case={case}").json()["results"]
    assert mo.post(f"/api/v1/tasks/{task['id']}/complete", {"variables": {}}, "json").status_code == 200
    assert mo.post(f"/api/v1/cases/{case}/replay").json()["matches"]
    assert mo.post("/api/v1/holds", {"kind": "definition", "key": "p", "why": "x"}).status_code == 201
    assert publish_draft(mo, id).json()["definitions"][0]["version"] == 2
    assert not opened(mo, id)["retired"]


def test_a_retirement_is_all_or_nothing_and_says_what_is_wrong(mo):
    upload(mo, FINANCE, process_file("a", user_task("a", form="approval")))
    assert "not live" in retire(mo, "process:p", "process:q").json()["detail"]
    assert "such as connection:bank" in retire(mo, "p").json()["detail"]
    assert "both published and retired" in upload(mo, FINANCE, retires="form:approval").json()["detail"]
    assert len(live(mo)) == 2
    assert retire(mo, "form:approval", "process:p").status_code == 201
    newcomer = process_file("a", user_task("a", form="approval"), key="q")
    assert "neither published" in upload(mo, newcomer).json()["detail"]
