"""The one place where the runtime reads the time."""

from datetime import UTC, datetime


def now() -> datetime:
    return datetime.now(UTC)
