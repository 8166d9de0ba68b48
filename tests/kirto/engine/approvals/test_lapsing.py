"""An approval is of values, and a step counts the people whose approvals stand."""

import pytest

from kirto.engine import Library
from kirto.engine.approvals.standing import still_standing
from kirto.engine.entries import JobCreated
from kirto.engine.errors import Refused
from kirto.engine.inputs import DeliverSignal, RetryIncident
from kirto.engine.operations import MigrateCase, MoveToken, SkipWork
from kirto.engine.step import Step
from tests.support.approvals import AT, Driven, approve, over, pay
from tests.support.bpmn import boundary, flows, on, tag, text
from tests.support.inbox import process_file, user_task

MISSING = ["APPROVAL_MISSING"]


def line(*elements, path="approve > wait > pay", **variables):
    return Driven(process_file(path, *elements, user_task("wait")), **({"amount": 250} | variables))


def test_a_step_goes_with_the_approvals_that_stand():
    case = line(approve(), pay())
    task = case.task()
    case.approve("ann")
    case.set(amount=250.00, note="unrelated")
    case.do("bob")
    (job,) = case.waits(JobCreated)
    assert (job.inputs, job.approvals, job.needs) == ({"amount": 250}, (task.id,), 1)


def change_by_skipping(case):
    case.take(SkipWork(case.task().node, variables={"amount": "990"}, at=AT, by="olga"))


def change_and_change_back(case):
    case.set(amount=990)
    case.set(amount=250)
    case.do("bob")


@pytest.mark.parametrize(
    "change", [change_by_skipping, change_and_change_back, lambda case: case.do("bob", amount=990)]
)
def test_an_approval_lapses_by_any_route(change):
    case = line(approve(), pay())
    case.approve("ann")
    change(case)
    assert (case.paid(), case.incidents()) == ([], MISSING)
    assert "ann's approval of amount has lapsed" in case.message()
    case.take(RetryIncident(next(iter(case.state.incidents)), at=AT))
    assert (case.paid(), case.incidents()) == ([], MISSING)


def test_a_signal_that_changes_a_value_lapses_it_and_bars_its_sender():
    hear = tag("intermediateCatchEvent", "hear", on("signal", signalRef="news"))
    case = Driven(process_file("approve > hear > pay", approve(), hear, pay()), amount=250)
    case.approve("ann")
    case.take(DeliverSignal("news", {"amount": "990"}, at=AT, by="bob"))
    case.ask_again()
    with pytest.raises(Refused, match="other than bob"):
        case.approve("bob")


def test_only_the_listed_part_is_watched_and_an_unset_one_must_stay_unset():
    case = line(approve(approves="invoice.iban, discount"), pay(), invoice={"iban": "DE1"})
    case.approve("ann")
    case.set(invoice={"iban": "DE1", "note": "late"})
    assert not case.state.approvals.given[min(case.state.approvals.given)].lapsed
    case.do("bob", discount=5)
    assert "approval of discount has lapsed" in case.message()


@pytest.mark.parametrize("past", [SkipWork, MoveToken, "no"])
def test_going_past_the_approval_approves_nothing(past):
    case = line(approve(), pay())
    if past == "no":
        case.do("ann", approved=False)
    else:
        more = {"to": "wait"} if past is MoveToken else {"variables": {"approved": True}}
        case.take(past(case.task().node, at=AT, by="olga", **more))
    case.do("bob")
    assert (case.paid(), case.incidents()) == ([], MISSING)
    with pytest.raises(Refused, match="nobody to ask again"):
        case.ask_again()


def test_how_many_are_needed_may_depend_on_the_case():
    step = pay(approvals="=if amount > 200 then 1 else 0")
    assert Driven(process_file("pay", step), amount=200).paid() == [200]
    assert Driven(process_file("pay", step), amount=201).incidents() == MISSING
    for undecided in ("99000", None):
        assert Driven(process_file("pay", step), amount=undecided).incidents() == ["EXPRESSION_FAILED"]


@pytest.mark.parametrize(
    ("needed", "code"),
    [("${amount > 200 ? 1 : 0}", "EXPRESSION_FAILED"), ("${amount / 250}", "VARIABLE_UNSET")],
)
def test_a_missing_amount_is_not_converted_to_a_small_one(needed, code):
    step = pay(approvals=needed)
    assert Driven(process_file("pay", step), amount=250).incidents() == MISSING
    assert Driven(process_file("pay", step), amount=None).incidents() == [code]


def test_lowering_the_amount_by_hand_needs_no_approval_but_raising_the_limit_does():
    for change, paid in (({"amount": 100}, [100]), ({"limit": 1000}, [])):
        case = line(pay(approvals="=if amount > limit then 1 else 0"), path="wait > pay", limit=200)
        case.set(**change)
        case.do("bob")
        assert case.paid() == paid


def script(id, expression, variable):
    return tag(
        "scriptTask", id, text("script", expression), scriptFormat="feel", kirto_resultVariable=variable
    )


@pytest.mark.parametrize("change", [{"net": 990}, {"manager": "olga"}])
def test_whoever_set_what_a_value_or_the_approver_comes_from_is_barred(change):
    elements = script("gross", "net * 1.2", "amount"), approve(assignee="=manager")
    case = line(*elements, path="wait > gross > approve", net=1, manager="ann")
    case.set(**change)
    case.do("bob")
    with pytest.raises(Refused, match="other than olga"):
        case.approve("olga")


def test_what_is_computed_from_an_approved_value_cannot_be_overwritten_unseen():
    elements = approve(), script("in_cents", "amount * 100", "cents"), pay(amount="=cents")
    case = line(*elements, path="approve > in_cents > wait > pay")
    case.approve("ann")
    case.set(cents=99)
    case.do("bob")
    assert case.incidents() == MISSING
    case.ask_again()
    assert case.asked() == {"amount": 250, "cents": 99}
    case.approve("ann")
    assert case.paid() == [99]


def test_a_no_in_the_next_round_ends_the_yes_of_the_last():
    case = line(approve(), pay())
    case.approve("ann")
    case.take(MoveToken(case.task().node, "approve", at=AT))
    case.do("bob", approved=False)
    case.do("cy")
    assert case.incidents() == MISSING


def test_every_task_is_asked_again_and_its_people_may_change_places():
    case = line(approve("a"), approve("b", notBy="a"), pay(), path="a > b > wait > pay")
    case.approve("ann")
    case.approve("bob")
    case.do("cy", amount=990)
    case.ask_again()
    case.approve("bob")
    case.take(RetryIncident(next(iter(case.state.incidents)), at=AT))
    with pytest.raises(Refused, match="other than bob"):
        case.approve("bob")
    assert case.paid() == []
    case.approve("ann")
    assert case.paid() == [990]


def test_asking_again_sees_the_whole_variable_and_follows_a_renamed_task():
    groups = '=if invoice.amount > invoice.limit then "board" else "finance"'
    settings, step = {"approves": "invoice.amount", "candidateGroups": groups}, pay(amount="=invoice.amount")
    case = line(approve(**settings), step, invoice={"amount": 250, "limit": 500})
    case.approve("ann")
    case.library.add(
        *process_file("check > wait > pay", approve("check", **settings), user_task("wait"), step)
    )
    case.take(MigrateCase(case.library.pins(case.state.definition), {"approve": "check"}, at=AT, by="ada"))
    case.do("bob", invoice={"amount": 990, "limit": 500})
    case.ask_again()
    assert case.task().candidate_groups == ("board",)


@pytest.mark.parametrize(
    ("first", "second", "enough"),
    [
        (("ann", ""), ("bob", ""), True),
        (("ann", ""), ("ann", ""), False),
        (("bob", "ann"), ("ann", ""), False),
        (("bob", "ann"), ("bob", "cy"), False),
        (("bob", "ann"), ("cy", "ann"), False),
    ],
)
def test_one_person_is_never_two_approvers(first, second, enough):
    case = Driven(process_file("a > b > pay", approve("a"), approve("b"), pay(approvals="2")), amount=5)
    for by, absent in (first, second):
        case.approve(by, standing_for=absent)
    assert case.paid() == ([5] if enough else [])


def test_an_approval_of_other_values_does_not_replace_one_that_lapsed():
    case = line(approve(), approve("payee", "iban"), pay(), path="approve > payee > wait > pay", iban="DE1")
    case.approve("ann")
    case.approve("bob")
    case.do("cy", amount=990)
    assert "are of other values" in case.message()
    case.ask_again()
    case.approve("ann")
    assert case.paid() == [990]


def test_a_later_no_takes_back_the_same_persons_yes():
    case = Driven(process_file("a > b > pay", approve("a"), approve("b"), pay()), amount=5)
    case.approve("ann")
    case.do("ann", approved=False)
    assert case.incidents() == MISSING


def test_the_starter_and_whoever_set_a_value_are_barred_unless_the_task_allows_it():
    case = line(approve(), pay())
    case.set(amount=300)
    case.set(by="ann", amount=300, note="no change to the amount")
    for person, absent in (("sam", ""), ("olga", ""), ("bob", "olga")):
        with pytest.raises(Refused, match="someone other than"):
            case.approve(person, standing_for=absent)
    case.approve("ann")

    case = line(approve(selfApproval="true"), pay())
    case.set(by="sam", amount=300)
    case.approve("sam")
    case.do("sam")
    assert case.paid() == [300]


def test_a_yes_needs_an_answer_a_value_and_if_signed_a_signature():
    with pytest.raises(Refused, match="true or false"):
        line(approve(), pay()).do("ann", approved="yes")
    with pytest.raises(Refused, match="no such value"):
        line(approve(approves="amuont"), pay()).approve("ann")
    case = line(approve(signed="true"), pay())
    with pytest.raises(Refused, match="passkey"):
        case.approve("ann")
    case.do("ann", approved=False)


def test_asking_again_shows_what_changed_and_goes_to_whoever_the_new_value_is_for():
    task = approve(candidateGroups='=if amount > 500 then "board" else "finance"')
    case = line(task, pay())
    case.approve("ann")
    case.set(amount=990)
    case.do("bob")
    case.ask_again()
    asked = case.task()
    assert (asked.candidate_groups, asked.details) == (("board",), {"before": {"amount": 250}, "by": "ann"})
    with pytest.raises(Refused, match="asked already"):
        case.ask_again()
    for barred in ("sam", "olga"):
        with pytest.raises(Refused, match="someone other than"):
            case.approve(barred)
    case.approve("cy")
    assert (case.paid(), case.incidents()) == ([990], [])


def test_each_of_several_approvers_is_asked_again_in_turn():
    each = approve(loop=over("=people", "person"), candidateGroups="", assignee="=person", notBy="approve")
    case = line(each, pay(approvals="2"), people=["ann", "bob"])
    case.approve("ann")
    case.approve("bob")
    case.do("cy", amount=990)
    case.ask_again()
    for name in ("ann", "bob"):
        assert (case.task().assignee, case.paid()) == (name, [])
        case.approve(name)
    assert case.paid() == [990]


def test_a_value_that_now_needs_more_people_asks_for_them():
    case = line(approve(), pay(approvals="=if amount > 500 then 2 else 1"))
    case.approve("ann")
    case.do("bob", amount=990)
    case.ask_again()
    case.approve("ann")
    with pytest.raises(Refused, match="other than ann"):
        case.approve("ann")
    case.approve("cy")
    assert case.paid() == [990]


@pytest.mark.parametrize("caught", [True, False])
def test_a_no_to_the_new_values_is_a_business_error(caught):
    catch = [boundary("no", "pay", on("error")), user_task("tell"), flows("no > tell")] if caught else []
    case = line(approve(), pay(), *catch)
    case.approve("ann")
    case.do("bob", amount=990)
    case.ask_again()
    case.do("ann", approved=False, reason="Too much")
    assert (case.paid(), case.incidents()) == ([], [] if caught else ["APPROVAL_REFUSED"])
    assert caught or "ann did not approve the values: Too much" in case.message()
    assert not caught or case.task().element == "tell"


def test_a_job_that_waits_to_be_sent_loses_an_approval_that_lapses():
    case = Driven(process_file("approve > pay", approve(), pay()), amount=250)
    case.approve("ann")
    (job,) = case.waits(JobCreated)

    def shortfall():
        return still_standing(Step(case.state, case.case.models, AT), job).shortfall(job.needs)

    assert shortfall() is None
    case.set(amount=990)
    assert "has lapsed" in shortfall()


def test_an_open_task_approves_what_its_new_version_lists():
    case = Driven(process_file("approve", user_task("approve", candidateGroups="finance")), amount=5)
    case.set(amount=6)
    case.library.add(*process_file("approve > pay", approve(), pay()))
    case.take(MigrateCase(case.library.pins(case.state.definition), at=AT, by="ada"))
    for barred in ("sam", "olga"):
        with pytest.raises(Refused, match="someone other than"):
            case.approve(barred)
    case.approve("ann")
    assert case.paid() == [6]


@pytest.mark.parametrize(
    ("element", "problem"),
    [
        (approve(candidateGroups=""), "must name who may do it"),
        (approve(approves="=amount + 1"), "approves lists variables"),
        (approve(approves="", signed="true"), "must list the variables"),
        (approve(signed="yes"), "true or false"),
        (user_task("approve", aproves="amount"), "did you mean 'approves'"),
        (pay("approve", approvals="two"), "whole number"),
        (pay("approve").replace("approvals", "approval"), "did you mean 'approvals'"),
    ],
)
def test_settings_that_would_approve_nothing_are_errors(element, problem):
    found = Library().add(*process_file("approve", element)).problems
    assert [each.severity for each in found if problem in each.message] == ["error"]
