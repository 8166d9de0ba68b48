"""The elements and attributes of Kirto's own namespace. Any other name in it is an error.

Nothing here reaches the compiled model, so one that was published with such a name runs as it did.
"""

from collections.abc import Collection, Iterator

from kirto.engine.documents import Problem
from kirto.engine.extensions.findings import owner_of
from kirto.engine.unknown_names import advice
from kirto.engine.xml import KIRTO, Element, local_name

_ASSIGNMENT = "assignee candidateUsers candidateGroups form dueIn notBy priority overrules"
_DEADLINES = "calendar atRiskAfter remindAfter escalateAfter escalateToUsers escalateToGroups"
# The names that other engines give to the same settings.
_ALIASES = "formId formRef formKey dueDate"

# Each element's attributes. One that stands inside another is listed under both names.
ELEMENTS = {
    "taskDefinition": "type retries approvals",
    "taskDefinition/input": "name value computed",
    "taskDefinition/output": "name source",
    "ioMapping": "allIn allOut",
    "ioMapping/input": "name value source target sourceExpression",
    "ioMapping/output": "name value source target sourceExpression",
    "userTask": f"{_ASSIGNMENT} title link approves signed selfApproval oneByOne reviews"
    f" {_ALIASES} {_DEADLINES}",
    "userTask/autonomy": "segment when agreement sample",
    "calledDecision": "ref resultVariable decisionId",
    "caseSettings": "key unique startableBy public participants inNotices inputs calendar dueIn atRiskAfter",
    "caseSettings/field": "name label value type currency",
    # What Kirto writes into the models of a plan.
    "plan": "case",
    "planSetup": "",
}
# On the standard's elements. The readers take most of other engines' attributes in Kirto's namespace too.
ATTRIBUTES = f"""
    {_ASSIGNMENT} {_ALIASES} autoCompleteCondition availableCondition candidates caseDefinitionKey caseRef
    collection collectionVariable correlationKey counterVariable decisionRef elementIndexVariable
    elementVariable endDate errorCode errorCodeVariable errorMessageVariable errorVariableName escalationCode
    escalationCodeVariable eventType exitEventType exitType failuresVariable ignoreCounterVariable
    inheritVariables initiator initiatorVariableName inputSchema isBlockingExpression maxInstanceCount
    messageExpression messageName milestoneVariable outputCollection outputElement repeatOnStandardEvent
    resultVariable resultVariableName scope signalExpression signalName signalRef skipExpression terminateAll
    terminateMultiInstance timeZone topic triggerMode type variableChangeType variableName calendar
""".split()

_OWN = f"{{{KIRTO}}}"


def unknown_attribute(element: Element, name: str) -> Iterator[Problem]:
    """`name` is that of a `kirto:` attribute on one of the standard's elements."""
    return _unknown(element, element, f"there is no setting 'kirto:{name}'", name, ATTRIBUTES)


def unknown_parts(element: Element, host: Element, within: str = "") -> Iterator[Problem]:
    """Of a `kirto:` element that extends `host`, and of all that is inside it."""
    name = local_name(element)
    if (key := within + name) not in ELEMENTS:
        beside = [each.removeprefix(within) for each in ELEMENTS if each.startswith(within)]
        fault = f"there is no element 'kirto:{name}' here"
        yield from _unknown(element, host, fault, name, [each for each in beside if "/" not in each])
        return
    known = ELEMENTS[key].split()
    for given in map(str, element.attrib):
        if given != "id" and (given.startswith(_OWN) or not given.startswith("{")):
            fault = f"kirto:{name} has no setting '{given.replace(_OWN, 'kirto:')}'"
            yield from _unknown(element, host, fault, given.replace(_OWN, "kirto:"), known)
    for child in element.iterchildren("*"):
        if str(child.tag).startswith(_OWN):
            yield from unknown_parts(child, host, f"{key}/")
        elif name != "ioMapping":
            message = f"kirto:{name} does not read <{local_name(child)}>, which lacks the prefix 'kirto:'"
            yield Problem("error", owner_of(host), child.sourceline, message)


def _unknown(at: Element, host: Element, fault: str, name: str, known: Collection[str]) -> Iterator[Problem]:
    if name not in known:
        hint = advice(name, known)
        hint = "remove it" if known is ATTRIBUTES and not hint.endswith("?") else hint
        yield Problem("error", owner_of(host), at.sourceline, f"{fault}; {hint}")
