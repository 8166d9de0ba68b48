from hashlib import sha256

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from rest_framework.test import APIClient

from cases.inbox.models import Note
from kirto.files.custody import store
from kirto.ledger.store import chains
from tests.support.inbox import Person, process_file, user_task

PAGE = b"<script>alert(1)</script>"
HASH = sha256(PAGE).hexdigest()


@pytest.fixture
def case(runtime):
    runtime.publish(process_file("a > b", user_task("a", assignee="ann"), user_task("b", assignee="bob")))
    return runtime.start("p")


def client(person):
    made = APIClient()
    made.force_authenticate(person.user)
    return made


def attach(person, name="Beleg ü.html", content=PAGE):
    file = SimpleUploadedFile(name, content, "text/html")
    return client(person).post(f"/api/v1/tasks/{person.task()}/files", {"file": file}, format="multipart")


def test_comments_and_a_files_hash_go_on_the_record_and_reach_the_next_person(runtime, case):
    ann, bob = Person(runtime, "ann"), Person(runtime, "bob")
    first = ann.task()
    ann.do(first, "comments", 201, text="Geprüft \0 ✅")
    assert attach(ann).json()["sha256"] == HASH
    ann.complete(first, checked=True)
    ann.do(first, "comments", 409, text="Too late")
    notes = bob.get(f"tasks/{bob.task()}")["notes"]
    assert [(note["by"], note["text"]) for note in notes] == [
        ("ann", "Geprüft \0 ✅"),
        ("ann", "Beleg ü.html"),
    ]
    record = b"".join(link.body for link in chains.links_of(case))
    assert HASH.encode() in record and "Geprüft".encode() in record and PAGE not in record
    assert ann.get(f"tasks/{first}")["answer"] == {"checked": True}
    assert runtime.replays(case)


def test_a_file_is_only_ever_a_download_for_those_who_see_its_case(runtime, case):
    ann, path = Person(runtime, "ann"), f"/api/v1/cases/{case}/files/{HASH}"
    attach(ann)
    file = client(ann).get(path)
    assert (file.getvalue(), file["Content-Type"]) == (PAGE, "application/octet-stream")
    assert file["Content-Disposition"].startswith("attachment;")
    assert client(Person(runtime, "eve")).get(path).status_code == 404
    store().path(HASH).write_bytes(b"swapped")
    assert client(ann).get(path).status_code == 409


def test_a_file_past_the_limit_leaves_nothing(runtime, case, settings):
    settings.KIRTO_MAX_FILE_BYTES = 1000
    assert attach(Person(runtime, "ann"), content=bytes(1001)).status_code == 413
    assert not Note.objects.exists() and chains.head_of(case).seq == 1


def test_erasing_a_case_drops_its_comments_and_files(runtime, case):
    attach(Person(runtime, "ann"))
    runtime.post(f"cases/{case}/cancel", {"why": "Asked to"})
    runtime.post(f"cases/{case}/erase", {"why": "Asked to"})
    assert not Note.objects.exists()
