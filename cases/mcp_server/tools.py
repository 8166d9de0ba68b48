"""The tools that a user has. None completes a task, so none can give an approval."""

from collections.abc import Callable
from functools import partial
from typing import Any

from cases.mcp_server import lookups
from cases.mcp_server.starts import start_tools
from cases.mcp_server.tool import Tool
from kirto.accounts.models import User
from kirto.api.policy import Ability, may

_TEXT = {"type": "string"}


def tools_of(user: User) -> list[Tool]:
    tools = start_tools(user) if may(user, Ability.START_CASES) else []

    def add(
        ability: Ability,
        run: Callable[[User, dict[str, Any]], dict[str, Any]],
        description: str,
        required: tuple[str, ...] = (),
        **properties: object,
    ) -> None:
        schema = {"type": "object", "properties": properties, "additionalProperties": False}
        schema |= {"required": required} if required else {}
        title = run.__name__.replace("_", " ").capitalize()
        if may(user, ability):
            tools.append(Tool(run.__name__, title, description, schema, partial(run, user)))

    add(
        Ability.READ_CASES,
        lookups.get_case,
        "Read a case's status, its variables and what it waits for.",
        ("id",),
        id=_TEXT,
    )
    add(
        Ability.READ_CASES,
        lookups.find_cases,
        f"Find the {lookups.PAGE} newest cases that match.",
        search=_TEXT | {"description": "Words of a business key or of its fields, or the start of an id."},
        definition=_TEXT,
    )
    add(
        Ability.READ_TASKS,
        lookups.list_my_tasks,
        f"List the {lookups.PAGE} tasks of this user that are due first. A person does each at its url.",
        search=_TEXT | {"description": "Words of the task's name or of its case's name or business key."},
    )
    add(
        Ability.EVALUATE_DECISIONS,
        lookups.list_decisions,
        "List the published decisions, with the variables that each needs.",
    )
    add(
        Ability.EVALUATE_DECISIONS,
        lookups.evaluate_decision,
        "Evaluate a decision that list_decisions names. It changes nothing.",
        ("decision",),
        decision=_TEXT,
        variables={"type": "object"},
    )
    return tools
