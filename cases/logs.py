"""Structured logs: one JSON object a line, with the id of the case being worked on."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from uuid import UUID

_case: ContextVar[UUID | None] = ContextVar("case", default=None)


@contextmanager
def about(case: UUID) -> Iterator[None]:
    token = _case.set(case)
    try:
        yield
    finally:
        _case.reset(token)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if case := _case.get():
            line["case"] = str(case)
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line)
