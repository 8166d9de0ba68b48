"""The administration record: one signed chain of changes to people, tokens, secrets and publications."""

from kirto.accounts.models import User

SYSTEM = "(command line)"


def name_of(by: User | str | None) -> str:
    return SYSTEM if by is None else by if isinstance(by, str) else by.username


def record(kind: str, by: User | str | None, /, **facts: object) -> None:
    """Append a change. Call it in the transaction that makes the change."""
