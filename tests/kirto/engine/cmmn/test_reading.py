import pytest

from kirto.engine import Library, Reference, read_document
from kirto.engine.scenarios import Play

CMMN = "http://www.omg.org/spec/CMMN/20151109/MODEL"
VENDORS = """xmlns:kirto="urn:kirto:flow:1" xmlns:flowable="http://flowable.org/cmmn" \
xmlns:camunda="http://camunda.org/schema/1.0/cmmn\""""
TASK = '<planItem id="a" definitionRef="t"/><humanTask id="t"/>'


def model(*lines, namespace=CMMN, after=""):
    """The first of `lines` is line 2."""
    body = "\n".join(lines)
    return f"""<definitions xmlns="{namespace}" {VENDORS}><case id="c"><casePlanModel id="plan">
{body}</casePlanModel>{after}</case></definitions>""".encode()


def entered(sentry):
    item = '<planItem id="b" definitionRef="t"><entryCriterion id="way" sentryRef="s"/></planItem>'
    return TASK + item, f'<sentry id="s">{sentry}</sentry>'


def on(source, event, kind="planItem"):
    return f'<{kind}OnPart sourceRef="{source}"><standardEvent>{event}</standardEvent></{kind}OnPart>'


ITEM = '<planItem id="a" definitionRef="t"/>'


@pytest.mark.parametrize(
    ("lines", "severity", "element", "words"),
    [
        ((TASK, '<planItem id="b" definitionRef="nothing"/>'), "error", "b", "does not define"),
        ((TASK, '<planItem id="a" definitionRef="t"/>'), "error", "a", "already used on line 2"),
        (entered(on("ghost", "complete")), "error", "way", "no plan item"),
        (entered(on("a", "finish")), "error", "way", "waits for 'finish'"),
        (entered(on("a", "occur")), "warning", "way", "waits for 'occur'"),
        (entered(on("ghost", "create", "caseFileItem")), "error", "way", "no case file item"),
        (entered("<ifPart><condition>1 +</condition></ifPart>"), "error", "way", "does not parse"),
        (entered(on("b", "complete"))[::-1], "warning", "b", "can never start"),
        ((ITEM, '<timerEventListener id="t"/>'), "error", "a", "no duration"),
        (
            (ITEM, '<timerEventListener id="t"><timerExpression>soon</timerExpression></timerEventListener>'),
            "error",
            "a",
            "cannot be read",
        ),
        ((ITEM, '<processTask id="t"/>'), "error", "a", "not named"),
        ((ITEM, '<caseTask id="t" caseRef="${which}"/>'), "error", "a", "kirto:candidates"),
        ((ITEM, '<task id="t" flowable:type="java" flowable:class="a.B"/>'), "error", "a", "Java code"),
        ((ITEM, '<userEventListener id="t" authorizedRoleRefs="boss"/>'), "error", "a", "no role 'boss'"),
        (
            (ITEM, '<stage id="t"><planItem id="b" definitionRef="t"/></stage>'),
            "error",
            "b",
            "contains itself",
        ),
        (
            (
                TASK,
                '<planningTable><discretionaryItem id="d" definitionRef="t" applicabilityRuleRefs="r"/>'
                "</planningTable>",
            ),
            "error",
            "d",
            "no applicability rule",
        ),
        (
            (
                '<task id="t" isBlocking="false"/>',
                '<planItem id="a" definitionRef="t"><itemControl><repetitionRule/></itemControl></planItem>',
            ),
            "error",
            "a",
            "without end",
        ),
    ],
)
def test_a_problem_names_the_element_on_the_diagram_and_its_line(lines, severity, element, words):
    document = read_document("c.cmmn", model(*lines))
    (problem,) = document.problems
    assert (document.read, problem.severity, problem.element, problem.line) == (True, severity, element, 3)
    assert words in problem.message


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b'<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"/>', "expected CMMN"),
        (model("<planItem/>" * 10_001), "the limit is 10,000"),
        (
            model(
                *(
                    f'<stage id="s{n}"><planItem id="p{n}" definitionRef="s{n + 1}"/></stage>'
                    for n in range(99)
                ),
                '<planItem id="top" definitionRef="s0"/>',
            ),
            "nested deeper",
        ),
    ],
    ids=["bpmn", "large", "deep"],
)
def test_what_is_not_a_case_or_is_past_a_limit_is_refused(content, words):
    document = read_document("c.cmmn", content)
    assert not document.read
    assert words in document.problems[0].message


def test_everything_that_a_case_can_reach_is_pinned():
    document = read_document(
        "c.cmmn",
        model(
            '<planItem id="a" definitionRef="p"/><processTask id="p" processRef="tns:refund"/>',
            '<planItem id="b" definitionRef="k"/><caseTask id="k" caseRef="=which" kirto:candidates="x, y"/>',
            '<planningTable><discretionaryItem id="d" definitionRef="e"/></planningTable>',
            '<decisionTask id="e" decisionRef="limit"/>',
        ),
    )
    assert document.problems == ()
    assert [(use.element, use.target) for use in document.definitions[0].uses] == [
        ("a", Reference("process", "refund")),
        ("b", Reference("case", "x")),
        ("b", Reference("case", "y")),
        ("d", Reference("decision", "limit")),
    ]


def test_a_camunda_file_in_cmmn_1_0_runs_with_its_settings():
    content = model(
        '<planItem id="a" definitionRef="t" entryCriteriaRefs="s"/>',
        '<sentry id="s"><extensionElements><camunda:variableOnPart variableName="sum">',
        "<camunda:variableEvent>create</camunda:variableEvent></camunda:variableOnPart></extensionElements>",
        "<ifPart><condition><body>${sum > 5}</body></condition></ifPart></sentry>",
        '<humanTask id="t" camunda:assignee="${owner}" performerRef="r">',
        "<defaultControl><manualActivationRule/></defaultControl></humanTask>",
        namespace="http://www.omg.org/spec/CMMN/20131201/MODEL",
        after='<caseRoles id="r" name="claims"/>',
    )
    play = Play(Library([("c.cmmn", content)]), "c", {"owner": "ana"})
    play.do({"set": {"sum": 9}})
    play.do({"activate": "a"})
    assert [(task.assignee, task.candidate_groups) for task in play.waiting()] == [("ana", ("claims",))]


def test_an_item_applies_only_if_the_rules_of_the_tables_around_it_hold_too():
    content = model(
        TASK,
        '<planningTable><planningTable applicabilityRuleRefs="outer">',
        '<discretionaryItem id="d" definitionRef="t" applicabilityRuleRefs="inner"/>',
        '<applicabilityRule id="inner"><condition>y</condition></applicabilityRule></planningTable>',
        '<applicabilityRule id="outer"><condition>x</condition></applicabilityRule></planningTable>',
    )
    play = Play(Library([("c.cmmn", content)]), "c", {"x": False, "y": True})
    play.do({"plan": "d", "refused": True})
    play.do({"set": {"x": True}})
    play.do({"plan": "d"})
    play.do({"expect": {"waiting": ["a", "d"]}})
