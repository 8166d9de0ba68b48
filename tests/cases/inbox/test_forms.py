from datetime import UTC, datetime

import pytest
from rest_framework.exceptions import ValidationError

from kirto.engine import feel
from kirto.engine.values import normalize
from kirto.forms import submissions
from tests.support.bpmn import each, flows, model, tag
from tests.support.inbox import Person, form_file, process_file, user_task

NOW = datetime(2030, 6, 15, tzinfo=UTC)
OPTIONS = [{"label": "A", "value": "a"}, {"label": "One", "value": 1}]


def field(kind, key="x", **settings):
    return {"type": kind, "key": key, **settings}


def submit(components, sent, **variables):
    form = normalize({"components": components})
    try:
        return submissions.accepted(form, normalize(variables), normalize(sent), NOW)
    except ValidationError as error:
        return {"refused": {name: str(message) for name, message in error.detail.items()}}


@pytest.mark.parametrize(
    ("one", "good", "bad", "cause"),
    [
        (field("textfield"), "é\0", 5, "Expected text"),
        (field("textarea", validate={"required": True}), "a", "", "required"),
        (field("textfield", validate={"minLength": 2}), "ab", "a ", "at least 2"),
        (field("textfield", validate={"maxLength": 2}), "ab", "abc", "at most 2"),
        (field("textfield", validate={"pattern": r"^A-\d+$"}), "A-1", "B-1", "matches"),
        (field("textfield", validate={"validationType": "email"}), "a@example.com", "a@", "email"),
        (field("textfield", validate={"validationType": "phone"}), "+4930123456", "12", "phone"),
        (field("number"), 19.99, "19.99", "Expected a number"),
        (field("number"), 0, True, "Expected a number"),
        (field("number", serializeToString=True), "19.99", "NaN", "Expected a number"),
        (field("number", validate={"min": 1}), 1, 0, "at least 1"),
        (field("number", validate={"max": "=limit"}), 200, 200.01, "at most 200"),
        (field("number", decimalDigits=2), 1.25, 1.255, "2 decimal places"),
        (field("number", increment="0.05"), 0.15, 0.16, "multiple of 0.05"),
        (field("checkbox"), False, "true", "true or false"),
        (field("checkbox", validate={"required": True}), True, False, "required"),
        (field("select", values=OPTIONS), 1, True, "one of a, 1"),
        (field("radio", valuesKey="colours"), "red", "blue", "one of red"),
        (field("taglist", valuesExpression="=colours"), ["red"], ["red", "blue"], "one of red"),
        (field("checklist", values=OPTIONS), [], "a", "a list"),
        (field("datetime", subtype="date"), "2030-02-28", "2030-02-30", "such as 2030-01-31"),
        (field("datetime", subtype="time"), "14:30+02:00", "25:00", "such as 14:30"),
        (
            field("datetime", subtype="datetime", disallowPassedDates=True),
            "2030-06-15T08:00Z",
            "2030-01-01T08:00Z",
            "passed",
        ),
    ],
)
def test_a_field_takes_what_its_rules_allow(one, good, bad, cause):
    facts = {"limit": 200, "colours": ["red"]}
    assert submit([one], {"x": good}, **facts) == normalize({"x": good})
    assert cause in submit([one], {"x": bad}, **facts)["refused"]["x"]


@pytest.mark.parametrize("lock", [{"readonly": True}, {"disabled": True}, {"readonly": "=not(unlocked)"}])
def test_a_locked_field_may_be_repeated_but_not_changed(lock):
    form = [field("number", "amount", **lock), field("checkbox", "unlocked")]
    assert submit(form, {"amount": 50}, amount=50, unlocked=False) == {}
    assert submit(form, {"amount": 5000, "unlocked": True}, amount=50, unlocked=False)["refused"].keys() == {
        "amount"
    }


def test_what_the_form_lacks_is_refused_by_name():
    refused = submit([field("textfield", "a.b")], {"a": {"b": "x", "c": 1}, "amount": 1}, amount=2)["refused"]
    assert refused == dict.fromkeys(["a.c", "amount"], "The form has no editable field of this name.")


def test_a_nested_field_changes_only_its_own_part():
    form = [{"type": "group", "path": "customer", "components": [field("textfield", "email")]}]
    changed = submit(form, {"customer": {"email": "new"}}, customer={"email": "old", "tier": "gold"})
    assert changed == {"customer": {"email": "new", "tier": "gold"}}


def test_a_hidden_field_is_neither_required_nor_taken():
    reason = field("textfield", "reason", validate={"required": True}, conditional={"hide": "=ok"})
    form = [field("checkbox", "ok"), reason]
    assert submit(form, {"ok": True, "reason": "stale"}) == {"ok": True}
    assert submit(form, {"ok": False})["refused"].keys() == {"reason"}


def test_a_field_that_is_not_sent_keeps_its_value_or_takes_its_default():
    form = [field("number", "amount", validate={"required": True}), field("number", "copies", defaultValue=1)]
    assert submit(form, {}, amount=5) == {"copies": 1}


def test_a_date_that_comes_back_unchanged_stays_a_date():
    day = feel.evaluate('date("2030-01-31")')
    assert submit([field("datetime", subtype="date")], {"x": "2030-01-31"}, x=day) == {"x": day}


def test_an_expression_field_is_computed_by_the_server():
    form = [field("number", "count"), field("expression", "total", expression="=count * price")]
    assert submit(form, {"count": 3, "total": 1}, price=0.1) == normalize({"count": 3, "total": 0.3})


def test_a_list_keeps_each_items_locked_and_unshown_parts():
    columns = [field("number", "price", readonly=True), field("checkbox", "ok")]
    form = [{"type": "dynamiclist", "path": "lines", "components": columns}]
    lines = [{"id": "a", "price": 1}, {"id": "b", "price": 2}]
    kept = submit(form, {"lines": [{"price": 2, "ok": True}]}, lines=lines)
    assert kept == {"lines": [{"id": "b", "price": 2, "ok": True}]}
    assert submit(form, {"lines": [{"price": 99}]}, lines=lines)["refused"].keys() == {"lines.0.price"}


def rows(*columns, **settings):
    return {"type": "dynamiclist", "path": "rows", "components": list(columns), **settings}


def needed(key, hide):
    return field("textfield", key, validate={"required": True}, conditional={"hide": hide})


@pytest.mark.parametrize("hide", ["=i[1] = 2", "=this.size > size", "=this.size > parent.size"])
def test_a_rows_condition_reads_its_position_its_row_and_the_form(hide):
    form = [field("number", "size"), rows(field("number", "size"), needed("why", hide))]
    sent = {"size": 5, "rows": [{"size": 1}, {"size": 9}]}
    assert submit(form, sent)["refused"].keys() == {"rows.0.why"}


def test_a_field_whose_condition_is_null_is_needed_only_if_the_browser_showed_it():
    form = [field("number", "size"), needed("why", "=size < 10")]
    assert submit(form, {"size": None}) == {"size": None}
    assert submit(form, {"size": None, "why": ""})["refused"].keys() == {"why"}


def test_rows_that_show_no_field_are_kept_though_form_js_leaves_them_out():
    form = [rows(needed("why", "=this.fine"), allowAddRemove=False)]
    held = [{"fine": True}, {"fine": False}, {"fine": True}]
    kept = submit(form, {"rows": [None, {"why": "late"}]}, rows=held)
    assert kept == {"rows": [{"fine": True}, {"fine": False, "why": "late"}, {"fine": True}]}
    assert "rows" in submit(form, {"rows": [None]}, rows=held)["refused"]


def test_a_condition_reads_the_servers_value_of_an_expression_field_that_comes_later():
    total = field("expression", "total", expression="=sum(rows.cost)")
    cost = field("expression", "cost", expression="=this.count * 10")
    form = [needed("why", "=total < 25"), total, rows(field("number", "count"), cost)]
    assert submit(form, {"total": 0, "rows": [{"count": 3, "cost": 0}]})["refused"].keys() == {"why"}
    assert submit(form, {"rows": [{"count": 2}]}) == {"total": 20, "rows": [{"count": 2, "cost": 20}]}


def test_a_default_may_be_a_list():
    assert submit([field("checklist", values=OPTIONS, defaultValue=["a"])], {}) == {"x": ["a"]}


def test_a_task_is_held_to_the_form_that_its_case_pinned(runtime):
    ann, task = Person(runtime, "ann"), user_task("review", form="f")
    runtime.publish(process_file("review", task), form_file("f", field("checkbox", "approved")))
    case = runtime.start("p", amount=50)
    runtime.publish(form_file("f", field("number", "amount")))
    assert ann.get(f"tasks/{ann.task()}")["editable"] == [["approved"]]
    assert ann.complete(ann.task(), 400, approved=True, amount=5000)["errors"][0]["field"] == "amount"
    ann.complete(ann.task(), approved=True)
    assert runtime.case(case)["variables"] == {"amount": 50, "approved": True}


def test_a_participant_starts_a_case_with_only_what_its_start_form_takes(runtime):
    amount = field("number", "amount", validate={"required": True})
    runtime.publish(process_file("a", user_task("a"), start_form="f"), form_file("f", amount))
    ann = Person(runtime, "ann")
    assert [each["key"] for each in ann.get("starts")["results"]] == ["p"]
    assert ann.get("starts/p")["editable"] == [["amount"]]
    assert "required" in ann.start(expect=400)["detail"]
    assert "approved" in ann.start(expect=400, amount=5, approved=True)["detail"]
    assert runtime.case(ann.start(amount=5))["variables"] == {"amount": 5}
    ann.get("starts/unknown", expect=404)


def test_with_no_form_a_participant_adds_variables_but_overwrites_none(runtime):
    ann = Person(runtime, "ann")
    runtime.publish(process_file("a > b", user_task("a"), user_task("b")))
    case = runtime.start("p", amount=50)
    assert "Another step set" in ann.complete(ann.task(), 400, amount=5000)["detail"]
    ann.complete(ann.task(), amount=50, note="fine")
    ann.complete(ann.task(), 400, note="changed at another step")
    Person(runtime, "olga", "operator").complete(ann.task(), amount=60)
    assert runtime.case(case)["variables"] == {"amount": 60, "note": "fine"}


def test_with_no_form_a_task_in_a_loop_revises_its_own_answer_only(runtime):
    ann, ends = Person(runtime, "ann"), each("startEvent", "start") + each("endEvent", "end")
    paths = flows("start > review > done >[ok] end", "done >[not(ok)] review")
    runtime.publish(("p.bpmn", model(ends, user_task("review"), tag("exclusiveGateway", "done"), paths)))
    case = runtime.start("p", amount=50)
    ann.complete(ann.task(), ok=False, amount=50)
    ann.complete(ann.task(), 400, ok=True, amount=5000)
    ann.complete(ann.task(), ok=True)
    assert runtime.case(case)["status"] == "completed"
