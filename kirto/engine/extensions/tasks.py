"""Reading what a task does."""

import re

from kirto.engine import not_by, semantics, timers
from kirto.engine.expressions import Expression
from kirto.engine.extensions.approvals import approvals_needed, approving
from kirto.engine.extensions.deadlines import with_deadlines
from kirto.engine.extensions.decisions import decision_work, field
from kirto.engine.extensions.fields import read_title
from kirto.engine.extensions.findings import Findings
from kirto.engine.extensions.lookup import attribute, extension, extensions, is_in, is_true, setting, text_of
from kirto.engine.extensions.mappings import path_of
from kirto.engine.extensions.outsiders import with_link
from kirto.engine.extensions.reviews import reviewing
from kirto.engine.feel import tree
from kirto.engine.semantics import Change
from kirto.engine.work import (
    Binding,
    HumanWork,
    JobWork,
    Output,
    ScriptWork,
    UnrunnableWork,
    Work,
    names_in,
)
from kirto.engine.xml import KIRTO, Element

# Each task type, with the inputs that it cannot do without.
TASK_TYPES = {
    "agent:run": ("agentRef",),
    "http:request": ("connection",),
    "openapi:call": ("connection",),
    "mcp:call": ("connection", "tool"),
    "a2a:send": ("connection",),
    "email:send": ("connection",),
    "script:run": ("code",),
    "jq:run": ("program",),
    "document:read": ("file",),
    "document:render": ("template",),
}
# Code is taken as it is written, so that a variable can never become part of it. Only a jq
# program, which can reach nothing outside its input, may be an expression, if it is marked as `computed`.
CODE_INPUTS = {"script:run": "code", "jq:run": "program"}

_INSTEAD = "use a connector, script:run, or worker:TOPIC with a worker of your own"
_PERFORMER = re.compile(r"(user|group)\(([^()]*)\)|(?=[^,\s])((?:\{[^{}]*\}|[^,])+)")


def automatic_work(element: Element, findings: Findings) -> Work | None:
    """The connector, agent, worker, decision or script that an element's settings ask for, if any."""
    definition = extension(element, "taskDefinition")
    if definition is not None and is_in(definition, KIRTO):
        return _job(definition, findings)
    if decision := _decision(element, findings):
        return decision
    if topic := attribute(definition, "type") or setting(element, "topic"):
        return _worker(element, definition, topic, findings)
    if (script := extension(element, "script")) is not None:
        return script_work(script, script.get("expression"), attribute(script, "resultVariable"), findings)
    if code := setting(element, "class", "delegateExpression", "expression"):
        return unrunnable(element, f"'{code}' is Java code, which Kirto does not run; {_INSTEAD}", findings)
    kind = setting(element, "type") or ("connector" if extensions(element, "connector") else None)
    if kind:
        return unrunnable(element, f"another engine's '{kind}' task does not run here; {_INSTEAD}", findings)
    return None


def names_automatic_work(element: Element) -> bool:
    held = any(
        extensions(element, name) for name in ("taskDefinition", "calledDecision", "script", "connector")
    )
    return held or bool(setting(element, "topic", "decisionRef", "class", "delegateExpression", "expression"))


def unrunnable(element: Element, reason: str, findings: Findings) -> Work:
    findings.error(element, reason)
    return UnrunnableWork(reason)


def script_work(element: Element, text: str | None, variable: str | None, findings: Findings) -> Work:
    if not (text or "").strip() or not variable:
        return unrunnable(element, "a FEEL script needs an expression and a result variable", findings)
    expression = findings.formula(element, text)
    return ScriptWork(expression, variable) if expression else UnrunnableWork("its script does not parse")


def check_listeners(element: Element, findings: Findings) -> None:
    for name in ("executionListener", "executionListeners", "taskListener", "taskListeners"):
        for listener in extensions(element, name):
            findings.error(
                listener, f"a listener is code that Kirto does not run; make it a task: {_INSTEAD}"
            )


def _job(definition: Element, findings: Findings) -> Work:
    type = attribute(definition, "type") or ""
    namespace, _, verb = type.partition(":")
    if type not in TASK_TYPES and not (namespace == "worker" and verb):
        if not (namespace and verb) or any(known.startswith(f"{namespace}:") for known in TASK_TYPES):
            reason = f"expected a task type among {', '.join(TASK_TYPES)} and worker:TOPIC; found '{type}'"
            return unrunnable(definition, reason, findings)
        findings.warning(
            definition, f"the task type '{type}' is not built in, and needs an installed connector"
        )
    before = len(findings.problems)
    inputs: dict[str, Binding] = {}
    for input in definition.iterchildren(f"{{{KIRTO}}}input"):
        name, text = input.get("name", "").strip(), input.get("value", input.text or "")
        if not name or name in inputs:
            findings.error(input, f"each input needs a name of its own; found '{name}'")
        elif expression := _input(input, type, name, text, findings):
            inputs[name] = Binding(name, expression)
    if error := findings.errors_since(before):
        return UnrunnableWork(error)
    given = {name for name, binding in inputs.items() if binding.expression.text.strip()}
    needed = (
        ("connection", "tool") if type in CODE_INPUTS and "connection" in given else TASK_TYPES.get(type, ())
    )
    if type == "mcp:call" and "resource" in given:
        needed = ("connection",)
        if "tool" in given:
            findings.error(definition, "a task of type mcp:call takes a 'tool' or a 'resource', not both")
    for name in needed:
        if name not in given:
            findings.error(definition, f"a task of type {type} needs the input '{name}'")
    outputs = []
    for output in definition.iterchildren(f"{{{KIRTO}}}output"):
        if variable := attribute(output, "name"):
            outputs.append(Output(variable, path_of(output.get("source"))))
        else:
            findings.error(output, "an output needs the name of the variable that it sets")
    return JobWork(
        type,
        tuple(inputs.values()),
        tuple(outputs),
        _retries(definition, findings),
        approvals_needed(definition, findings),
        link_to=inputs["link"].expression.text.strip()
        if _is_link(type, "link") and "link" in given
        else None,
    )


def _input(input: Element, type: str, name: str, text: str, findings: Findings) -> Expression | None:
    if (type, name) == ("document:render", "template") or _is_link(type, name):
        return _literal(text)
    if name == CODE_INPUTS.get(type) and not (type == "jq:run" and is_true(input.get("computed"))):
        return _literal(text)
    if name == ("agentRef" if type == "agent:run" else "connection") and not type.startswith("worker:"):
        text = text.strip()
        if text:
            findings.use(input, "agent" if type == "agent:run" else "connection", text)
    expression = findings.value(input, text)
    if expression and (type, name) == ("http:request", "path"):
        from kirto.engine.agent.url_paths import UrlPath

        return UrlPath(expression.text, expression.tree)
    return expression


def _is_link(type: str, name: str) -> bool:
    return (type, name) == ("email:send", "link") and semantics.has(Change.TASK_LINKS)


def _literal(text: str) -> Expression:
    return Expression(text, tree.Literal(text))


def _worker(element: Element, definition: Element | None, topic: str, findings: Findings) -> Work:
    """Camunda 8's job type or an external topic. Task headers reach the worker as inputs."""
    before = len(findings.problems)
    computed_topic = findings.computed(element, topic)
    computed_retries = findings.computed(element, attribute(definition, "retries"))
    if error := findings.errors_since(before):
        return UnrunnableWork(error)
    if not computed_topic and (topic.startswith("=") or "${" in topic):
        return unrunnable(element, f"expected the name of a topic; found the expression '{topic}'", findings)
    headers = (header for holder in extensions(element, "taskHeaders") for header in holder)
    inputs = tuple(
        Binding(key, _literal(each.get("value", ""))) for each in headers if (key := each.get("key"))
    )
    retries = _retries(None if computed_retries else definition, findings)
    return JobWork(f"worker:{topic}", inputs, (), retries, None, computed_topic, computed_retries)


def _retries(definition: Element | None, findings: Findings) -> int:
    text = attribute(definition, "retries")
    if definition is None or text is None:
        return 3
    if not re.fullmatch(r"[0-9]{1,3}", text):
        findings.error(definition, f"expected retries to be a whole number below 1,000; found '{text}'")
        return 3
    return int(text)


def _decision(element: Element, findings: Findings) -> Work | None:
    called = extension(element, "calledDecision")
    key = attribute(called, "ref", "decisionId") or setting(element, "decisionRef")
    key = key or field(element, "decisionTableReferenceKey")
    if not key:
        return None if called is None else unrunnable(called, "the decision to call is not named", findings)
    findings.use(element if called is None else called, "decision", key)
    return decision_work(element, key, findings)


def human_work(element: Element, findings: Findings, name: str) -> HumanWork:
    """Who does a task, by when and on which form."""
    names = ("userTask", "assignmentDefinition", "taskSchedule", "priorityDefinition", "formDefinition")
    holders = [holder for name in names for holder in extensions(element, name)]
    performers, own = _performers(element), extension(element, "userTask")

    def text(*names: str) -> str | None:
        given = next(filter(None, (attribute(holder, *names) for holder in holders)), None)
        return given or setting(element, *names) or ",".join(performers.get(names[0], ())) or None

    def value(*names: str) -> Expression | None:
        return findings.value(element, text(*names))

    form = text("form", "formId", "formRef")
    if form:
        findings.use(element, "form", form)
    elif key := text("formKey"):
        findings.warning(element, f"the form key '{key}' is another engine's; choose a Kirto form instead")
    due = value("dueIn", "dueDate")
    if due and due.literal and (problem := timers.check(due.literal)):
        findings.error(element, f"the due date cannot be read: {problem}")
    entries_in = not_by.entries_in if semantics.has(Change.TASKS_FAIL_CLOSED) else names_in
    work = HumanWork(
        name,
        value("assignee"),
        value("candidateUsers"),
        value("candidateGroups"),
        entries_in(text("notBy")),
        form,
        due,
        value("priority"),
        is_true(text("overrules")),
        title=read_title(element, attribute(extension(element, "userTask"), "title"), name, findings),
    )
    work = with_deadlines(reviewing(work, own, findings), element, findings)
    return with_link(approving(work, own, findings), own, findings)


def _performers(element: Element) -> dict[str, list[str]]:
    """The standard's own assignment, in which an owner is `user(name)`, `group(name)` or a group's name."""
    found: dict[str, list[str]] = {"assignee": [], "candidateUsers": [], "candidateGroups": []}
    for expression in element.iterfind("{*}humanPerformer/{*}resourceAssignmentExpression/*"):
        found["assignee"].append(text_of(expression))
    for expression in element.iterfind("{*}potentialOwner/{*}resourceAssignmentExpression/*"):
        for kind, name, bare in _PERFORMER.findall(text_of(expression)):
            found["candidateUsers" if kind == "user" else "candidateGroups"].append(name or bare)
    if semantics.has(Change.TASKS_FAIL_CLOSED):
        for role in ("humanPerformer", "potentialOwner"):
            found["candidateGroups"] += map(_resource_name, element.iterfind(f"{{*}}{role}/{{*}}resourceRef"))
    return found


def _resource_name(reference: Element) -> str:
    """A resource stands for the group that has its name."""
    id = text_of(reference).rpartition(":")[2]
    resources = reference.getroottree().getroot().iterchildren("{*}resource")
    return next((attribute(each, "name") for each in resources if each.get("id") == id), None) or id
