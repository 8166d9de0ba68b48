from datetime import UTC, datetime

import pytest

from kirto.engine import Case, Library, Reference, models
from kirto.engine.inputs import StartCase
from tests.support.inbox import process_file, user_task


def test_a_source_that_cannot_be_fetched_fails_the_step_and_records_nothing(monkeypatch):
    library, process = Library([process_file("a", user_task("a"))]), Reference("process", "p")
    start = StartCase("c", process, library.pins(process), at=datetime(2030, 1, 1, tzinfo=UTC))
    monkeypatch.setattr(models, "_compiled", {})
    outages = [ConnectionError("the database is away")]

    def source(hash):
        if outages:
            raise outages.pop()
        return library.source(hash)

    case = Case(source)
    with pytest.raises(ConnectionError):
        case.take(start)
    assert case.take(start) == Case(library.source).take(start)
    assert not case.state.incidents
