"""A proposal's back-test, its report, and the sign-offs in a case's evidence."""

import json

import msgspec
import pytest
from typer.testing import CliRunner

from audit.evidence.bundle import read_evidence
from audit.proposals import backtest_trial
from audit.proposals.report import read_report
from kirto.accounts import sign_off
from kirto.ledger.links import Broken
from kirto.ledger.store.chains import keyring
from kirto_web.cli import app
from modeler.proposals.models import Proposal
from tests.support.proposals import deploy, limited, on_record

LOST = "lost process:p#approve"


@pytest.fixture
def proposed(runtime, client_of):
    """Of four closed cases, those of 250.25 and 300 would need no approval under a limit of 500."""
    runtime.publish(limited(200))
    runtime.cases = [runtime.start("p", amount=amount) for amount in (50, 250.25, 300, 900)]
    for case in runtime.cases[1:]:
        runtime.complete(case)
    sign_off.change(None, True)
    runtime.ann, runtime.bob = client_of("ann", "modeler"), client_of("bob", "modeler")
    return f"proposals/{deploy(runtime.ann, limited(500))['id']}"


def approve(runtime, path):
    return runtime.post(f"{path}/approve", user=runtime.bob.user)


def exported(runtime, path):
    reply = runtime.bob.get(f"/api/v1/{path}")
    assert reply.status_code == 200, reply.content
    return reply.content


def test_the_back_test_counts_cases_and_money_and_a_dry_run_says_the_same(runtime, proposed):
    runtime.work()
    shown = runtime.get(proposed)
    (finding,) = shown["findings"]
    assert finding["figures"]["shifts"][LOST] == {"amount": "550.25"}
    assert shown["lines"][:2] == [
        "Loosens control:",
        "  Back-test: 2 cases would no longer go through 'approve'.",
    ]
    runtime.post(f"{finding['link'][1:]}/cancel", expect=409)
    assert deploy(runtime.ann, limited(500), dry_run=True, expect=200)["lines"] == shown["lines"]
    assert Proposal.objects.count() == 1


def test_nothing_is_approved_before_its_back_test_has_finished(runtime, proposed, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(backtest_trial, "WAIT_SECONDS", 0)
        refusal = runtime.post(f"{proposed}/approve", user=runtime.bob.user, expect=409)
    assert "still running" in refusal["detail"] and on_record("proposal.approved") == []
    (finding,) = approve(runtime, proposed)["findings"]
    assert finding["lines"][0] == "4 recent cases: 2 the same, 2 changed, 0 undetermined."


def test_amounts_in_different_currencies_are_never_added(runtime, proposed):
    for amount, currency in ((210, "EUR"), (400, "JPY"), (220.5, "eur")):
        runtime.complete(runtime.start("p", amount=amount, currency=currency))
    runtime.post(f"{proposed}/trials", expect=202)
    runtime.work()
    figures = runtime.get(proposed)["findings"][0]["figures"]
    sums = {"amount in EUR": "430.5", "amount in JPY": "400", "amount in no currency": "550.25"}
    assert (figures["shifts"][LOST], set(figures["stakes"])) == (sums, set(sums))
    assert figures["totals"]["amount in no currency"]["before"] == "1500.25"


def test_an_emergency_leaves_the_back_test_running_for_its_reviewer(runtime, proposed):
    runtime.post(f"{proposed}/emergency", {"reason": "Stuck"})
    runtime.work()
    case = runtime.start("p", amount=1)
    assert b"not yet reviewed" in exported(runtime, f"cases/{case}/evidence/page")
    runtime.post(f"{proposed}/review", user=runtime.bob.user)
    lines = read_report(exported(runtime, f"{proposed}/report")).lines()
    assert "  No longer with 'approve': a total amount of 550.25." in lines
    assert b"reviewed by bob" in exported(runtime, f"cases/{case}/evidence/page")


def test_erasing_a_case_takes_the_sums_and_leaves_a_report_that_verifies(runtime, proposed):
    runtime.work()
    approve(runtime, proposed)
    assert "550.25" in "".join(read_report(exported(runtime, f"{proposed}/report")).lines())
    runtime.post(f"cases/{runtime.cases[1]}/erase", {"why": "Asked"})
    content = exported(runtime, f"{proposed}/report")
    report = read_report(content)
    report.verify()
    kept = [
        content,
        runtime.get(proposed),
        bytes(Proposal.objects.get().findings),
        on_record("proposal.approved"),
    ]
    assert "550.25" not in str(kept) and report.figures == {}
    assert "  2 cases would no longer go through 'approve'." in report.lines()


def test_after_an_erasure_an_open_proposal_is_tried_again_on_the_cases_that_remain(runtime, proposed):
    runtime.work()
    runtime.post(f"cases/{runtime.cases[1]}/erase", {"why": "Asked"})
    assert "erased" in runtime.get(proposed)["findings"][0]["lines"][0]
    assert "Run it again" in runtime.post(f"{proposed}/approve", user=runtime.bob.user, expect=409)["detail"]
    runtime.post(f"{proposed}/trials", expect=202)
    runtime.work()
    assert runtime.get(proposed)["findings"][0]["figures"]["shifts"][LOST] == {"amount": "300"}


def test_the_report_verifies_offline_and_no_altered_one_does(runtime, proposed, tmp_path):
    runtime.work()
    approve(runtime, proposed)
    content, keys = exported(runtime, f"{proposed}/report"), tmp_path / "jwks.json"

    def check(content, trusted=None):
        keys.write_text(json.dumps(trusted or keyring().jwks()))
        (tmp_path / "report.json").write_bytes(content)
        return CliRunner().invoke(
            app, ["audit", "proposal", str(tmp_path / "report.json"), "--keys", str(keys)]
        )

    whole = check(content)
    assert whole.exit_code == 0 and "Approved by bob" in whole.output
    assert check(b"\xef\xbb\xbf" + msgspec.json.format(content)).exit_code == 0
    assert (check(content, {"keys": []}).exit_code, check(b"{}").exit_code) == (1, 2)
    for old, new in (
        (b"550.25", b"5.25"),
        (b"bob", b"eve"),
        (b"Publish", b"Retire"),
        (b"2 cases", b"0 cases"),
    ):
        assert check(content.replace(old, new)).exit_code == 1
        signed_again = read_report(content.replace(old, new))
        signed_again.sign(keyring().signer())
        with pytest.raises(Broken):
            signed_again.verify()


def test_a_cases_evidence_names_the_sign_off_of_each_version_that_it_ran_on(runtime, proposed):
    case = runtime.start("p", amount=700)
    id = approve(runtime, proposed)["id"]
    runtime.post(f"cases/{case}/migrate", {"why": "The new limit"})
    evidence = read_evidence(exported(runtime, f"cases/{case}/evidence"))
    evidence.verify()
    assert [(each.version, each.proposal) for each in evidence.listing.sign_offs] == [(1, None), (2, id)]
    page = exported(runtime, f"cases/{case}/evidence/page").decode()
    assert "Published by ada with no sign-off." in page and f"Proposal {id} by ann: signed off by bob" in page
