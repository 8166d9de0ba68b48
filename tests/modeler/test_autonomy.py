"""Autonomy in proposals, in the search for paths that lack approvals, in Play and in renaming."""

import pytest

from kirto.accounts import sign_off
from modeler.renaming.xml_sites import process_file as sites_in
from tests.modeler.approvals.test_paths import said
from tests.modeler.proposals.test_loosening import found
from tests.support.approvals import pay
from tests.support.bpmn import each, flows
from tests.support.inbox import process_file
from tests.support.proposals import deploy
from tests.support.reviews import FORM, agent_step, invoice_case, invoice_process, reader, review_task

RULE = {"agreement": "0.9", "when": "=amount < 500", "segment": "=supplier"}
GRANTED = (
    "can now be passed without a person when amount < 500, once reviews of 'Read the invoice' for the same "
    "supplier show an agreement of 90%; 10% of those cases are still checked."
)


@pytest.mark.parametrize("model", [invoice_process, invoice_case])
@pytest.mark.parametrize(
    ("before", "change", "told"),
    [
        (None, {}, GRANTED),
        (RULE, {"agreement": "0.85"}, "is passed at an agreement of 85%, where it needed 90%."),
        (RULE, {"sample": "0.025"}, "has its spot checks lowered from 10% to 2.5%."),
        (RULE, {"when": ""}, "can be passed in any case, and no longer only when amount < 500."),
        (
            RULE,
            {"when": "=amount < 900"},
            "can be passed when amount < 900, and no longer only when amount < 500?",
        ),
        (
            RULE,
            {"segment": ""},
            "is passed on one record for all cases, in place of a record for each supplier.",
        ),
        (RULE, {"agreement": "0.95", "sample": "0.2"}, None),
    ],
)
def test_a_proposal_leads_with_autonomy_that_is_granted_or_loosened(model, before, change, told):
    assert found(model(before), model(RULE | change)) == ([f"'Check the invoice' {told}"] if told else [])


def test_granting_it_waits_for_a_sign_off_also_in_a_new_model(runtime, client_of):
    sign_off.change(runtime.admin, True)
    proposal = deploy(client_of("ann", "modeler"), invoice_process(RULE), FORM, reader())
    assert GRANTED in str(proposal).replace("\\'", "'")
    runtime.post("cases", {"definition": "p"}, expect=404)


def test_a_payment_that_needs_an_approval_from_a_task_that_can_be_passed_is_marked():
    def paying(approvals):
        check = review_task(RULE, approves="amount", candidateGroups="finance")
        ways = each("exclusiveGateway", "ok"), flows("ok >[=not(approved)] end")
        steps = agent_step(), check, pay(approvals=approvals)
        return said(process_file("assess > check > ok >[=approved] pay", *steps, *ways)[1])

    assert "after 'Check the invoice' was passed without a person, which is no approval" in paying("1")
    assert paying("=if amount >= 500 then 1 else 0") == ""


def test_play_offers_the_track_record_that_earns_it(runtime):
    runtime.publish(FORM, reader())
    new = {"type": "bpmn", "name": "P", "content": invoice_process({})[1].decode()}
    path = f"models/{runtime.post('models', new)['id']}/play"
    read = {"complete": "assess", "variables": {"amount": 250, "due": "soon"}}

    asked = runtime.post(path, {"steps": [read]})
    assert (asked["waiting"], asked["autonomies"]) == (["check"], [{"element": "check", "needed": 35}])
    passed = runtime.post(path, {"steps": [{"track_record": "check", "agreed": 35}, read]})
    assert passed["status"] == "completed"


def test_a_rename_reaches_its_expressions_with_or_without_a_marker():
    sites = sites_in(invoice_process({"when": "amount < 500", "segment": "supplier"})[1]).sites
    assert {"amount < 500", "supplier"} <= {site.text for site in sites if site.holds == "condition"}
