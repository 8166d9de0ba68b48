"""Models that declare fields."""

from tests.support.bpmn import extend, tag
from tests.support.inbox import case_file, human_task, process_file, user_task

INVOICE = (
    {"name": "supplier", "label": "Supplier", "value": "=supplier", "type": "text"},
    {"name": "amount", "label": "Amount", "value": "=amount", "type": "money", "currency": "=currency"},
    {"name": "due", "label": "Due", "value": "=due", "type": "date"},
)


def case_settings(fields=INVOICE, **settings):
    return extend(
        tag("kirto:caseSettings", None, *(tag("kirto:field", **each) for each in fields), **settings)
    )


def as_process(fields=INVOICE, task=None, key="p", **settings):
    """The task `a`, and then `b`."""
    tasks = user_task("a", **task or {}), user_task("b", **task or {})
    return process_file("a > b", case_settings(fields, **settings), *tasks, key=key)


def as_case(fields=INVOICE, task=None, key="p", **settings):
    name, content = case_file(human_task("a", **task or {}), human_task("b", "a", **task or {}), key=key)
    own = case_settings(fields, **settings).encode()
    return name, content.replace(b"<casePlanModel", own + b"<casePlanModel")
