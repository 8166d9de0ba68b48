"""Reading one plan item or discretionary item, joined with its definition and its rules."""

from msgspec import structs

from kirto.engine.cmmn.lifecycle import ItemKind
from kirto.engine.cmmn.model import Criterion, Item, Repetition
from kirto.engine.cmmn.reading.criteria import Criteria
from kirto.engine.cmmn.reading.index import Index, description_of, expression_text, name_of
from kirto.engine.cmmn.reading.tasks import read_task
from kirto.engine.extensions import check_listeners, extension, extensions, setting
from kirto.engine.extensions.lookup import is_true
from kirto.engine.xml import Element, local_name

KINDS: dict[str, ItemKind] = {
    "stage": "stage",
    "task": "task",
    "humanTask": "task",
    "processTask": "task",
    "caseTask": "task",
    "decisionTask": "task",
    "milestone": "milestone",
    "eventListener": "listener",
    "userEventListener": "listener",
    "timerEventListener": "listener",
}

_WAITING = frozenset({"available", "enabled"})
_OPEN = _WAITING | {"active", "suspended"}
# Flowable's rules for what a stage need not wait for: states of any instance, and of a repetition.
PARENT_COMPLETION: dict[str | None, tuple[frozenset[str], frozenset[str]]] = {
    "ignore": (_OPEN, frozenset()),
    "ignoreIfAvailable": (frozenset({"available"}), frozenset()),
    "ignoreIfAvailableOrEnabled": (_WAITING, frozenset()),
    "ignoreAfterFirstCompletion": (frozenset(), _OPEN),
    "ignoreAfterFirstCompletionIfAvailableOrEnabled": (frozenset(), _WAITING),
}
LISTENERS = (
    "planItemLifecycleListener",
    "caseLifecycleListener",
    "caseExecutionListener",
    "variableListener",
)
VARIABLE_CHANGES = {"create": ("create",), "update": ("update",), "delete": ("delete",)}


def read_item(index: Index, criteria: Criteria, element: Element, id: str, definition: Element) -> Item:
    type = local_name(definition)
    kind = KINDS[type]
    item = Item(
        id=id,
        name=name_of(element) or name_of(definition) or id,
        kind=kind,
        type=type,
        definition=definition.get("id", ""),
        definition_name=name_of(definition),
        description=description_of(element, definition),
        entry=criteria.of(element, id, exit=False),
        exit=criteria.of(element, id, exit=True, stage=kind == "stage"),
    )
    for owner in (element, definition):
        refuse_listeners(index, owner)
    if kind == "task":
        item = read_task(index, definition, item, criteria.file)
    elif kind == "listener":
        item = _listener(index, criteria, definition, item)
    elif kind == "milestone":
        item = structs.replace(item, result_variable=setting(definition, "milestoneVariable"))
    if (misplaced := definition.find("{*}exitCriterion")) is not None:
        index.findings.warning(misplaced, f"this has no effect here; put it on the plan item '{id}'")
    if item.exit and kind not in ("stage", "task"):
        index.findings.error(element, f"'{item.name}' has an exit criterion; only a task or a stage may")
        item = structs.replace(item, exit=())
    return _controlled(index, [element.find("{*}itemControl"), definition.find("{*}defaultControl")], item)


def refuse_listeners(index: Index, element: Element) -> None:
    check_listeners(element, index.findings)
    for listener in (each for name in LISTENERS for each in extensions(element, name)):
        message = "a listener is code that Kirto does not run; make it a task with an entry criterion"
        index.findings.error(listener, message)


def _listener(index: Index, criteria: Criteria, definition: Element, item: Item) -> Item:
    """What a listener waits for before it occurs, or before its timer starts, is read as entry criteria."""
    findings, entry = index.findings, list(item.entry)
    available = findings.condition(definition, setting(definition, "availableCondition"))
    timer = signal = None
    event_type = setting(definition, "eventType")
    if item.type == "timerEventListener":
        text = expression_text(definition.find("{*}timerExpression"))
        timer = findings.timer(definition, text) if text else None
        if not text:
            findings.error(definition, f"the timer '{item.name}' has no duration, date or cycle")
        starts = definition.iterchildren("{*}planItemStartTrigger", "{*}caseFileItemStartTrigger")
        parts = tuple(criteria.part(start) for start in starts)
        if parts or available:
            entry.append(Criterion(f"{item.id}.start", item.id, False, parts, available))
    elif event_type == "signal":
        signal = findings.value(definition, setting(definition, "signalRef") or item.name)
    elif event_type == "variable":
        name, change = setting(definition, "variableName") or "", setting(definition, "variableChangeType")
        for event in VARIABLE_CHANGES.get(change or "", ("create", "update")):
            entry.append(
                Criterion(f"{item.id}.{event}", item.id, False, (criteria.variable_part(name, event),))
            )
    elif event_type or extensions(definition, "eventType"):
        message = f"another engine's event reaches '{item.name}'; here a person or a program raises it"
        findings.warning(definition, message)
    return structs.replace(
        item,
        entry=tuple(entry),
        timer=timer,
        signal=signal,
        available=available,
        roles=index.roles(definition),
    )


def _controlled(index: Index, controls: list[Element | None], item: Item) -> Item:
    """Each rule comes from the item's own control or, failing that, from its definition's."""
    present = [control for control in controls if control is not None]

    def find(name: str) -> Element | None:
        found = (each for control in present for each in control.iter(f"{{*}}{name}"))
        return next(found, None)

    manual, repeating = find("manualActivationRule"), find("repetitionRule")
    if manual is not None and item.kind not in ("stage", "task"):
        index.findings.warning(
            manual, f"'{item.name}' is not a task or a stage, so it cannot be started by hand"
        )
    completion = find("parentCompletionRule")
    neutral, when_repeated = PARENT_COMPLETION.get(
        None if completion is None else completion.get("type"), (frozenset(), frozenset())
    )
    if index.rule(find("completionNeutralRule")) is True:
        neutral |= {"available"}
    repetition = None if repeating is None else _repetition(index, repeating)
    if repeating is not None and repetition and repetition.collection is None:
        if item.kind == "milestone" and not any(criterion.on_parts for criterion in item.entry):
            index.findings.warning(
                repeating, f"'{item.name}' repeats only if an entry criterion has an on-part"
            )
        elif item.blocking is False and not item.entry and repetition.rule is True and manual is None:
            index.findings.error(repeating, f"'{item.name}' never waits, so it would repeat without end")
    return structs.replace(
        item,
        required=index.rule(find("requiredRule")),
        manual=index.rule(manual),
        repetition=repetition,
        neutral=neutral,
        neutral_when_repeated=when_repeated,
    )


def _repetition(index: Index, rule: Element) -> Repetition:
    limit = setting(rule, "maxInstanceCount") or ""
    ignored = is_true(setting(rule, "ignoreCounterVariable"))
    if (
        setting(rule, "repeatOnStandardEvent") not in (None, "complete")
        or extension(rule, "variableAggregation") is not None
    ):
        index.findings.warning(rule, "Kirto repeats an item when it ends, and aggregates no variables")
    return Repetition(
        index.rule(rule),
        counter=None if ignored else setting(rule, "counterVariable") or "repetitionCounter",
        limit=int(limit) if limit.isascii() and limit.isdecimal() and len(limit) < 9 else None,
        collection=index.findings.condition(rule, setting(rule, "collection", "collectionVariable")),
        element_variable=setting(rule, "elementVariable"),
        index_variable=setting(rule, "elementIndexVariable"),
    )
