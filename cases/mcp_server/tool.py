from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.conf import settings

from kirto.workspaces import page_path


@dataclass(frozen=True)
class Tool:
    """`run` refuses as a view does, and the caller is told why."""

    name: str
    title: str
    description: str
    schema: dict[str, Any]
    run: Callable[[dict[str, Any]], dict[str, Any]]
    writes: bool = False


def page_url(path: str) -> str:
    return settings.KIRTO_PUBLIC_URL + page_path(path)
