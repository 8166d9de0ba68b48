from datetime import timedelta

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.utils import timezone

from audit import checkpoints
from audit.erasure import erase_expired
from audit.replay import replay_file
from audit.stored_exports import export_of
from cases.erasure import ERASERS
from cases.models import Case
from kirto.ledger.links import Broken
from kirto.ledger.store import chains
from kirto.ledger.store.models import Chain, StoredLink
from tests.support.inbox import process_file, user_task

PRIVATE = "Quillon Private"


@pytest.fixture
def case(runtime):
    runtime.publish(process_file("check", user_task("check")))
    return runtime.start("p", business_key=PRIVATE, customer=PRIVATE)


def tables_holding(text):
    found = set()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {table}")
            if text in repr(cursor.fetchall()):
                found.add(table)
    return found


def test_erasing_leaves_the_data_in_no_table_and_the_record_says_erased(runtime, case, client_of):
    (task,) = runtime.get(f"tasks?case={case}")["results"]
    runtime.post(f"tasks/{task['id']}/comments", {"text": PRIVATE})
    file = SimpleUploadedFile(f"{PRIVATE}.txt", PRIVATE.encode())
    assert (
        client_of("pat", "participant")
        .post(f"/api/v1/tasks/{task['id']}/files", {"file": file}, "multipart")
        .status_code
        < 300
    )
    runtime.complete(case, note=PRIVATE)
    assert "ledger_link" in tables_holding(PRIVATE)

    runtime.post(f"cases/{case}/erase", {"why": "The customer asked"}, expect=204)

    assert tables_holding(PRIVATE) == set()
    assert runtime.case(case)["variables"] == {}
    assert runtime.post(f"cases/{case}/replay")["outcome"] == "erased"
    verdict = replay_file(b"".join(export_of(case).lines()))
    assert (verdict.outcome, verdict.finding) == ("erased", False)
    assert runtime.get(f"cases/{case}/links")["results"][-1]["input"]["why"] == "The customer asked"


# The record's own store erases `ledger`. Gate's trail has only salted digests of what a call carried.
NOTHING_OF_A_CASE = {
    "accounts": {
        "Workspace",
        "Membership",
        "Absence",
        "User",
        "Group",
        "ApiToken",
        "SignInLink",
        "SignInAttempt",
        "Secret",
        "Pairing",
        "SignOffRule",
    },
    "auth": {"Permission", "Group"},
    "calls": {"ConnectionTraffic", "EnvironmentVariable", "StopSwitch"},
    "cases": {"ChainCount", "KeyedVersion", "SentSignal", "Usage"},
    "contenttypes": {"ContentType"},
    "evaluations": {"Evaluation"},
    "fields": {"Backfill"},
    "inbound": {"Fingerprint", "Folder"},
    "gate": {
        "VirtualKey",
        "Spending",
        "Tally",
        "Share",
        "SpentPermit",
        "PeerTask",
        "TrailEntry",
        "PublishedRules",
    },
    "gate_rules": {"ProposalTrial"},
    "inbox": {"PeopleReview"},
    # They have only what outlines say, which erasure leaves.
    "journeys": {"Journey", "Stay", "Backlog"},
    "ledger": {"Chain", "StoredLink", "Installation"},
    "modeler": {
        "Offer",
        "Catalogue",
        "Draft",
        "SavedScenario",
        "Share",
        "Version",
        "Deployment",
        "StartSubscription",
    },
    "notices": {"Choice"},
    "passkeys": {"Passkey", "Holder", "SpentChallenge"},
    # A proposal keeps counts and salted digests. What it has of a scenario goes with the scenario.
    "proposals": {"Proposal", "ProposedDraft", "Event", "ScenarioRun", "LostScenario"},
    "plans": {"StoredBindings"},
    "reports": {"Following"},
    "saved_views": {"SavedView"},
    # The identity provider's people and groups.
    "scim": {"Person", "DirectoryGroup", "Member"},
    # They name a segment only by a keyed digest.
    "scorecards": {"Standing", "Stop"},
    "sessions": {"Session"},
    "subscriptions": {"Feed", "Subscription"},
}


def test_every_table_says_how_it_is_erased_or_is_known_to_have_nothing_of_a_case():
    erased = {table for tables in ERASERS.values() for table in tables}
    others = {model._meta.label for model in apps.get_models() if model not in erased}
    assert others == {f"{app}.{name}" for app, names in NOTHING_OF_A_CASE.items() for name in names}


def test_a_running_or_held_case_is_not_erased(runtime, case):
    assert "has ended" in runtime.post(f"cases/{case}/erase", {"why": "x"}, expect=409)["detail"]
    runtime.complete(case)
    runtime.request("PUT", f"cases/{case}/legal-hold", {"held": True, "why": "A dispute"})
    assert "legal hold" in runtime.post(f"cases/{case}/erase", {"why": "x"}, expect=409)["detail"]
    assert runtime.replays(case)


def test_the_retention_period_erases_old_cases_that_are_not_held(runtime, case, settings):
    held, recent = runtime.start("p"), runtime.start("p")
    for each in (case, held, recent):
        runtime.complete(each)
    runtime.request("PUT", f"cases/{held}/legal-hold", {"held": True, "why": "A dispute"})
    Case.objects.exclude(id=recent).update(ended_at=timezone.now() - timedelta(days=31))
    assert erase_expired() == 0
    settings.KIRTO_RETENTION_DAYS = 30
    assert erase_expired() == 1
    assert [str(each.id) for each in Case.objects.exclude(erased_at=None)] == [case]


def findings(checkpoint):
    against = map(checkpoints.check_against, checkpoints.read_checkpoint(checkpoint))
    return [each for each in (*against, *map(checkpoints.check, checkpoints.heads())) if each]


def test_a_checkpoint_finds_a_case_that_was_rolled_back_or_deleted(runtime, case):
    earlier = chains.head_of(case)
    runtime.complete(case)
    checkpoint = b"".join(checkpoints.write_checkpoint(checkpoints.heads()))
    runtime.start("p")
    assert findings(checkpoint) == []

    Chain.objects.filter(id=case).update(erased=True, seq=1, hash=earlier.hash, signature=earlier.signature)
    assert "rolled back" in checkpoints.check(chains.head_of(case))
    StoredLink.objects.filter(chain=case, seq=2).delete()
    assert checkpoints.check(chains.head_of(case)) is None
    assert findings(checkpoint) == [f"case {case}: rolled back to link 1; the checkpoint has it with 2 links"]

    Chain.objects.filter(id=case).delete()
    assert findings(checkpoint) == [f"case {case}: deleted; the checkpoint has it with 2 links"]
    assert list(checkpoints.cases_without_records()) == [f"case {case}: its record is missing"]


def test_a_checkpoint_with_a_head_taken_out_is_refused(runtime, case):
    _, *rest = checkpoints.write_checkpoint(checkpoints.heads())
    with pytest.raises(Broken, match="altered"):
        checkpoints.read_checkpoint(b"".join(rest))
