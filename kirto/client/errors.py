"""What the client raises, and what a worker raises to say how its job failed."""

from collections.abc import Mapping
from typing import Any


class KirtoError(Exception):
    """The server refused a request. `problem` is its whole answer."""

    def __init__(self, status: int, detail: str, problem: Mapping[str, Any] | None = None) -> None:
        super().__init__(detail)
        self.status, self.detail, self.problem = status, detail, dict(problem or {})

    @property
    def fields(self) -> dict[str, str]:
        """A message for each field at fault."""
        return {each["field"]: each["message"] for each in self.problem.get("errors", ())}


class Unreachable(KirtoError):
    """The server did not answer, or is too busy or unwell to. With no answer at all, `status` is 0."""


class Failure(Exception):
    """The job did nothing, and another attempt would not help. It becomes an incident."""

    def __init__(self, message: str, code: str = "WORKER_FAILED") -> None:
        super().__init__(message)
        self.report: dict[str, Any] = {"code": code, "message": message, "retry": False}


class Retry(Failure):
    """The job did nothing, and is tried again as the task's `retries` allow. `after` is in seconds."""

    def __init__(self, message: str, code: str = "WORKER_FAILED", after: int | None = None) -> None:
        super().__init__(message, code)
        self.report |= {"retry": True, "retry_after": after}


class BusinessError(Failure):
    """An error for the model to catch by its code."""

    def __init__(self, code: str, message: str = "", variables: Mapping[str, Any] | None = None) -> None:
        super().__init__(message, code)
        self.report |= {"business": True, "variables": dict(variables or {})}
