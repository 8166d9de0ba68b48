"""Reading tasks, calls and sub-processes, and the loops on them."""

import re

from msgspec.structs import replace

from kirto.engine import semantics
from kirto.engine.bpmn.model import SUB_PROCESSES, AdHoc, Element, MultiInstance, StandardLoop
from kirto.engine.bpmn.reading.context import Reading, child
from kirto.engine.bpmn.reading.data import variable_of
from kirto.engine.bpmn.reading.events import addressed
from kirto.engine.bpmn.reading.formulas import condition_in
from kirto.engine.documents import Kind
from kirto.engine.extensions import automatic_work, extension, human_work, setting
from kirto.engine.extensions.approvals import check_approvers
from kirto.engine.extensions.lookup import ZEEBE, attribute, is_in, is_true, text_of
from kirto.engine.extensions.tasks import names_automatic_work, script_work, unrunnable
from kirto.engine.semantics import Change
from kirto.engine.work import Work, names_in
from kirto.engine.xml import Element as Xml
from kirto.engine.xml import local_name

_PATH = re.compile(r"(?:=|[$#]\{)?\s*(\w+)(?:\.\w+)*\s*\}?")
_NOTHING_TO_DO = {
    "serviceTask": "the service task has no task type; choose a connector, an agent or worker:TOPIC",
    "sendTask": "the send task has no message and no task type; choose one, such as email:send",
    "businessRuleTask": "the business rule task names no decision",
}


def read_activity(activity: Element, xml: Xml, reading: Reading) -> None:
    activity.for_compensation = is_true(xml.get("isForCompensation"))
    count = len(reading.problems)
    activity.loop = _loop(activity, xml, reading)
    for quantity in ("startQuantity", "completionQuantity"):
        if attribute(xml, quantity) not in (None, "0", "1"):
            reading.error(xml, f"a {quantity} other than 1 cannot run; use a parallel gateway")
    if activity.type in SUB_PROCESSES:
        activity.triggered_by_event = is_true(xml.get("triggeredByEvent"))
        if activity.type == "adHocSubProcess":
            activity.ad_hoc = _ad_hoc(xml, reading)
            activity.work = human_work(xml, reading, activity.name)
    elif activity.type == "receiveTask":
        activity.triggers = (addressed("message", activity, xml, reading),)
    activity.defect = activity.defect or reading.errors_since(count)
    if activity.type == "callActivity":
        _call(activity, xml, reading)
    elif setting(xml, "type") == "case" and (key := setting(xml, "caseDefinitionKey")):
        activity.type = "callActivity"
        _called(activity, xml, "case", key, reading)
    elif activity.type not in SUB_PROCESSES and activity.type != "receiveTask":
        _task(activity, xml, reading)


def _task(task: Element, xml: Xml, reading: Reading) -> None:
    work: Work | None
    if task.type == "userTask":
        work = human_work(xml, reading, task.name or task.id)
        check_approvers(work, xml, reading)
    elif task.type == "manualTask" and semantics.has(Change.MANUAL_TASKS_RUN_NOTHING):
        work = None
        if names_automatic_work(xml):
            advice = "make it a service task if that should run"
            reading.warning(xml, f"a manual task runs nothing, so its job or decision is ignored; {advice}")
    else:
        work = automatic_work(xml, reading)
    if work is None and task.type == "scriptTask":
        work = _script(xml, reading)
    elif work is None and task.type == "sendTask" and attribute(xml, "messageRef"):
        task.triggers = (addressed("message", task, xml, reading),)
    elif work is None and task.type in _NOTHING_TO_DO:
        work = unrunnable(xml, _NOTHING_TO_DO[task.type], reading)
    if work is not None:
        task.work = replace(work, contained=True) if task.mappings and task.mappings.contained else work


def _script(xml: Xml, reading: Reading) -> Work:
    language, text = attribute(xml, "scriptFormat", "scriptLanguage") or "", text_of(child(xml, "script"))
    variable = setting(xml, "resultVariable", "resultVariableName")
    if "feel" in language.lower() or (language.lower() == "juel" and variable):
        return script_work(xml, text, variable, reading)
    found = f"a script in {language} does not run here" if language else "the script task names no language"
    return unrunnable(xml, f"{found}; use FEEL, or Python with the task type script:run", reading)


def _call(call: Element, xml: Xml, reading: Reading) -> None:
    if case := setting(xml, "caseRef"):
        _called(call, xml, "case", case, reading)
        return
    key = attribute(extension(xml, "calledElement"), "processId") or attribute(xml, "calledElement")
    declared = reading.find(key)
    if not key:
        reading.refuse(call, "the call activity names nothing to call")
    elif declared is not None and local_name(declared).startswith("global"):
        kind = local_name(declared).removeprefix("global")
        call.type = kind[0].lower() + kind[1:]
        if call.type.endswith(("task", "Task")):
            _task(call, declared if call.type != "userTask" else xml, reading)
        else:
            reading.refuse(call, f"a {local_name(declared)} cannot be called")
    else:
        prefix, _, rest = key.partition(":")
        _called(call, xml, "process", rest if rest and prefix in xml.nsmap else key, reading)


def _called(call: Element, xml: Xml, kind: Kind, key: str, reading: Reading) -> None:
    call.calls_case = kind == "case"
    call.called = reading.value(xml, key)
    if call.called is None:
        call.defect = reading.problems[-1].message
        return
    candidates = names_in(setting(xml, "candidates")) if call.called.literal is None else (key,)
    if not candidates:
        reading.error(xml, f"'{key}' is an expression; list each {kind} it may name in kirto:candidates")
    for candidate in candidates:
        reading.use(xml, kind, candidate)


def _ad_hoc(xml: Xml, reading: Reading) -> AdHoc:
    return AdHoc(
        xml.get("ordering") == "Sequential",
        condition_in(child(xml, "completionCondition"), reading),
        is_true(xml.get("cancelRemainingInstances"), True),
        reading.condition(xml, attribute(extension(xml, "adHoc"), "activeElementsCollection")),
    )


def _loop(activity: Element, xml: Xml, reading: Reading) -> MultiInstance | StandardLoop | None:
    if (multiple := child(xml, "multiInstanceLoopCharacteristics")) is not None:
        return _multi_instance(multiple, reading)
    if (standard := child(xml, "standardLoopCharacteristics")) is None:
        return None
    maximum = attribute(standard, "loopMaximum")
    if maximum and not re.fullmatch(r"[0-9]{1,9}", maximum):
        reading.error(standard, f"expected loopMaximum to be a whole number; found '{maximum}'")
        return None
    if not maximum and not text_of(child(standard, "loopCondition")):
        reading.error(standard, f"the loop on {activity.label} has no condition and no maximum")
    condition = condition_in(child(standard, "loopCondition"), reading)
    return StandardLoop(condition, is_true(standard.get("testBefore")), int(maximum) if maximum else None)


def _multi_instance(xml: Xml, reading: Reading) -> MultiInstance:
    zeebe = extension(xml, "loopCharacteristics")

    def named(name: str, zeebe_name: str, reference: str) -> str | None:
        given = setting(xml, name) or attribute(zeebe, zeebe_name)
        standard = child(xml, reference)
        if given or standard is None:
            return given
        if reference.endswith("Item"):
            return attribute(standard, "name", "id")
        return variable_of(text_of(standard), reading, follow=True) or None

    collection = named("collection", "inputCollection", "loopDataInputRef")
    element = named("elementVariable", "inputElement", "inputDataItem")
    outputs = named("outputCollection", "outputCollection", "loopDataOutputRef")
    output = named("outputElement", "outputElement", "outputDataItem") if outputs else None
    cardinality = child(xml, "loopCardinality")
    if not collection and not text_of(cardinality):
        reading.error(xml, "a multi-instance activity needs a collection or a cardinality")
    if attribute(xml, "oneBehaviorEventRef", "noneBehaviorEventRef") or xml.get("behavior") == "Complex":
        reading.error(xml, "a multi-instance behavior cannot throw events; throw them from a sub-process")
    if outputs and not output:
        reading.error(xml, f"the output collection '{outputs}' needs an output element to fill it with")
    path = _PATH.fullmatch(output or "")
    output_element = reading.formula(xml, output)
    own = path[1] if path and output_element and path[1] in output_element.names else None
    return MultiInstance(
        is_true(xml.get("isSequential")),
        condition_in(cardinality, reading),
        reading.condition(xml, collection),
        element,
        setting(xml, "elementIndexVariable") or "loopCounter",
        1 if zeebe is not None and is_in(zeebe, ZEEBE) else 0,
        outputs,
        output_element,
        own,
        condition_in(child(xml, "completionCondition"), reading),
    )
