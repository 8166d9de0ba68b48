from uuid import uuid4

import pytest

from kirto.accounts import workspaces
from tests.support import case_models as cmmn
from tests.support.diagrams import process, user_task
from tests.support.files import fetch, upload
from tests.support.inbox import form_file
from tests.support.outsiders import DELIVERY, Outsider, fresh_limits  # noqa: F401
from tests.support.workspaces import Department


def public(key="p", settings='public="true"'):
    start = '<startEvent id="start" kirto:form="delivery"/>'
    written = f"<extensionElements><kirto:caseSettings {settings}/></extensionElements>"
    return process(key, user_task("check"), start=start, beside=written)


@pytest.fixture
def visitor(runtime):
    runtime.publish(DELIVERY, public(), public("private", ""))
    return lambda key="p", **more: Outsider(runtime, uuid4().hex, f"forms/{key}", **more)


def test_a_visit_starts_one_case_with_the_forms_fields_and_its_own_files(runtime, visitor):
    sam, other = visitor(), visitor()
    assert sam.open().keys() == {"name", "form", "editable", "variables", "max_file_bytes"}
    for foreign in (other.upload(b"not yours"), upload(runtime.admin, b"ours", "ours.txt")):
        sam.send(400, parcels=1, note=foreign)
    sam.send(400, parcels=1, budget=5)
    note = sam.upload(b"1 parcel")

    receipt = sam.send(201, parcels=1, note=note)
    assert receipt == sam.send(201, parcels=1, note=note)
    sam.send(409, parcels=2)

    (case,) = runtime.get(f"cases?search={receipt['reference']}")["results"]
    assert (case["starter"], case["variables"]) == ("an outsider", {"parcels": 1, "note": note})
    assert fetch(runtime.admin, case["id"], note) == b"1 parcel"
    assert runtime.replays(case["id"])


def test_what_is_not_public_looks_like_what_does_not_exist(runtime, visitor):
    workspaces.add("hr", None)
    closed = (
        visitor("private"),
        visitor("nothing"),
        visitor("%00"),
        visitor(workspace="hr"),
        visitor(workspace="x"),
    )
    told = [each.open(404) for each in closed] + [
        closed[0].send(404, parcels=1),
        closed[0].upload(b"x", expect=404),
    ]
    assert {each["detail"] for each in told} == {"There is no form at this address."}
    runtime.publish(public(settings=""))
    visitor().send(404, parcels=1)


def test_a_cmmn_case_of_another_workspace_starts_there(runtime, visitor):
    workspaces.add("hr", None)
    name, content = cmmn.case_file("c", cmmn.plan_item("a"), cmmn.human_task("a"))
    content = content.replace(b"<case ", b'<case kirto:form="delivery" ')
    settings = b'<extensionElements><kirto:caseSettings public="true"/></extensionElements><caseFileModel'
    Department(runtime, "hr").publish(DELIVERY, (name, content.replace(b"<caseFileModel", settings)))
    visitor("c", workspace="hr").send(201, parcels=1)
    assert (len(Department(runtime, "hr").cases()), runtime.get("cases")["results"]) == (1, [])


def test_a_taken_key_tells_nothing_of_its_case_and_no_form_approves(runtime, visitor):
    runtime.publish(public(settings='public="true" key="=parcels" unique="always"'))
    visitor().send(201, parcels=1)
    refusal = visitor().send(409, parcels=1)
    assert (refusal["detail"], "case" in refusal) == ("This has been sent in already.", False)
    runtime.publish(form_file("delivery", {"type": "checkbox", "key": "approved"}))
    visitor().send(403, approved=True)
    visitor().upload(b"x", expect=400)


def test_one_address_and_all_together_are_limited(runtime, visitor, settings):
    settings.KIRTO_PUBLIC_STARTS_PER_HOUR = 3
    visitor(address="2001:db8::1").send(201, parcels=1)
    assert visitor(address="2001:db8::2").send(429, parcels=1)["retry_after"] > 3000
    for host, status in ((1, 201), (2, 201), (3, 429)):
        visitor(address=f"192.0.2.{host}").send(status, parcels=1)
    runtime.wait(hours=1)
    visitor(address="192.0.2.4").send(201, parcels=1)
    guesser = Outsider(runtime, "guess", address="192.0.2.5")
    assert [guesser.client.get(guesser.url).status_code for _ in range(121)][-2:] == [404, 429]


def test_uploads_are_limited_in_size_and_in_all(visitor, settings):
    settings.KIRTO_MAX_PUBLIC_FILE_BYTES = 2
    sam = visitor()
    sam.upload(b"big", expect=413)
    for number in range(10, 21):
        sam.upload(str(number).encode(), expect=201 if number < 20 else 409)
    visitor().upload(b"ok")


def test_a_visitors_start_is_held_to_the_declared_inputs(runtime, visitor):
    runtime.publish(public(settings='public="true" inputs="parcels: date"'))
    assert [each["field"] for each in visitor().send(400, parcels=1)["errors"]] == ["parcels"]
