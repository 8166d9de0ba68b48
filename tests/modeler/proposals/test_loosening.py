"""What a proposal leads with."""

import pytest

from kirto.engine import read_document
from kirto.engine.documents import suffix_of
from modeler.files import ModelFile
from modeler.proposals.extensions import LOOSENERS, Change
from tests.support import dmn
from tests.support.bpmn import boundary, each, flows, tag, timer
from tests.support.diagrams import agent, connection, request
from tests.support.inbox import case_file, form_file, human_task, process_file, user_task
from tests.support.proposals import limited
from tests.support.refunds import FOLDER


def found(before, after, unjudged=False):
    """What may loosen control ends with a question mark."""
    old, file = read_document(*before).definitions[0], ModelFile.read(*after)
    assert not file.document.errors
    change = Change(old.reference, old, file.document.definitions[0], before[1], file)
    loosenings = (each for find in LOOSENERS[old.reference.kind] for each in find(change))
    loosenings = (each for each in loosenings if (each.kind == "other") == unjudged)
    return [each.message if each.certain else f"{each.message[:-1]}?" for each in loosenings]


def paying(path="ok > pay", *more, **settings):
    ok = user_task("ok", **{"candidateGroups": "finance", **settings})
    return process_file(path, *([ok] if "ok" in path else []), request("pay"), *more)


def table(old="", new=""):
    return "limit.dmn", (FOLDER / "refund-limit.dmn").read_text().replace(old, new).encode()


def clerk(url="https://llm.example/v1", **more):
    tools = {"allowedToolNamespaces": ["mcp:orders"], "confirmNamespaces": ["mcp:orders:refund"]}
    return agent("clerk", url, **tools | more)


def amount(**more):
    return form_file("f", {"type": "number", "key": "amount", "label": "Amount", **more})


CHOICE = each("exclusiveGateway", "x")
WAYS = flows("x >[vip] pay")
CHANGES = [
    (paying(), paying("pay"), ["No person does 'ok' any more."]),
    (paying(), paying("x >[not(vip)] ok > pay", CHOICE, WAYS), ["'pay' can now be reached without 'ok'."]),
    (
        paying("x >[not(vip)] ok > pay", CHOICE, WAYS),
        paying(
            "x >[not(vip)] ok > pay", CHOICE, WAYS, boundary("late", "ok", timer("PT1S")), flows("late > pay")
        ),
        ["A new way leads out of 'ok'."],
    ),
    (
        paying(notBy="starter"),
        paying(candidateGroups="finance, sales"),
        ["'ok' can now be done by the group sales.", "'ok' no longer bars starter."],
    ),
    (paying(approves="amount"), paying(notBy="starter"), ["'ok' no longer approves amount."]),
    (paying("pay"), paying(), []),
    (paying(oneByOne="true"), paying(), ["'ok' can now be completed together with others."]),
    (paying(), paying(oneByOne="true"), []),
    (
        paying(escalateAfter="P3D", escalateToGroups="heads"),
        paying(escalateAfter="P3D", escalateToGroups="finance, heads, sales", escalateToUsers="sam"),
        ["'ok' can now be done by sam, the group sales once it is escalated."],
    ),
    (
        case_file(human_task("ok", assignee="ann")),
        case_file(human_task("ok", assignee="ann", escalateAfter="P3D", escalateToGroups="=heads")),
        ["'ok' can now be done by the group =heads once it is escalated."],
    ),
    (paying(escalateAfter="P3D", escalateToGroups="heads"), paying(escalateAfter="P3D"), []),
    (
        case_file(human_task("ok", oneByOne="true")),
        case_file(human_task("ok", oneByOne="false")),
        ["'ok' can now be completed together with others."],
    ),
    (
        limited(200),
        limited(900),
        ["The condition at 'check', before 'approve', changes from amount > 200 to amount > 900?"],
    ),
    (
        case_file(human_task("ok"), human_task("pay", after="ok")),
        case_file(human_task("ok"), human_task("pay")),
        ["'pay' can now begin without 'ok'."],
    ),
    (
        table(),
        table(">200<", ">1000000<"),
        [
            "In rule 3, Limit in EUR is raised from 200 to 1000000 when Recommendation is "
            '"refund" and Cause is "damaged", "wrong item".'
        ],
    ),
    (
        table(),
        table(">50<", ">40<"),
        ['In rule 4, Limit in EUR changes from 50 to 40 when Recommendation is "refund"?'],
    ),
    (table(), table('id="rule', 'id="other'), []),
    (
        clerk(),
        clerk(
            "https://other.example/v1", allowedToolNamespaces=["mcp"], confirmNamespaces=[], maxIterations=50
        ),
        [
            "May now call mcp, with no confirmation.",
            "Sends its conversations to https://other.example/v1 instead of https://llm.example/v1.",
            "A person no longer confirms every call of mcp:orders:refund before it runs.",
            "The limit on its turns is raised from 5 to 50.",
        ],
    ),
    (clerk(), clerk(allowedToolNamespaces=["mcp:orders:get"], confirmNamespaces=[], maxIterations=2), []),
    (
        connection("bank", "https://bank.example", permits=True, rateLimit={"concurrent": 2}),
        connection("bank", "https://test.example"),
        [
            "Calls https://test.example instead of https://bank.example.",
            "No longer sends a permit with each write.",
            "The limit of 2 on calls at once is removed.",
        ],
    ),
    (
        amount(readonly=True, validate={"max": 100}),
        amount(validate={"max": 900}),
        ["People can now change 'Amount'.", "The maximum of 'Amount' goes from 100 to 900."],
    ),
    (amount(validate={"max": 100, "min": 0}), amount(validate={"max": 90, "min": 5}), []),
]


@pytest.mark.parametrize(("before", "after", "expected"), CHANGES, ids=range(len(CHANGES)))
def test_a_change_is_told_by_what_it_loosens(before, after, expected):
    assert found(before, after) == expected
    assert found(after, after) == []


def edited(file, old, new):
    assert old.encode() in file[1]
    return file, (file[0], file[1].replace(old.encode(), new.encode()))


def choosing(to_ok, to_pay):
    return paying(f"x >[{to_ok}] ok > pay", CHOICE, flows(f"x >[{to_pay}] pay"))


def decisions(uses):
    parts = [
        dmn.decision(name, dmn.table("-> n: number", f"-> {n}")) for name, n in (("low", 1), ("high", 9))
    ]
    return "d.dmn", dmn.definitions(
        dmn.decision("limit", dmn.table("-> n: number", "-> 1"), decisions=[uses]), *parts
    )


LATE = paying("ok > pay", boundary("late", "ok", timer("P3D")), flows("late > pay"))
STAGED = case_file(human_task("ok"), human_task("pay", after="ok"))
AMOUNT = {"type": "number", "key": "amount"}
UNJUDGED = [
    (*edited(LATE, "P3D", "PT1S"), "The timer 'late' goes from P3D to PT1S?"),
    (
        choosing("big", "small"),
        choosing("small", "big"),
        "'x' now leads to 'pay' if big, and to 'ok' if small.",
    ),
    (*edited(limited(200), "exclusiveGateway", "inclusiveGateway"), "the type of 'check'"),
    (paying("screen > pay", request("screen")), paying("pay"), "It removes 'screen'?"),
    (paying(), paying("ok > more > pay", tag("task", "more")), "It adds 'more'?"),
    (paying(assignee="cfo"), paying(), "the assignee of 'ok'"),
    (*edited(STAGED, ">complete<", ">create<"), "the entry criteria of 'pay'"),
    (decisions("low"), decisions("high"), "requirements of 'limit'"),
    (amount(), amount(conditional={"hide": "=true"}), "the conditional of 'Amount'"),
    (amount(readonly="=true"), amount(readonly="=false"), "the readonly of 'Amount'"),
    (form_file("f", AMOUNT), form_file("f", {"type": "group", "components": [AMOUNT]}), "groups around"),
    (clerk(), clerk(extraBody={"service_tier": "priority"}), "its extra body"),
    (
        connection("bank", "https://bank.example", errors={"402": "NO_FUNDS"}),
        connection("bank", "https://bank.example", username="treasury"),
        "its username, errors",
    ),
]


@pytest.mark.parametrize(("before", "after", "words"), UNJUDGED, ids=range(len(UNJUDGED)))
def test_a_change_that_cannot_be_judged_is_named(before, after, words):
    assert words in "\n".join(found(before, after, unjudged=True))
    assert found(after, after, unjudged=True) == []


def test_no_example_differs_from_itself_and_a_raised_limit_is_all_that_is_said():
    for path in FOLDER.parent.rglob("*.*"):
        if suffix_of(path.name) and not path.name.endswith(".yaml"):
            file = path.name, path.read_bytes()
            assert found(file, (file[0], file[1] + b"\n"), unjudged=True) == [], path
    assert found(table(), table(">200<", ">900<"), unjudged=True) == []
    assert found(limited(200), limited(900), unjudged=True) == []


def test_an_earlier_escalation_is_named():
    before, after = (paying(escalateAfter=time, escalateToGroups="heads") for time in ("P3D", "PT1S"))
    assert found(before, after, unjudged=True) == ["There is a change to the escalation of 'ok'?"]
