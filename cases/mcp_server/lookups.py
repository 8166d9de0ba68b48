"""The tools that only read. Each shows no more than the API would show its user."""

from typing import Any
from uuid import UUID

from cases import search
from cases.access import visible_case
from cases.api.cases import listed, shown
from cases.inbox import task_lists
from cases.mcp_server.tool import page_url
from cases.models import Case
from kirto import workspaces
from kirto.accounts.models import User
from kirto.api.fields import ExactText, FreeText, Variables
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, refuse_unknown, validated
from kirto.engine.dmn.needs import needs_of
from kirto.engine.values import plain
from modeler.decisions.evaluating import evaluate, published_decision
from modeler.pinning import latest_pins

PAGE = 50

Json = dict[str, Any]

_OF_A_CASE = ("id", "definition", "name", "business_key", "status", "state", "started_at", "ended_at")


class _CaseId(TypedRequest):
    id: UUID


class _TaskSearch(TypedRequest):
    search: FreeText | None = field(default=None, max_length=200, allow_blank=True, allow_null=True)


class _CaseSearch(_TaskSearch):
    definition: ExactText | None = field(default=None, allow_blank=True, allow_null=True)


class _Question(TypedRequest):
    decision: ExactText
    variables: Variables = field(default_factory=dict)


def _brief(case: Json) -> Json:
    brief = {name: case[name] for name in (*_OF_A_CASE, "fields", "currencies")}
    return brief | {"url": page_url(f"/cases/{case['id']}")}


def status_of(row: Case, user: User) -> Json:
    case = shown(row, user)
    if case["status_only"]:
        return _brief(case)
    return _brief(case) | {
        "variables": plain(case["variables"]),
        "waits_for": [wait["text"] for wait in case.get("waits", ())],
        "incidents": [{"code": each["code"], "message": each["message"]} for each in case["incidents"]],
    }


def get_case(user: User, arguments: Json) -> Json:
    return status_of(visible_case(user, validated(_CaseId, arguments).id, inside=False), user)


def find_cases(user: User, arguments: Json) -> Json:
    asked = validated(_CaseSearch, arguments)
    where = search.CaseFilter(search=asked.search or None, definition=asked.definition or None)
    rows = list(search.cases_for(user, where).order_by("-started_at")[: PAGE + 1])
    return {"cases": list(map(_brief, listed(rows[:PAGE], user, brief=True))), "more": len(rows) > PAGE}


def list_my_tasks(user: User, arguments: Json) -> Json:
    where = task_lists.TaskFilter(view="open", sort="due", search=validated(_TaskSearch, arguments).search)
    [(found, ordering)] = task_lists.find(user, where, [workspaces.current()])
    rows = list(found.order_by(*ordering)[: PAGE + 1])
    tasks = [
        {
            "name": task.name,
            "case": task.case_id,
            "case_name": task.case.name,
            "business_key": task.case.business_key,
            "assignee": task.assignee,
            "due": task.due,
            "url": page_url(f"/inbox/{task.id}"),
        }
        for task in rows[:PAGE]
    ]
    return {"tasks": tasks, "more": len(rows) > PAGE}


def list_decisions(user: User, arguments: Json) -> Json:
    refuse_unknown(arguments, [])
    decisions = []
    for pin in latest_pins("decision"):
        element, _ = published_decision(pin.key, None)
        needs = [{"name": ".".join(need.path), "type": need.type} for need in needs_of(element)]
        decisions.append({"decision": pin.key, "name": element.name, "variables": needs})
    return {"decisions": decisions}


def evaluate_decision(user: User, arguments: Json) -> Json:
    asked = validated(_Question, arguments)
    element, version = published_decision(asked.decision, None)
    result = evaluate(element, asked.variables)
    if result.failures:
        raise Problem(422, result.failures[0].message)
    return {"output": plain(result.output), "version": version}
