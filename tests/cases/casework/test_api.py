from pathlib import Path

import pytest

from modeler.publishing import publish

MODEL = Path(__file__).with_name("worked.cmmn")


class Worked:
    def __init__(self, client):
        publish([(MODEL.name, MODEL.read_bytes())], client.user)
        started = client.post("/api/v1/cases", {"definition": "worked"}, format="json")
        self.client, self.url = client, f"/api/v1/cases/{started.json()['id']}"

    def plan(self, client=None):
        return (client or self.client).get(f"{self.url}/plan").json()

    def items(self, client=None):
        return {item["element"]: item for item in self.plan(client)["items"]}

    def post(self, element, route, client=None, **body):
        url = f"{self.url}/plan/{self.items()[element]['node']}/{route}"
        return (client or self.client).post(url, body, format="json")

    def move(self, element, transition, client=None):
        return self.post(element, "transition", client, transition=transition)

    def change(self, item, operation, value=None):
        return self.post("plan", "file", item=item, operation=operation, value=value)


@pytest.fixture
def case(client_of):
    return Worked(client_of("root", "admin"))


def test_a_case_worker_starts_disables_and_completes_what_the_plan_offers(case, client_of):
    ana = client_of("ana", "participant")
    assert case.items(ana)["optional"]["transitions"] == ["manualStart", "disable"]
    assert case.move("optional", "disable", ana).status_code == 200
    assert case.items(ana)["optional"]["transitions"] == ["reenable"]

    refused = case.move("optional", "manualStart", ana)
    assert (refused.status_code, refused.json()["detail"]) == (
        409,
        "'optional' cannot be started: it is disabled.",
    )
    case.move("optional", "reenable", ana)
    case.move("optional", "manualStart", ana)
    assert "is still active" in case.move("plan", "complete", ana).json()["detail"]

    for element in ("optional", "intake"):
        task = case.items()[element]["task"]
        assert ana.post(f"/api/v1/tasks/{task}/complete", {"variables": {}}, format="json").status_code == 200
    assert case.move("plan", "complete", ana).json() == {"items": [], "discretionary": [], "file": []}
    assert ana.get(case.url).json()["status"] == "completed"


def test_planning_and_raising_an_event_take_the_authorised_role(case, client_of):
    operator, sam = client_of("olga", "operator"), client_of("sam", "participant", groups=["supervisors"])
    assert [row["barred"] for row in case.plan(operator)["discretionary"]] == [
        "Planning 'audit' takes the role supervisors."
    ]
    assert case.post("plan", "items", operator, item="audit").status_code == 403
    assert case.move("veto", "occur", operator).status_code == 403
    assert case.post("plan", "items", sam, item="nothing").status_code == 409

    assert case.post("plan", "items", sam, item="audit").status_code == 200
    assert (case.items()["audit"]["state"], case.items()["audit"]["planner"]) == ("active", "sam")
    assert case.move("veto", "occur", sam).status_code == 200
    assert case.client.get(case.url).json()["status"] == "terminated"


def test_only_an_operator_suspends_and_an_auditor_only_reads(case, client_of):
    ana, auditor = client_of("ana", "participant"), client_of("aud", "auditor")
    assert case.move("intake", "suspend", ana).status_code == 403
    assert case.move("optional", "manualStart", auditor).status_code == 403
    assert [item["transitions"] for item in case.items(auditor).values()] == [[]] * len(case.items())

    assert case.move("intake", "suspend", client_of("olga", "operator")).status_code == 200
    task = case.items()["intake"]["task"]
    assert (
        case.client.post(f"/api/v1/tasks/{task}/complete", {"variables": {}}, format="json").status_code
        == 409
    )


def test_a_participant_with_no_part_in_the_case_does_not_find_it(case, client_of):
    case.client.post(
        f"/api/v1/tasks/{case.items()['intake']['task']}/complete", {"variables": {}}, format="json"
    )
    stranger = client_of("stan", "participant")
    assert stranger.get(f"{case.url}/plan").status_code == 404
    assert case.move("optional", "manualStart", stranger).status_code == 404


def test_each_change_to_the_case_file_raises_its_own_event(case):
    assert case.change("claim", "update", {"a": 1}).status_code == 409
    case.change("claim", "create", {"a": 1})
    case.change("claim", "update", {"b": 2})
    case.change("photos", "create", "one.jpg")
    file = case.change("photos", "create", "two.jpg").json()["file"]
    assert [row["value"] for row in file] == [
        {"a": 1, "b": 2, "photos": ["one.jpg", "two.jpg"]},
        ["one.jpg", "two.jpg"],
    ]
    assert case.items()["recheck"]["state"] == "available"

    assert case.change("claim", "replace", {"c": 3}).json()["file"][0]["value"] == {"c": 3}
    assert case.items()["recheck"]["state"] == "active"
    assert case.change("claim", "delete").json()["file"][0]["value"] is None
    assert case.client.post(f"{case.url}/replay").json()["matches"] is True


def test_a_participant_adds_variables_with_a_transition_but_overwrites_none(case, client_of):
    ana = client_of("ana", "participant")
    case.change("claim", "create", {"amount": 10})

    def start(**variables):
        return case.post("optional", "transition", ana, transition="manualStart", variables=variables)

    assert start(claim={"amount": 9000}).status_code == 403
    assert start(note="Urgent").status_code == 200
    assert case.client.get(case.url).json()["variables"] == {"claim": {"amount": 10}, "note": "Urgent"}
