from urllib.parse import unquote

import pytest
from rest_framework.test import APIClient

from kirto.files.custody import store
from kirto.files.models import Blob, Custody
from tests.support.files import PDF, PNG, client_as, fetch, is_stored, multipart, upload, value_of
from tests.support.inbox import Person, form_file, process_file, user_task

NAMES = [
    "Reçu n° 7 – März.pdf",
    "請求書 فاتورة.pdf",
    'the "final" one\'s; really.pdf',
    "../../etc/passwd",
    r"C:\Users\ann\scan.pdf",
    "2031/01 R&amp;D 100%.pdf",
    "..",
]


@pytest.fixture
def ann(runtime):
    runtime.publish(process_file("a", user_task("a", assignee="ann")))
    return Person(runtime, "ann")


def test_a_name_survives_as_text_from_the_upload_to_the_download(runtime, ann):
    files = [upload(ann.user, PDF + name.encode(), name) for name in NAMES]
    assert files == [value_of(PDF + name.encode(), name) for name in NAMES]
    case = ann.start(files=files)
    assert runtime.case(case)["variables"] == {"files": files} and runtime.replays(case)
    for file in files:
        reply = client_as(ann.user).get(f"/api/v1/cases/{case}/files/{file['sha256']}")
        assert reply.getvalue() == PDF + file["name"].encode()
        kind, _, named = reply["Content-Disposition"].partition("; ")
        encoded = named.removeprefix("filename*=utf-8''")
        quoted = named.removeprefix('filename="')[:-1].replace('\\"', '"').replace("\\\\", "\\")
        assert (kind, quoted if encoded == named else unquote(encoded)) == ("attachment", file["name"])


def test_a_browser_uploads_with_its_session(ann):
    browser = APIClient(enforce_csrf_checks=True)
    browser.force_login(ann.user)
    browser.cookies["csrftoken"] = token = "t" * 32
    reply = browser.generic("POST", "/api/v1/files", *multipart(PDF, "a/b.pdf"), HTTP_X_CSRFTOKEN=token)
    assert (reply.status_code, reply.json()) == (201, value_of(PDF, "a/b.pdf"))


def test_the_content_says_what_is_a_pdf_or_an_image(ann):
    for content, name, type in (
        (PDF, "scan.txt", "application/pdf"),
        (b"\xef\xbb\xbf\r\n" + PDF, "download", "application/pdf"),
        (PNG, "photo.pdf", "image/png"),
        (b"\xff\xd8\xff\xe1\0\x18Exif\0\0" + bytes(40), "IMG_1.JPG", "image/jpeg"),
        (b"\xff\xd8\xff\xdb\0\x43" + bytes(40), "small.jpg", "image/jpeg"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(40), "IMG_2.HEIC", "image/heif"),
        (b"RIFF\x24\0\0\0WEBPVP8 " + bytes(40), "a.webp", "image/webp"),
        (b"RIFF\x24\0\0\0WAVEfmt " + bytes(40), "a.wav", "audio/x-wav"),
        (b"<html>Please sign in</html>", "invoice.pdf", "application/octet-stream"),
        (b"BMW;1\nMM;2", "Cars.CSV", "text/csv"),
        (b"I Ivanov;1\n", "people.csv", "text/csv"),
    ):
        assert (name, upload(ann.user, content, name)["type"]) == (name, type)


def test_what_cannot_be_taken_is_named_and_leaves_nothing(ann, settings):
    settings.KIRTO_MAX_FILE_BYTES = 2**20
    assert "'scan.pdf' is empty" in upload(ann.user, b"", "scan.pdf", 400)["detail"]
    assert "up to 1 MB" in upload(ann.user, bytes(2**20 + 1), expect=413)["detail"]
    assert "up to 255 characters" in upload(ann.user, name="n" * 256, expect=400)["detail"]
    body, type = multipart(PDF, "a.pdf")
    for sent, status, said in (
        (multipart(PDF, "a.pdf", field="fiel"), 400, "'file'"),
        ((body[:-12], type), 400, "a whole file"),
        ((body[:-4] + body[5:], type), 400, "one file in each request"),
        ((body, "multipart/form-data"), 400, "not multipart"),
        ((PDF, "application/pdf"), 415, "application/pdf"),
    ):
        reply = client_as(ann.user).generic("POST", "/api/v1/files", *sent)
        assert reply.status_code == status and said in reply.json()["detail"], reply.content
    assert not Blob.objects.exists()
    assert upload(ann.user, bytes(2**20))["size"] == 2**20


def test_changed_bytes_are_never_sent_and_a_new_upload_mends_them(ann):
    file = upload(ann.user)
    case = ann.start(invoice=file)
    store().path(file["sha256"]).write_bytes(PDF.replace(b"1041", b"1042"))
    assert fetch(ann.user, case, file) == 409
    store().path(file["sha256"]).unlink()
    assert fetch(ann.user, case, file) == 409
    upload(ann.user)
    assert fetch(ann.user, case, file) == PDF


def test_an_upload_that_no_case_took_goes_after_a_day(runtime, ann):
    taken, left = upload(ann.user), upload(ann.user, PNG, "left.png")
    case = ann.start(invoice=taken)
    runtime.wait(hours=23)
    assert is_stored(left)
    runtime.wait(hours=2)
    assert not is_stored(left) and fetch(ann.user, case, taken) == PDF
    assert (Blob.objects.count(), Custody.objects.count()) == (1, 1)


def test_forms_take_the_files_that_they_ask_for(runtime):
    invoice = {"type": "filepicker", "key": "invoice", "accept": ".pdf", "validate": {"required": True}}
    photos = {"type": "filepicker", "key": "photos", "accept": "image/*, .csv", "multiple": True}
    runtime.publish(
        form_file("first", invoice),
        form_file("more", invoice, photos),
        process_file("a", user_task("a", assignee="bob", form="more"), start_form="first"),
    )
    ann, bob = Person(runtime, "ann"), Person(runtime, "bob")

    def refusal(**variables):
        return ann.start(expect=400, **variables)["detail"]

    assert "required" in refusal()
    assert "Expected a file" in refusal(invoice="invoice.pdf")
    assert "'photo.pdf' is not what its name says" in refusal(invoice=upload(ann.user, PNG, "photo.pdf"))
    assert "is of type text/csv" in refusal(invoice=upload(ann.user, b"a;b", "a.csv"))
    assert "Upload it again" in refusal(invoice=value_of(PDF))
    file = upload(ann.user)
    case = ann.start(invoice=file)

    photo = upload(bob.user, PNG, "dent.png")
    assert "a list of files" in bob.complete(bob.task(), 400, photos=photo)["detail"]
    assert "Upload it again" in bob.complete(bob.task(), 400, photos=[value_of(b"a;b", "a.csv")])["detail"]
    bob.complete(bob.task(), invoice=file, photos=[photo])
    assert (fetch(bob.user, case, file), fetch(ann.user, case, photo)) == (PDF, PNG)


def test_one_person_cannot_fill_the_store_with_uploads(runtime, ann, settings):
    settings.KIRTO_MAX_FILE_BYTES = len(PDF)
    files = [upload(ann.user) for _ in range(41)]
    assert "no case has taken" in upload(ann.user, expect=409)["detail"]
    upload(runtime.admin)
    ann.start(invoice=files[0])
    upload(ann.user)
