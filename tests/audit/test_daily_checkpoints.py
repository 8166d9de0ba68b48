from datetime import UTC, datetime, timedelta

import pytest
from django.db import transaction

from audit import checkpoints
from audit.daily_checkpoints import making
from cases.models import Case
from kirto.accounts import workspaces
from kirto.events.models import Event
from kirto.notices.models import Notice
from tests.support.inbox import process_file, user_task


@pytest.fixture
def case(runtime, monkeypatch, tmp_path):
    monkeypatch.setattr(making, "folder", lambda: tmp_path)
    runtime.publish(process_file("a", user_task("a")))
    return runtime.start("p")


def next_day(runtime):
    yesterday = datetime.now(UTC) - timedelta(days=1)
    Case.objects.update(started_at=yesterday)
    Event.objects.update(time=yesterday)
    runtime.wait(times=2, minutes=1)


def made(runtime):
    return [event["data"] for event in runtime.get("events?type=checkpoint.made")["results"]]


@pytest.mark.filterwarnings("ignore:StreamingHttpResponse must consume")
def test_one_is_made_a_day_and_its_event_leads_to_the_signed_file(runtime, case, client_of):
    runtime.wait()
    assert made(runtime) == []
    next_day(runtime)
    runtime.wait(hours=1)
    (event,), auditor = made(runtime), client_of("audrey", "auditor")
    path = event["url"].removeprefix("http://127.0.0.1:8000")
    content = b"".join(auditor.get(path))
    assert content == making.kept()[0].read_bytes() and event["seal"]["signature"].encode() in content
    assert case in [mark.chain for mark in checkpoints.read_checkpoint(content)]
    workspaces.add("hr", None)
    assert auditor.get(path).status_code == 404 and b"checkpoint" not in auditor.get("/api/v1/events").content


def test_records_that_only_grew_or_were_erased_raise_no_alarm_and_old_files_go(runtime, case, monkeypatch):
    monkeypatch.setattr(making, "KEPT", 2)
    next_day(runtime)
    runtime.complete(case)
    next_day(runtime)
    runtime.post(f"cases/{case}/erase", {"why": "Asked"}, expect=204)
    next_day(runtime)
    assert [event["findings"] for event in made(runtime)] == [0, 0, 0] and not Notice.objects.exists()
    assert [path.stem for path in making.kept()] == [each["url"].split("/")[-1] for each in made(runtime)[1:]]


def test_a_rollback_shows_without_anyone_asking_and_its_evidence_stays(runtime, case):
    with transaction.atomic():
        runtime.complete(case)
        next_day(runtime)
        transaction.set_rollback(True)
    runtime.wait(minutes=1)
    assert [event["findings"] for event in made(runtime)] == [1]
    (evidence,) = (making.folder() / making.UNMATCHED).iterdir()
    assert str(evidence) in Notice.objects.get(kind="checkpoint.unmatched").body
    findings = map(checkpoints.check_against, checkpoints.read_checkpoint(evidence.read_bytes()))
    assert [case in each and "rolled back" in each for each in findings if each] == [True]
