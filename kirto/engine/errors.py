"""The ways in which a step does not go as asked."""

from collections.abc import Mapping


class Refused(Exception):
    """The input does not fit the state. Nothing changes and nothing is recorded."""


class Forbidden(Refused):
    """The case could take the input, but not from this person. `fields` says why for each value at fault."""

    def __init__(self, reason: str, fields: Mapping[str, str] | None = None) -> None:
        super().__init__(reason)
        self.fields = fields or {}


class IncidentError(Exception):
    """One action cannot go on. It becomes an incident on its element, and the rest of the step stands."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class Overrun(Exception):
    """The step passed a limit. All that it derived is discarded, and it becomes an incident."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
