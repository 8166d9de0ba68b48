"""Tasks as lists show them, with as much of their cases' data as the reader may see."""

from collections.abc import Sequence
from typing import Any

from cases import access
from cases.fields.reading import as_json, fields_of
from cases.inbox.attention.marks import marks_of
from cases.inbox.rights import Rights
from cases.inbox.serializers import TaskSerializer
from cases.models import Task
from kirto import workspaces
from kirto.accounts.models import User


def shown(tasks: Sequence[Task], user: User) -> list[dict[str, Any]]:
    """Of tasks that the user may see, in any of their workspaces."""
    found = {
        task.id: dict(each) for task, each in zip(tasks, TaskSerializer(tasks, many=True).data, strict=True)
    }
    for name in {task.workspace for task in tasks}:
        with workspaces.within(name):
            known = [task for task in tasks if task.workspace == name and Rights(task).may_see_contents(user)]
            inside = [task for task in known if access.sees_inside(user, task.case)]
            values = fields_of(task.case_id for task in inside)
            for id, marks in marks_of((task.id for task in known), user).items():
                found[id] |= marks
        for task in known:
            found[task.id]["title"] = task.title or task.name
        for task in inside:
            found[task.id] |= as_json(values[task.case_id])
    return list(found.values())
