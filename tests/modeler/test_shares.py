"""Versions on a share of new cases."""

from itertools import cycle

import pytest

from audit.evidence.stored import evidence_of
from cases.models import Case
from kirto.accounts import sign_off, workspaces
from kirto.accounts.people import add_user
from kirto.engine import Reference
from modeler import pinning
from modeler.models import Share, Version
from modeler.publishing import NotPublished, publish
from tests.support import diagrams, dmn
from tests.support.bpmn import extend, tag
from tests.support.inbox import case_file, form_file, human_task, process_file, user_task
from tests.support.proposals import deploy, limited, on_record
from tests.support.workspaces import Department

DECIDE = tag(
    "businessRuleTask", "decide", extend(tag("kirto:calledDecision", ref="fee", resultVariable="fee"))
)


@pytest.fixture(autouse=True)
def lots(monkeypatch):
    """On a share of 10%, every other start gets it, beginning with the first."""
    drawn = cycle([9, 10])
    monkeypatch.setattr(pinning, "randbelow", lambda below: next(drawn))


def fee(amount):
    return "fee.dmn", dmn.MINIMAL.replace("DECISION", "fee").replace("100", str(amount)).encode()


def on_share(runtime, *files, **more):
    return publish(list(files), runtime.admin, share=10, **more).share.id


def fees(runtime, key="p"):
    return [runtime.case(runtime.start(key))["variables"]["fee"] for _ in range(2)]


def versions():
    return list(Case.objects.order_by("started_at").values_list("version", flat=True))


def test_a_limit_is_tried_compared_and_promoted_under_its_own_number(runtime):
    runtime.publish(limited(200))
    runtime.start("p", amount=300)
    id = on_share(runtime, limited(500))
    cases = [runtime.start("p", amount=300) for _ in range(4)]
    runtime.complete(cases[1], approved=False)
    assert versions() == [1, 2, 1, 2, 1] and runtime.replays(cases[0])
    (model,) = runtime.get("models")["results"]
    assert (model["version"], model["replaced"], runtime.get("definitions")["results"][0]["version"]) == (
        1,
        False,
        1,
    )

    sides = runtime.get(f"insights/p/shares/{id}")
    names = ("started", "completed", "running", "with_tasks", "decided", "rejected")
    assert [[sides[side][name] for name in names] for side in ("live", "tried")] == [
        [2, 1, 1, 2, 1, 1],
        [2, 2, 0, 0, 0, 0],
    ]

    promoted = runtime.post(f"shares/{id}/promote", expect=201)
    assert [each["version"] for each in promoted["definitions"]] == [2]
    for _ in range(2):
        runtime.start("p", amount=300)
    assert versions()[5:] == [2, 2] and runtime.get(f"insights/p/shares/{id}") == sides
    (model,) = runtime.get("models")["results"]
    assert (model["version"], model["changed"]) == (2, False)
    assert "promoted it already" in runtime.post(f"shares/{id}/withdraw", expect=409)["detail"]
    assert [len(on_record(f"share.{what}")) for what in ("started", "promoted")] == [1, 1]


def test_a_decision_on_a_share_reaches_processes_and_case_models_and_is_withdrawn(runtime):
    task = tag("planItem", "price", definitionRef="d") + tag(
        "decisionTask", "d", decisionRef="fee", kirto_resultVariable="fee"
    )
    runtime.publish(fee(1), process_file("decide", DECIDE), case_file(task, human_task("a"), key="c"))
    id = on_share(runtime, fee(2))
    assert (fees(runtime), fees(runtime, "c"), Share.objects.get().definitions) == (
        [2, 1],
        [2, 1],
        ["c", "p"],
    )

    runtime.post(f"shares/{id}/withdraw", user=add_user("olga", ["operator"]))
    assert fees(runtime) == [1, 1]
    runtime.post(f"shares/{id}/promote", expect=409)
    runtime.publish(fee(3))
    assert (fees(runtime), Version.objects.get(key="fee", latest=True).number) == ([3, 3], 3)


@pytest.mark.parametrize("how", ["message", "signal", "timer", "offer"])
def test_every_kind_of_start_is_drawn(runtime, how):
    events = {"message": diagrams.message("go"), "signal": diagrams.signal("go")}
    events |= {"timer": diagrams.timer("R/PT1H", "timeCycle"), "offer": ""}
    start = diagrams.event("startEvent", "start", events[how])
    runtime.publish(diagrams.process("p", diagrams.user_task("old"), start=start))
    on_share(
        runtime, diagrams.process("p", diagrams.user_task("new", form="note"), start=start), form_file("note")
    )
    if how == "offer":
        workspaces.add("shop", None)
        runtime.post("offers", {"kind": "process", "key": "p", "to": "shop"})
        shop = Department(runtime, "shop")
        shop.publish(diagrams.process("caller", '<callActivity id="call" calledElement="p"/>'))
    for _ in range(2):
        if how == "offer":
            shop.start("caller")
        elif how != "timer":
            runtime.post(f"{how}s", {"name": "go"})
        runtime.work()
        runtime.wait(minutes=61)
    assert versions() == [2, 1]


def test_a_starter_cannot_choose_a_side(runtime):
    runtime.publish(limited(200))
    on_share(runtime, limited(500))
    pat = add_user("pat", ["participant"])
    for _ in range(2):
        runtime.post("cases", {"definition": "p", "version": 1, "variables": {"amount": 1}}, user=pat)
    assert versions() == [2, 1]
    for user in (pat, runtime.admin):
        assert (
            "cannot be asked for"
            in runtime.post("cases", {"definition": "p", "version": 2}, user=user, expect=409)["detail"]
        )

    body, once = {"definition": "p", "variables": {"amount": 1}}, {"Idempotency-Key": "k"}
    assert len({runtime.post("cases", body, headers=once)["id"] for _ in range(2)}) == 1


def test_what_one_side_refuses_is_refused_on_both(runtime):
    runtime.publish(fee(1), process_file("decide", DECIDE))
    pat, body = add_user("pat", ["participant"]), {"definition": "p", "variables": {"approved": True}}
    runtime.post("cases", body, user=pat)
    on_share(runtime, process_file("a", user_task("a")))
    for _ in range(2):
        runtime.post("cases", body, user=pat, expect=403)


def test_publishing_another_model_does_not_offer_to_take_a_tried_draft_along(runtime):
    runtime.publish(fee(1), process_file("decide", DECIDE))
    table, process = (Version.objects.get(key=key).draft for key in ("fee", "p"))
    saved = runtime.request("PUT", f"models/{table.id}", {"content": fee(2)[1].decode(), "revision": 1})
    runtime.post(f"models/{table.id}/publish", {"revision": saved["revision"], "share": 10})
    assert runtime.get(f"models/{process.id}/publish")["changed"] == []
    assert runtime.get(f"models/{table.id}/publish")["version"] == 2


def test_what_cannot_go_on_a_share_or_beside_one_is_refused_with_the_reason(runtime):
    other = process_file("a", user_task("a", form="note"), key="other")
    runtime.publish(fee(1), form_file("note"), form_file("unused"), process_file("decide", DECIDE), other)
    changed_form = form_file("unused", {"type": "textfield", "key": "x"})
    for files, more, reason in (
        ([fee(1)], {}, "live already"),
        ([changed_form], {}, "no case could try it"),
        ([fee(2)], {"retires": [Reference("form", "unused")]}, "retired for only a share"),
        ([process_file("decide", DECIDE, start_form="note")], {}, "how the process 'p' is started"),
    ):
        with pytest.raises(NotPublished, match=reason):
            on_share(runtime, *files, **more)

    on_share(runtime, fee(2))
    for file in (fee(3), process_file("decide > a", DECIDE, user_task("a"))):
        with pytest.raises(NotPublished, match="Promote or withdraw that share first"):
            runtime.publish(file)
    runtime.publish(changed_form, fee(1))
    on_share(runtime, process_file("b", user_task("b"), key="other"))
    runtime.publish(fee(2))
    assert list(Share.objects.order_by("id").values_list("status", flat=True)) == ["promoted", "running"]


def test_with_sign_off_the_share_and_its_promotion_are_each_a_proposal(runtime, client_of):
    runtime.publish(limited(200))
    sign_off.change(runtime.admin, True)
    ann, bob, cy = (client_of(name, "modeler") for name in ("ann", "bob", "cy"))

    def post(client, path, expect):
        reply = client.post(f"/api/v1/{path}", {}, "json")
        assert reply.status_code == expect, reply.content
        return reply.json()

    def tried(limit):
        proposal = deploy(ann, limited(limit), share=10)
        assert "Only 10% of new cases get these versions." in "\n".join(proposal["lines"])
        assert not Share.objects.filter(status="running")
        post(bob, f"proposals/{proposal['id']}/approve", 200)
        return Share.objects.get(status="running").id

    id = tried(900)
    promotion = post(ann, f"shares/{id}/promote", 202)
    post(ann, f"shares/{id}/withdraw", 200)
    assert "withdrawn from its share" in post(bob, f"proposals/{promotion['id']}/approve", 409)["detail"]

    id, drawn = tried(500), runtime.start("p", amount=1)
    with pytest.raises(NotPublished, match="needs a sign-off"):
        runtime.publish(limited(500))
    promotion = post(cy, f"shares/{id}/promote", 202)
    assert promotion["summary"]["loosenings"] and Version.objects.get(latest=True).number == 1
    assert "one of its authors" in post(ann, f"proposals/{promotion['id']}/approve", 403)["detail"]
    post(bob, f"proposals/{promotion['id']}/approve", 200)
    assert (Version.objects.get(latest=True).number, Share.objects.get(id=id).status) == (3, "promoted")
    runtime.wait(minutes=10)
    later = runtime.start("p", amount=1)
    named = [evidence_of(case).listing.sign_offs[0].proposal for case in (drawn, later)]
    assert named == [Share.objects.get(id=id).deployment.proposal.id, promotion["id"]]
