"""A connector opens the files of its case, and gives it new ones."""

import pytest

from kirto.connectors import registry
from kirto.connectors.calls import Connector
from kirto.files.errors import StoreUnavailable
from kirto.files.stores import Folder
from tests.support.bpmn import extend, tag
from tests.support.files import PDF, fetch, is_stored, upload, value_of
from tests.support.inbox import Person, incidents, process_file


async def stamp(call, wire):
    wire.files.add("draft.txt", b"Not in the result")
    with await wire.files.open(call.inputs["file"]) as content:
        return wire.files.add("stamped", content.read() + b"PAID")


@pytest.fixture
def ann(runtime, monkeypatch):
    connector = Connector("stamp:call", "Stamp", "", {}, stamp, needs_connection=False)
    monkeypatch.setitem(registry.connectors(), "stamp", connector)
    settings = tag("kirto:input", name="file", value="=invoice"), tag("kirto:output", name="stamped")
    task = extend(tag("kirto:taskDefinition", None, *settings, type="stamp:call"))
    runtime.publish(process_file("stamp", tag("serviceTask", "stamp", task)))
    return Person(runtime, "ann")


def test_a_file_that_comes_back_is_the_cases_for_good(runtime, ann):
    case = ann.start(invoice=upload(ann.user))
    runtime.wait(days=2)
    runtime.wait(days=2)
    stamped = runtime.case(case)["variables"]["stamped"]
    assert stamped == value_of(PDF + b"PAID", "stamped")
    assert fetch(ann.user, case, stamped) == PDF + b"PAID"
    assert not is_stored(value_of(b"Not in the result")) and runtime.replays(case)


def test_a_connector_cannot_open_a_value_typed_by_hand(runtime, ann):
    Person(runtime, "eve").start(invoice=upload(ann.user))
    runtime.work()
    assert incidents(runtime) == [("stamp", "FILE_NOT_AVAILABLE")]


def test_a_write_whose_file_cannot_be_stored_is_not_sent_again(runtime, ann, monkeypatch):
    def full(*_):
        raise StoreUnavailable("The disk is full.")

    ann.start(invoice=upload(ann.user))
    monkeypatch.setattr(Folder, "put", full)
    runtime.wait(minutes=5)
    assert incidents(runtime) == [("stamp", "OUTCOME_UNKNOWN")]
