"""Why a case cannot be read or stepped, beside the engine's own refusals."""

from uuid import UUID

from kirto.engine import Refused


class UnknownCase(LookupError):
    def __init__(self, id: UUID) -> None:
        super().__init__(f"there is no case {id}")


class Erased(Refused):
    def __init__(self, id: UUID) -> None:
        super().__init__(f"the data of case {id} was erased")


class WrongStart(Refused):
    """The definition cannot be started in the way that was asked."""


class KeyReused(Exception):
    def __init__(self, case: UUID) -> None:
        super().__init__("this Idempotency-Key was already used for a different request")
        self.case = case


class UnusableKey(Refused):
    """The start has no business key that its definition can use. The message holds none of its values."""


class Duplicate(Refused):
    """Another case of the definition has the business key. The message does not hold the key."""

    def __init__(self, name: str, case: UUID, always: bool) -> None:
        how = "was already started" if always else "is already running"
        super().__init__(f"'{name}' {how} with this business key, as case {case}")
        self.case = case
