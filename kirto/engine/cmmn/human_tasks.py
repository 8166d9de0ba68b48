"""What a case's plan says about the tasks that people do."""

from kirto.engine.cmmn.model import CaseModel, Item
from kirto.engine.work import HumanWork


def tasks_named(model: CaseModel, name: str) -> tuple[str, ...]:
    """The items with this id or this definition, at which a person may complete a task."""
    named = [model.items[name]] if name in model.items else model.items.values()
    return tuple(
        item.id for item in named if name in (item.id, item.definition) and _asks_people(model, item)
    )


def _asks_people(model: CaseModel, item: Item) -> bool:
    """A person starts or rejects a discretionary task that an agent proposes."""
    if item.kind != "task":
        return False
    return item.work.asks_people() or any(
        item.id in choice.items for table in model.tables.values() for choice in table
    )


def leads_to(model: CaseModel, first: str, task: str) -> bool:
    heard = (part for criterion in model.items[task].entry for part in criterion.on_parts)
    return any((part.source, part.event) == (first, "complete") for part in heard)


def task_forms(model: CaseModel) -> list[tuple[str, str]]:
    works = ((id, item.work) for id, item in model.items.items())
    return [(id, work.form) for id, work in works if isinstance(work, HumanWork) and work.form]


def reads_next(model: CaseModel, task: str, variable: str) -> bool:
    """Whether the task's outputs, its repetition rule or a sentry that waits for it reads the variable."""
    item = model.items[task]
    if item.mappings and (item.mappings.reads(variable) or item.mappings.contained):
        return item.mappings.reads(variable)
    rules = [criterion.condition for criterion in model.hearers.get((task, "complete"), ())]
    repeats = item.repetition and item.repetition.rule
    return any(variable in getattr(rule, "names", ()) for rule in (*rules, repeats))
