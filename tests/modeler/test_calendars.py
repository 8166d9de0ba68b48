"""Every way of publishing a calendar fixes its holidays, and nothing asks the library afterwards."""

import json
import sys
from datetime import UTC, datetime

import pytest

from audit.replay import replay
from audit.stored_exports import export_of
from kirto.accounts import sign_off
from kirto.engine import models
from kirto.engine.calendars import public_holidays
from modeler.models import Draft, Version
from modeler.pinning import source
from tests.support.calendars import calendar_file, timer
from tests.support.diagrams import catch, feel_script, process
from tests.support.proposals import deploy

YEAR = datetime.now(UTC).year
WAITS = process(
    "p",
    feel_script("s", "open", 'is working day(@"2030-01-01", "office")'),
    catch("t", timer("P3D", "office")),
)


def live():
    version = Version.objects.get(kind="calendar", latest=True)
    return version.number, json.loads(source(version.source_id)).get("holidays")


def by_upload(client):
    deploy(client, calendar_file(), expect=201)


def from_the_editor(client):
    name, content = calendar_file()
    body = {"type": "calendar", "name": "office", "content": content.decode()}
    draft = client.post("/api/v1/models", body, "json").json()
    assert Draft.objects.get().filename == name
    reply = client.post(f"/api/v1/models/{draft['id']}/publish", {"revision": draft["revision"]}, "json")
    assert reply.status_code == 201, reply.content


@pytest.mark.parametrize("way", [by_upload, from_the_editor])
def test_publishing_fixes_the_holidays_once(runtime, client_of, way):
    way(client_of("ann", "modeler"))
    number, holidays = live()
    assert (holidays["of"], holidays["firstYear"], holidays["lastYear"]) == ("DE-BY", YEAR - 10, YEAR + 20)
    assert holidays["dates"]["2030-01-06"] == "Epiphany"
    runtime.publish(calendar_file())
    runtime.publish(Draft.objects.get().file)
    assert live() == (number, holidays)
    runtime.publish(calendar_file(subdivision="BE", holidays=holidays))
    assert "2030-01-06" not in live()[1]["dates"]


def test_a_proposal_holds_the_dates_that_are_signed_off(runtime, client_of, monkeypatch):
    runtime.publish(calendar_file(hours="08:00-16:00"))
    sign_off.change(runtime.admin, True)
    proposal = deploy(client_of("ann", "modeler"), calendar_file())
    assert "a change to its working hours" in json.dumps(
        runtime.get(f"proposals/{proposal['id']}"), default=str
    )
    monkeypatch.setattr(public_holidays, "_listed", None)
    assert client_of("bob", "modeler").post(f"/api/v1/proposals/{proposal['id']}/approve").status_code == 200
    assert live()[0] == 2 and live()[1]["dates"]["2030-01-01"]


def test_a_case_runs_and_its_export_replays_without_the_library(runtime, monkeypatch):
    runtime.publish(calendar_file(), WAITS)
    monkeypatch.setitem(sys.modules, "holidays", None)
    for name in ("_listed", "countries", "subdivisions"):
        monkeypatch.setattr(public_holidays, name, None)
    models._compiled.clear()
    case = runtime.start("p")
    runtime.wait(days=2, hours=22)
    assert runtime.case(case)["status"] == "running"
    runtime.wait(days=14)
    assert (runtime.case(case)["status"], runtime.case(case)["variables"]) == ("completed", {"open": False})
    models._compiled.clear()
    export = export_of(case)
    assert replay(export).derived_links == len(export.links) == 2


def test_a_model_needs_the_calendar_that_it_names(runtime, client_of):
    refusal = deploy(client_of("ann", "modeler"), WAITS, expect=400)
    assert "calendar 'office' is neither published nor among these files" in json.dumps(refusal)


def test_the_editor_tries_a_draft_and_renews_its_holidays(runtime):
    def tried(**changes):
        asked = {"year": 2030, "start": "2029-12-28T10:00", "duration": "P3D"}
        return runtime.post("calendars/try", asked | {"content": calendar_file(**changes)[1].decode()})

    fresh = tried()
    assert (fresh["due"], fresh["renewed"]) == ("2030-01-03T09:00:00Z", None)
    assert {"date": "2030-12-24", "name": None} in fresh["days_off"]
    ended = tried(holidays={"of": "DE-BY", "firstYear": 2020, "lastYear": 2029, "dates": {}})
    assert (ended["due"], ended["days_off"]) == (None, None) and "for 2030" in ended["problem"]
    assert tried(holidays=ended["renewed"])["renewed"] is None
    assert {"code": "BY", "name": "Bayern"} in runtime.get("calendars/regions?country=DE")["results"]
    runtime.get("calendars/regions?country=XX", expect=400)
    runtime.post("calendars/try", {"content": "{"}, expect=400)
