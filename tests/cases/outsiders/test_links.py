from email import message_from_bytes, policy
from email.message import EmailMessage
from uuid import uuid4

import pytest
from django.conf import settings

from audit.evidence.timeline import Timeline
from cases.outsiders.addresses import address_of
from kirto.accounts import workspaces
from kirto.connectors.task_links import with_link, without_links
from kirto.ledger.store import chains
from kirto.record import Record
from kirto.record.reading import steps_in
from modeler.pinning import source
from tests.audit.test_erasure import tables_holding
from tests.support import case_models as cmmn
from tests.support.bpmn import extend, tag
from tests.support.diagrams import process, timer, user_task
from tests.support.files import is_stored, upload
from tests.support.inbox import Person, form_file, incidents
from tests.support.mailbox import mailbox  # noqa: F401
from tests.support.outsiders import DELIVERY, Outsider, address_in, fresh_limits, invite, mail_connection  # noqa: F401

CONFIRM = user_task("confirm", form="delivery", link="P7D")
ORDER = {"order": {"number": "A-7", "margin": 42}, "budget": 900}


@pytest.fixture
def mailed(runtime, mailbox):  # noqa: F811
    """Sends the mail that is due, and gives its recipients."""
    runtime.publish(DELIVERY, mail_connection(settings.EMAIL_PORT))

    def recipients():
        runtime.work()
        sent, mailbox.messages = mailbox.messages, []
        return [Outsider(runtime, address_in(each)) for each in sorted(sent, key=lambda each: each["To"])]

    return recipients


def flow(source, target):
    return f'<sequenceFlow id="{source}_{target}" sourceRef="{source}" targetRef="{target}"/>'


def after(duration, interrupting=True):
    head = f'<boundaryEvent id="late" attachedToRef="confirm" cancelActivity="{str(interrupting).lower()}">'
    return f"{head}{timer(duration)}</boundaryEvent>"


def told(case):
    record = Record(steps_in(chains.page_of(case, 0, 100)), source)
    return [event.title for event in Timeline(record, {}).events]


def test_a_mailed_link_shows_one_form_takes_its_fields_once_and_is_stored_nowhere(runtime, mailed):
    runtime.publish(process("p", invite(), CONFIRM))
    terms, private = upload(runtime.admin, b"terms", "terms.txt"), upload(runtime.admin, b"ours", "ours.txt")
    case = runtime.start("p", terms=terms, private=private, **ORDER)
    (sam,) = mailed()

    assert sam.open()["variables"] == {"order": {"number": "A-7"}, "terms": terms}
    assert (sam.fetch(terms), sam.fetch(private)) == (b"terms", 404)
    assert tables_holding(sam.code.rpartition(".")[2][:20]) == set()
    assert Person(runtime, "pat").tasks() == incidents(runtime) == []
    # A right guess at a variable is refused in the same words as a wrong one.
    assert sam.send(400, parcels=1, budget=900) == sam.send(400, parcels=1, budget=1)
    for wrong in ({"parcels": 0}, {"parcels": 1, "approved": True}, {"parcels": 1, "note": private}):
        sam.send(400, **wrong)
    note, unused = sam.upload(b"3 parcels"), sam.upload(b"the wrong file")
    sam.send(parcels=3, note=note)

    assert runtime.case(case)["variables"]["parcels"] == 3
    assert sam.send(410, parcels=4)["reason"] == sam.open(410)["reason"] == "answered"
    assert (sam.fetch(terms), is_stored(note), is_stored(unused)) == (410, True, False)
    assert "an outsider completed “confirm” through link 1" in told(case)
    assert runtime.replays(case)
    runtime.post(f"cases/{case}/erase", {"why": "Asked for"}, expect=204)
    assert not is_stored(note)
    sam.open(410)


def test_a_link_expires_and_one_made_by_hand_replaces_it_and_bars_its_maker(runtime, mailed):
    runtime.publish(process("p", invite(), CONFIRM, user_task("check", notBy="confirm")))
    olga, pat = Person(runtime, "olga", "operator"), Person(runtime, "pat")
    case = runtime.start("p", **ORDER)
    (sam,) = mailed()
    task = olga.task()
    runtime.wait(days=7)
    assert sam.send(410, parcels=1)["reason"] == "expired"
    assert olga.get(f"tasks/{task}")["link"] == {"works_until": None}

    pat.do(task, "link", 404)
    Person(runtime, "audrey", "auditor").do(task, "link", 403)
    first, second = (Outsider(runtime, olga.do(task, "link", 201)["url"]) for _ in range(2))
    assert first.open(410)["reason"] == "closed"
    second.send(parcels=1)

    assert "an outsider completed “confirm” through link 3, which olga had made" in told(case)
    olga.complete(pat.task(), 403)
    olga.do(pat.task(), "link", 409)
    assert runtime.replays(case)


def test_a_link_dies_with_a_cancel_and_a_changed_one_or_another_workspace_opens_nothing(runtime, mailed):
    runtime.publish(process("p", invite(), CONFIRM))
    workspaces.add("hr", None)
    case = runtime.start("p", **ORDER)
    (sam,) = mailed()
    Outsider(runtime, f"{sam.code}.").open()
    for code in (sam.code.replace(".1.", ".2."), sam.code[:-5], "", "é.é.é"):
        Outsider(runtime, code).open(404)
    for workspace in ("hr", "nowhere"):
        Outsider(runtime, sam.code, workspace=workspace).open(404)
    runtime.post(f"cases/{case}/suspend", {"why": "Fraud is suspected"})
    assert sam.send(409, parcels=1)["detail"] == "This cannot be taken at the moment. Please try again later."
    runtime.post(f"cases/{case}/cancel", {"why": "Not needed"})
    assert sam.send(410, parcels=1)["reason"] == "closed"


def test_a_reminder_adds_a_link_and_a_new_round_ends_the_old_ones(runtime, mailed):
    remind = after("P1D", False) + invite("remind") + flow("late", "remind")
    again = after("P3D").replace('"late"', '"over"') + flow("over", "invite")
    runtime.publish(process("p", invite(), CONFIRM, beside=remind + again))
    runtime.start("p", **ORDER)
    (first,) = mailed()
    runtime.wait(days=1)
    (reminded,) = mailed()
    assert first.open() == reminded.open()
    runtime.wait(days=2)
    (next_round,) = mailed()
    assert first.open(410) == reminded.open(410)
    next_round.send(parcels=1)


def test_operators_hear_of_an_overdue_answer_and_the_outsider_sees_no_title(runtime, mailed, mailbox):  # noqa: F811
    confirm = user_task("confirm", form="delivery", link="P7D", dueIn="P1D", title="Budget ${budget}")
    runtime.publish(process("p", invite(), confirm))
    Person(runtime, "olga", "operator", email="olga@example.com")
    Person(runtime, "pat", email="pat@example.com")
    runtime.start("p", **ORDER)
    (sam,) = mailed()
    assert sam.open()["name"] == "confirm"
    runtime.wait(days=2, times=3)
    assert mailbox.take() == [("olga", "Overdue: confirm")]


def test_each_of_several_suppliers_opens_only_their_own_task(runtime, mailed):
    each = '<multiInstanceLoopCharacteristics kirto:collection="=orders" kirto:elementVariable="order"/>'
    ways = flow("s", "invite") + flow("invite", "confirm")
    inside = f'<startEvent id="s"/>{invite(to="=order.to")}{CONFIRM}{ways}'
    runtime.publish(process("p", f'<subProcess id="ask">{each}{inside}</subProcess>'))
    case = runtime.start("p", orders=[{"number": name, "to": f"{name}@example.org"} for name in "abc"])
    a, b, c = mailed()
    b.send(parcels=2)
    assert [one.open()["variables"]["order"]["number"] for one in (a, c)] == ["a", "c"]
    assert runtime.case(case)["waiting"] == ["confirm", "confirm"]


@pytest.mark.parametrize(
    "first, event, second", [("invite", "complete", "confirm"), ("confirm", "start", "invite")]
)
def test_in_cmmn_the_mail_comes_before_the_task_or_after_it(runtime, mailed, first, event, second):
    inputs = {"connection": "mail", "to": "sam@example.org", "subject": "Delivery", "link": "confirm"}
    given = (tag("kirto:input", name=name, value=value) for name, value in inputs.items())
    mail = tag("task", "invite_def", extend(tag("kirto:taskDefinition", None, *given, type="email:send")))
    items = cmmn.plan_item(first), cmmn.plan_item(second, entry="then"), cmmn.sentry("then", first, event)
    runtime.publish(
        cmmn.case_file("c", *items, mail, cmmn.human_task("confirm", form="delivery", link="P1D"))
    )
    case = runtime.start("c", **ORDER)
    (sam,) = mailed()
    sam.send(parcels=2)
    assert runtime.case(case)["status"] == "completed"
    assert runtime.replays(case)


def test_a_link_follows_a_migration_and_dies_with_one_that_takes_it_away(runtime, mailed):
    runtime.publish(process("p", invite(), CONFIRM))
    case = runtime.start("p", **ORDER)
    (sam,) = mailed()
    runtime.publish(process("p", invite(link="renamed"), CONFIRM.replace("confirm", "renamed")))
    runtime.post(f"cases/{case}/migrate", {"version": 2, "mapping": {"confirm": "renamed"}, "why": "Newer"})
    sam.open()
    runtime.publish(process("p", user_task("renamed", form="delivery")))
    runtime.post(f"cases/{case}/migrate", {"version": 3, "why": "Staff do it now"})
    sam.send(410, parcels=1)
    assert Person(runtime, "pat").names() == ["renamed"]
    assert runtime.replays(case)


@pytest.mark.parametrize("hidden", [{}, {"conditional": {"hide": "=false"}}])
def test_a_form_that_later_asks_for_an_approval_gets_none_by_link(runtime, mailed, hidden):
    runtime.publish(process("p", invite(), CONFIRM))
    runtime.publish(form_file("delivery", {"type": "checkbox", "key": "approved", **hidden}))
    case = runtime.start("p")
    (sam,) = mailed()
    sam.send(409 if hidden else 410, approved=True)
    assert runtime.case(case)["variables"] == {}


def test_a_mail_server_that_quotes_the_link_does_not_put_it_on_the_record(runtime, mailed, mailbox):  # noqa: F811
    async def refuse(server, session, envelope):
        mailbox.quoted = address_in(message_from_bytes(envelope.content, policy=policy.default))
        return f"554 Blocked {mailbox.quoted}"

    mailbox.handle_DATA = refuse
    runtime.publish(process("p", invite(), CONFIRM))
    case = runtime.start("p")
    mailed()
    assert "Blocked" in runtime.case(case)["incidents"][0]["message"]
    assert tables_holding(mailbox.quoted.rpartition(".")[2][:20]) == set()
    assert Outsider(runtime, mailbox.quoted).open(409)["reason"] == "early"


def test_only_a_line_of_its_own_takes_the_link():
    assert with_link("See https://x.example/?{link}", "URL") == "See https://x.example/?{link}\n\nURL"
    assert with_link("Hi\n {link}\r\nBye", "URL") == "Hi\nURL\nBye"


@pytest.mark.parametrize("encoding", ["8bit", "quoted-printable", "base64"])
def test_a_reply_that_quotes_a_link_loses_its_secret_and_nothing_else(encoding):
    address = address_of(uuid4(), 12)
    written = f"Grüße\n> {address}\n> {address[:70]}\n> {address[70:]}\nEnd\n"
    reply = EmailMessage(policy.SMTP)
    reply.set_content(written, cte=encoding)
    reply.add_attachment(bytes(range(256)), maintype="application", subtype="pdf")

    text, attachment = message_from_bytes(without_links(bytes(reply)), policy=policy.default).iter_parts()

    blanked = f"{address[:-44]}{'x' * 43}k"
    assert text.get_content().splitlines() == [
        "Grüße",
        f"> {blanked}",
        f"> {blanked[:70]}",
        f"> {blanked[70:]}",
        "End",
    ]
    assert attachment.get_content() == bytes(range(256))
