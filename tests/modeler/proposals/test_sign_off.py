"""In a workspace with sign-off, nothing changes what runs until a second person agrees."""

from importlib import import_module

import pytest
from django.apps import apps
from rest_framework.test import APIClient

from kirto.accounts import sign_off, tokens, workspaces
from kirto.accounts.models import ApiToken
from kirto.accounts.people import add_user
from modeler.models import Draft, Offer, SavedScenario, Version
from modeler.proposals import deciding, lost_scenarios
from modeler.proposals.models import Proposal
from modeler.publishing import NotPublished, publish
from tests.support.diagrams import connection
from tests.support.proposals import deploy, limited, on_record


@pytest.fixture
def team(runtime, client_of):
    runtime.publish(limited(200))
    sign_off.change(runtime.admin, True)
    return [client_of(name, "modeler") for name in ("ann", "bob", "cy")]


def act(client, id, verb, expect=200, **body):
    reply = client.post(f"/api/v1/proposals/{id}/{verb}", body, "json")
    assert reply.status_code == expect, reply.content
    return reply.json() if reply.content else None


def status(client, id):
    return client.get(f"/api/v1/proposals/{id}").json()["status"]


def live():
    return Version.objects.get(key="p", latest=True).number


def edit(client, limit):
    draft = Draft.objects.get(filename="p.bpmn")
    body = {"content": limited(limit)[1].decode(), "revision": draft.revision}
    return draft.id, client.put(f"/api/v1/models/{draft.id}", body, "json").json()["revision"]


def propose_draft(client, id, revision):
    reply = client.post(f"/api/v1/models/{id}/publish", {"revision": revision}, "json")
    assert reply.status_code == 202, reply.content
    return reply.json()


def with_token(token):
    client = APIClient()
    client.credentials(HTTP_AUTHORIZATION=f"Bearer {token}")
    return client


def test_a_deployment_waits_until_another_modeler_approves_it_once(team):
    ann, bob, cy = team
    made = deploy(ann, limited(500), note="Fewer approvals")
    assert (live(), made["status"], deploy(ann, limited(500), note="Fewer approvals")["id"]) == (
        1,
        "open",
        made["id"],
    )
    assert "one of its authors" in act(ann, made["id"], "approve", 403)["detail"]
    assert act(bob, made["id"], "approve", comment="Agreed")["status"] == "approved"
    assert "approved already" in act(cy, made["id"], "approve", 409)["detail"]
    assert (live(), Version.objects.get(latest=True).deployment.by) == (2, "ann")
    (signed,) = on_record("proposal.approved")
    assert (signed["by"], signed["facts"]["evidence"], signed["facts"]["comment"]) == (
        "bob",
        made["evidence"],
        "Agreed",
    )
    assert deploy(ann, limited(500), expect=201)["definitions"] == []


def test_an_approval_that_breaks_off_leaves_no_trace_and_can_be_given_again(team, monkeypatch):
    ann, bob, _ = team
    id = deploy(ann, limited(500), scenario(600, "[approve]"))["id"]
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(lost_scenarios, "acknowledge", lambda proposal: 1 / 0)
        deciding.approve(Proposal.objects.get(id=id), bob.user, None, "")
    assert (status(bob, id), live(), on_record("proposal.approved")) == ("open", 1, [])
    assert not SavedScenario.objects.exists()
    act(bob, id, "approve")
    assert (live(), SavedScenario.objects.count()) == (2, 1)


def test_publishing_itself_refuses_a_change_that_nobody_signed(team):
    with pytest.raises(NotPublished, match="needs a sign-off"):
        publish([limited(500)], None)
    assert live() == 1


def test_a_rejected_or_withdrawn_proposal_is_never_published(team):
    ann, bob, _ = team
    first = deploy(ann, limited(500))["id"]
    assert act(bob, first, "reject", comment="Too much")["events"][-1]["text"] == "Too much"
    second = deploy(ann, limited(400))["id"]
    act(bob, second, "withdraw", 403)
    act(ann, second, "withdraw", 204)
    for id in (first, second):
        act(bob, id, "approve", 409)
        act(ann, id, "again", 409)
    assert live() == 1


def test_everyone_who_edited_the_draft_is_an_author_until_it_is_published(team):
    ann, bob, cy = team
    edit(bob, 900)
    made = propose_draft(ann, *edit(ann, 500))
    assert made["authors"] == ["ann", "bob"]
    assert deploy(cy, limited(500))["authors"] == ["cy", "bob", "ann"]
    act(bob, made["id"], "approve", 403)
    act(cy, made["id"], "approve")
    assert propose_draft(cy, *edit(cy, 300))["authors"] == ["cy"]


def test_an_edit_voids_it_even_if_it_is_undone(team):
    ann, bob, _ = team
    id = propose_draft(ann, *edit(ann, 500))["id"]
    edit(ann, 5000), edit(ann, 500)
    assert "was edited after it was proposed" in act(bob, id, "approve", 409)["detail"]
    first, second = deploy(ann, limited(600))["id"], deploy(ann, limited(700))["id"]
    assert (status(bob, first), status(bob, second), live()) == ("void", "open", 1)


def test_another_publication_voids_it_and_it_can_be_made_again(team):
    ann, bob, cy = team
    limit, bank = deploy(ann, limited(500))["id"], deploy(bob, connection("bank", "http://127.0.0.1:9"))["id"]
    act(cy, bank, "approve")
    assert "Something else was published" in act(cy, limit, "approve", 409)["detail"]
    again = act(bob, limit, "again", 202)
    assert again["authors"] == ["bob", "ann"]
    act(cy, again["id"], "approve")
    assert live() == 2


def test_no_service_account_or_borrowed_token_is_a_second_person(team, client_of):
    ann, bob, _ = team
    mia, ci = client_of("mia", "manager", "modeler"), add_user("ci", ["modeler"], service=True)

    def token(client, **body):
        return with_token(client.post("/api/v1/tokens", {"name": "x", **body}, "json").json()["token"])

    by_pipeline = deploy(token(mia, user="ci"), limited(500))
    assert by_pipeline["authors"] == ["ci", "mia"]
    act(mia, by_pipeline["id"], "approve", 403)
    id, as_bob = deploy(ann, limited(400))["id"], token(mia, user="bob")
    assert "service account" in act(with_token(tokens.issue(ci)), id, "approve", 403)["detail"]
    for borrowed in (as_bob, token(as_bob)):
        assert "mia issued this token" in act(borrowed, id, "approve", 403)["detail"]

    assert (
        as_bob.put("/api/v1/session/password", {"password": "a long way round 7"}, "json").status_code == 403
    )

    assert mia.post("/api/v1/users/bob/sign-in-link").status_code < 300
    (caveat,) = act(token(bob), by_pipeline["id"], "approve")["events"][-1]["caveats"]
    assert caveat.startswith("mia, an author, made a sign-in link for bob")


def test_the_issuers_of_older_tokens_are_found_in_the_record(team, runtime):
    tokens.issue(team[0].user, "lent", runtime.admin), tokens.issue(runtime.admin, "own", runtime.admin)
    ApiToken.objects.update(issued_by="")
    import_module("kirto.accounts.migrations.0008_token_issuers").find_issuers(apps, None)
    assert list(ApiToken.objects.exclude(issued_by="").values_list("name", "issued_by")) == [("lent", "ada")]


def test_a_workspace_can_require_passing_scenarios_and_deleting_one_is_told(team, runtime):
    ann, bob, _ = team
    text = "start: p\nvariables: {amount: 300}\nsteps:\n  - expect: {waiting: [approve]}"
    saved = SavedScenario.objects.create(draft=Draft.objects.get(), name="Order A-17", text=text)
    runtime.request("PATCH", "workspaces/default", {"passing_scenarios": True})
    made = deploy(ann, limited(500))
    assert made["summary"]["coverage"][0]["failed"] == [saved.id]
    assert "A-17" not in str(made["summary"]) and made["scenarios"][0]["name"] == "Order A-17"
    assert "1 scenario would fail" in act(bob, made["id"], "approve", 409)["detail"]
    assert ann.delete(f"/api/v1/models/{saved.draft_id}/scenarios/{saved.id}").status_code == 204
    act(bob, made["id"], "approve", 409)
    again = deploy(ann, limited(500))
    assert "ann has deleted or changed 1 scenario since the last sign-off." in str(again["lines"])
    act(bob, again["id"], "approve")
    assert "deleted" not in str(deploy(ann, limited(600))["lines"])


def scenario(amount, waiting):
    text = (
        f"name: Large\nstart: p\nvariables: {{amount: {amount}}}\nsteps:\n  - expect: {{waiting: {waiting}}}"
    )
    return "p.bpmn.large.scenario.yaml", text.encode()


def test_scenarios_that_come_with_a_deployment_judge_it_and_are_saved_only_with_it(team, runtime):
    ann, bob, _ = team
    runtime.request("PATCH", "workspaces/default", {"passing_scenarios": True})
    old, new = scenario(300, "[approve]"), scenario(600, "[approve]")

    def saved():
        return [each.text.encode() for each in SavedScenario.objects.all()]

    assert deploy(ann, limited(200), old, expect=201)["scenarios"] == [old[0]]
    deploy(ann, limited(500), new, ("broken.form", b"{"), expect=400)
    deploy(ann, limited(500), (new[0], b"\xff"), expect=400), deploy(ann, new, share=5, expect=400)
    assert deploy(ann, limited(500), new, dry_run=True, expect=200)["failures"] == []
    failing = deploy(ann, limited(500), scenario(400, "[approve]"))
    assert "1 scenario would fail" in act(bob, failing["id"], "approve", 409)["detail"]

    made = deploy(ann, limited(500), new)
    assert "Deploy its folder again" in act(ann, failing["id"], "again", 409)["detail"]
    assert "  It replaces 1 saved scenario." in made["lines"] and saved() == [old[1]]
    assert [(each["before"], each["failure"]) for each in made["brought"]] == [(old[1].decode(), None)]
    assert (act(bob, made["id"], "approve")["brought"], saved()) == ([], [new[1]])

    deploy(ann, limited(500), scenario(1, "[]"), expect=201)
    assert "ann has deleted or changed 1 scenario" in str(deploy(ann, limited(9000))["lines"])
    moved = deploy(ann, ("q.bpmn", limited(9000)[1]), replaces="p.bpmn")
    assert "The replaced file keeps its 1 scenario" in str(moved["lines"])


def test_an_emergency_needs_an_admin_and_a_reason_and_waits_for_a_review(team, client_of):
    ann, bob, _ = team
    root = client_of("root", "admin")
    id = deploy(ann, limited(500))["id"]
    act(bob, id, "emergency", 403, reason="Now")
    act(root, id, "emergency", 400, reason=" ")
    act(root, id, "emergency", reason="Refunds are stuck")

    def waiting():
        return [each["status"] for each in bob.get("/api/v1/proposals?view=waiting").json()["results"]]

    assert (live(), waiting()) == (2, ["emergency"])
    act(root, id, "review", 403), act(ann, id, "review", 403), act(bob, id, "review")
    assert waiting() == []
    assert on_record("proposal.emergency")[0]["facts"]["comment"] == "Refunds are stuck"


def test_retiring_offering_and_binding_plans_wait_too(team, runtime):
    ann, bob, _ = team
    workspaces.add("hr", None)
    offer = runtime.post("offers", {"kind": "process", "key": "p", "to": "hr"}, expect=202)
    assert (offer["loosens"], Offer.objects.count()) == (1, 0)
    act(bob, offer["id"], "approve")
    runtime.request("DELETE", f"offers/{Offer.objects.get().id}")

    bindings = {"roles": {"dba": {"users": ["ann"]}}}
    binding = runtime.request("PUT", "plans/bindings", {"bindings": bindings}, expect=202)
    assert runtime.get("plans/bindings")["bindings"] == {}
    runtime.post("plans", {"goal": "Pay", "bindings": bindings}, expect=403)
    act(bob, binding["id"], "approve")
    assert runtime.get("plans/bindings")["bindings"] == bindings

    retirement = ann.post("/api/v1/deployments/retirements", {"retires": ["process:p"]}, "json")
    assert (retirement.status_code, live()) == (202, 1)
    act(bob, retirement.json()["id"], "approve")
    assert not Version.objects.filter(latest=True).exists()


def test_nobody_goes_back_to_an_old_version_alone(team, runtime):
    ann, bob, _ = team
    act(bob, deploy(ann, limited(100))["id"], "approve")
    start = {"definition": "p", "version": 1, "variables": {"amount": 150}}
    assert "needs a sign-off" in runtime.post("cases", start, expect=403)["detail"]
    case = runtime.start("p", amount=150)
    preview = runtime.post("migrations/preview", {"definition": "p", "version": 1, "cases": [case]})
    assert "needs a sign-off" in str(preview)
    assert (deploy(ann, limited(200))["status"], live()) == ("open", 2)
    retirement = ann.post("/api/v1/deployments/retirements", {"retires": ["process:p"]}, "json")
    act(bob, retirement.json()["id"], "approve")
    assert "needs a sign-off" in str(
        runtime.post(f"cases/{case}/migrate", {"version": 1, "why": "Back"}, expect=409)
    )
    assert "there is none to compare it with" in str(deploy(ann, limited(9000))["lines"])


def test_whoever_signs_may_be_the_one_who_allows_a_secret(team, client_of):
    ann, bob, _ = team
    id = deploy(ann, connection("bank", "http://127.0.0.1:9", secretRef="bank-key"))["id"]
    assert "Only an admin" in act(bob, id, "approve", 409)["detail"]
    assert (status(bob, id), on_record("proposal.approved")) == ("open", [])
    act(client_of("root", "admin"), id, "approve")


def test_only_an_admin_turns_sign_off_off_and_the_record_says_so(team, runtime):
    ann = team[0]
    assert ann.patch("/api/v1/workspaces/default", {"sign_off": False}, "json").status_code == 403
    runtime.request("PATCH", "workspaces/default", {"sign_off": False})
    assert [each["by"] for each in on_record("sign_off.waived")] == ["ada"]
    deploy(ann, limited(500), expect=201)
