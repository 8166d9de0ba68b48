from datetime import timedelta

import pytest
from django.db.models import F

from audit.erasure import erase_expired
from cases.models import Case
from kirto.files.errors import StoreUnavailable
from kirto.files.models import Blob, Custody, TypedValue
from kirto.files.stores import Folder
from tests.support.diagrams import event, message, process
from tests.support.files import PDF, PNG, fetch, is_stored, upload, value_of


@pytest.fixture
def file(runtime):
    runtime.publish(process("p"))
    return upload(runtime.admin)


def erase(runtime, case, expect=None):
    runtime.post(f"cases/{case}/erase", {"why": "Asked to"}, expect=expect)


def test_bytes_go_with_the_last_case_that_uses_them(runtime, file):
    first, second = runtime.start("p", invoice=file, guess=value_of(PNG)), runtime.start("p", invoice=file)
    erase(runtime, first)
    assert (fetch(runtime.admin, first, file), fetch(runtime.admin, second, file)) == (404, PDF)
    erase(runtime, second)
    assert not is_stored(file) and not any(table.objects.exists() for table in (Blob, Custody, TypedValue))


def test_a_file_that_came_by_message_goes_with_its_case(runtime, file):
    runtime.publish(process("m", start=event("startEvent", "start", message("scanned"))))
    erase(runtime, runtime.post("messages", {"name": "scanned", "variables": {"invoice": file}})["case"])
    assert not is_stored(file)


def test_an_erasure_spares_the_same_bytes_that_were_uploaded_for_another_case(runtime, file):
    first = runtime.start("p", invoice=file)
    upload(runtime.admin)
    erase(runtime, first)
    assert fetch(runtime.admin, runtime.start("p", invoice=file), file) == PDF


def test_retention_deletes_bytes_unless_a_legal_hold_keeps_them(runtime, file, settings):
    photo = upload(runtime.admin, PNG, "dent.png")
    held = runtime.start("p", invoice=file)
    runtime.start("p", invoice=file, photo=photo)
    runtime.request("PUT", f"cases/{held}/legal-hold", {"held": True, "why": "Dispute"})
    settings.KIRTO_RETENTION_DAYS = 30
    Case.objects.update(ended_at=F("ended_at") - timedelta(days=31))
    assert erase_expired() == 1
    runtime.wait(days=2)
    erase(runtime, held, expect=409)
    assert fetch(runtime.admin, held, file) == PDF and not is_stored(photo)


def test_bytes_that_could_not_be_deleted_at_once_are_deleted_later(runtime, file, monkeypatch):
    def away(*_):
        raise StoreUnavailable("It is away.")

    case = runtime.start("p", invoice=file)
    with monkeypatch.context() as patch:
        patch.setattr(Folder, "delete", away)
        erase(runtime, case)
    assert is_stored(file) and fetch(runtime.admin, case, file) == 404
    runtime.wait(minutes=1)
    assert not is_stored(file)
