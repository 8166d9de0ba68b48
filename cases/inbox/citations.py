"""The citations of a task's fields, as one person may see them."""

from collections.abc import Mapping
from typing import Any

from cases.inbox import history
from cases.models import Task
from kirto.engine.citations import Citation, holds
from kirto.engine.values import Value, plain
from kirto.engine.values.files import files_in


def shown(task: Task, variables: Mapping[str, Value], whole_case: bool) -> list[dict[str, Any]]:
    """`variables` are those that the person sees. A citation tells nothing of a file that they do not."""
    files = files_in(variables)
    return [
        _described(citation, whole_case or citation.file is None or citation.file in files)
        for citation in history.citations_of(task)
        if (holds(variables, citation) if task.status == "open" else citation.path[0] in variables)
    ]


def _described(citation: Citation, with_source: bool) -> dict[str, Any]:
    return {
        "field": citation.field,
        "path": list(citation.path),
        "value": plain(citation.value),
        "verdict": citation.verdict,
        "file": citation.file.value if with_source and citation.file else None,
        "page": citation.page if with_source else None,
        "words": citation.words if with_source else "",
    }
