"""What is read from files as people save them, and what is said of those that cannot be read."""

import asyncio
from datetime import datetime
from email.message import EmailMessage
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from openpyxl import Workbook
from PIL import Image

from kirto.documents import pictures, texts
from kirto.documents.child_process import in_child
from kirto.documents.quotations import Pages
from kirto.files.errors import Unreadable
from kirto.files.media_types import type_of
from tests.support.documents import locked_pdf, pdf_of, picture, text_pdf
from tests.support.greedy_readers import environment, hoard, spin

OPEN_XML = "http://schemas.openxmlformats.org"


def read(name, content):
    return texts.read(BytesIO(content), type_of(name, content))


def docx(body):
    relation = f'Id="r" Type="{OPEN_XML}/officeDocument/2006/relationships/officeDocument"'
    with ZipFile(file := BytesIO(), "w", ZIP_DEFLATED) as package:
        package.writestr(
            "_rels/.rels",
            f'<Relationships xmlns="{OPEN_XML}/package/2006/relationships">'
            f'<Relationship {relation} Target="word/document.xml"/></Relationships>',
        )
        namespace = f"{OPEN_XML}/wordprocessingml/2006/main"
        document = f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>'
        package.writestr("word/document.xml", document)
    return file.getvalue()


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def test_a_pdf_is_read_by_page_with_what_was_typed_into_its_form():
    assert read("a.pdf", text_pdf("The ﬁnal\nnotice", "", "5 €")) == ["The final\nnotice", "", "5 €"]
    font = "<< /Font << /Helv << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>"
    filled = [
        f"<< /Type /Catalog /Pages 2 0 R /AcroForm << /Fields [4 0 R] /DR {font} /NeedAppearances true >> >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Annots [4 0 R] >>",
        "<< /Subtype /Widget /FT /Tx /T (name) /V (Robin Poe) /DA (/Helv 12 Tf) /Rect [72 700 300 720] >>",
    ]
    assert read("claim.pdf", pdf_of(filled)) == ["Robin Poe"]


def test_a_word_file_is_read_with_its_tables_its_controls_and_its_changes_accepted():
    cells = "".join(f"<w:tc><w:p>{run(text)}</w:p></w:tc>" for text in ("Chair", "329.00"))
    changed = f"<w:del><w:r><w:delText>30</w:delText></w:r></w:del><w:ins>{run('14')}</w:ins>"
    body = f"<w:p>{run('Days: ')}{changed}</w:p><w:tbl><w:tr>{cells}</w:tr></w:tbl>"
    body += f"<w:sdt><w:sdtContent><w:p>{run('Müller')}</w:p></w:sdtContent></w:sdt>"
    assert read("a.docx", docx(body)) == ["Days: 14\nChair\t329.00\nMüller"]


def test_a_workbook_has_a_page_for_each_sheet():
    book = Workbook()
    book.active.append(["Due", datetime.fromisoformat("2030-01-31"), None, 0.1 + 0.2, "=D1*2"])
    book.create_sheet("Rates").append(["two\nlines"])
    book["Rates"].sheet_state = "hidden"
    book.save(file := BytesIO())
    expected = ["Sheet: Sheet\nDue\t2030-01-31\t\t0.3\t=D1*2", "Sheet: Rates (hidden)\ntwo lines"]
    assert read("a.xlsx", file.getvalue()) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_csv_file_is_the_same_however_it_was_saved(encoding):
    assert read("a.csv", "name;sum\r\nMuñoz;5 €\r\n".encode(encoding)) == ["name;sum\nMuñoz;5 €"]


def test_xml_is_read_in_the_encoding_that_it_declares_and_opens_no_other_file(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    head = f'<?xml version="1.0" encoding="ISO-8859-1"?><!DOCTYPE a [<!ENTITY e SYSTEM "{secret.as_uri()}">]>'
    assert read("a.xml", f"{head}<a>Muñoz&e;</a>".encode("latin-1"))[0].endswith("<a>Muñoz&e;</a>")


def test_an_email_is_read_with_its_attachments():
    mail, forwarded = EmailMessage(), EmailMessage()
    mail["From"], mail["Subject"], forwarded["Subject"] = "Zoë <zoe@example.com>", "Reçu", "Earlier"
    forwarded.set_content("As agreed.")
    mail.set_content("This needs HTML.")
    mail.add_alternative("<style>p {}</style><p>Please pay <b>£5</b></p>", subtype="html", charset="cp1252")
    for name, content in (("invoice.pdf", text_pdf("One", "Two")), ("locked.pdf", locked_pdf())):
        mail.add_attachment(content, "application", "octet-stream", filename=name)
    mail.add_attachment(forwarded)
    assert read("A.EML", "\ufeff".encode() + bytes(mail)) == [
        "From: Zoë <zoe@example.com>\nSubject: Reçu\n\nPlease pay £5",
        "Attachment: invoice.pdf\nOne",
        "Two",
        "Attachment: locked.pdf\n[Not shown: it is protected by a password. Send a copy without one.]",
        "Attachment: message/rfc822\nSubject: Earlier\n\nAs agreed.",
    ]


@pytest.mark.parametrize(
    ("name", "content", "code", "said"),
    [
        ("scan.pdf", picture("PDF"), "FILE_HAS_NO_TEXT", "a scan"),
        ("photo.png", picture(), "FILE_HAS_NO_TEXT", "a photo"),
        ("blank.docx", docx("<w:p/>"), "FILE_HAS_NO_TEXT", "has no text."),
        ("locked.pdf", locked_pdf(), "FILE_PASSWORD_PROTECTED", "password"),
        (
            "a.xlsx",
            b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"),
            "FILE_PASSWORD_PROTECTED",
            "",
        ),
        ("cut.pdf", text_pdf("Total")[:200], "FILE_UNREADABLE", "broken"),
        ("renamed.docx", b"Plain text", "FILE_UNREADABLE", "not what its name says"),
        ("old.csv", "Muñoz".encode("cp1252"), "FILE_UNREADABLE", "CSV UTF-8"),
        ("long.txt", b"a" * 2_000_001, "FILE_TOO_LARGE", "2,000,000 characters"),
        ("a.zip", docx(""), "FILE_UNSUPPORTED", "application/zip"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_file_that_cannot_be_read_has_a_named_error(name, content, code, said):
    with pytest.raises(Unreadable, match=f"^'{name}' .*{said}") as raised:
        asyncio.run(in_child(texts.read, content, type_of(name, content), name=name))
    assert raised.value.code == code


def test_the_child_is_stopped_at_its_limits_and_has_none_of_the_servers_settings(monkeypatch):
    for greedy in (spin, hoard):
        with pytest.raises(Unreadable, match="too large") as raised:
            asyncio.run(in_child(greedy, b"", name="a.pdf", seconds=1))
        assert raised.value.code == "FILE_TOO_LARGE"
    monkeypatch.setenv("KIRTO_SECRET", "hidden")
    assert "KIRTO_SECRET" not in asyncio.run(in_child(environment, b"", name="a.pdf"))


def test_a_phones_photo_is_turned_upright_and_made_smaller():
    (exif := Image.Exif())[0x0112] = 6
    photo = picture("JPEG", (4000, 3000), exif=exif)
    assert Image.open(BytesIO(pictures.fitted(BytesIO(photo), "image/jpeg"))).size == (1500, 2000)
    assert pictures.fitted(BytesIO(picture()), "image/png") == picture()


INVOICE = (
    "The ﬁnal reim-\nbursement of the well-\nknown supplier’s “offer”",
    "Invoice INV-\n1041 is invalid\nQty 1 200.00\nCredit -20.00\nTotal\xa0due 1,120.00²\nMüller GmbH, pay-",
    "ment in 14 days",
    "",
)


@pytest.mark.parametrize(
    ("page", "words", "verdict", "found_on"),
    [
        (1, "The final reimbursement", "found", 1),
        (1, "the ﬁnal reim- bursement", "found", 1),
        (1, 'well-known supplier\'s "offer"', "found", 1),
        (2, "Invoice INV-1041", "found", 2),
        (2, "Total due  1,120.00", "found", 2),
        (2, "Mu\u0308ller GmbH, payment in 14 days", "found", 2),
        (2, "Credit −20.00", "found", 2),
        (7, "in 14 days", "found", 3),
        (None, "200.00", "found", 2),
        (2, "Total due 1,220.00", "not_found", 2),
        (2, "Total due 1,120", "not_found", 2),
        (2, "120.00", "not_found", 2),
        (2, "20.00", "not_found", 2),
        (2, "Qty 1200.00", "not_found", 2),
        (2, "valid", "not_found", 2),
        (2, " , ", "not_found", 2),
        (4, "Paid in cash", "unchecked", 4),
    ],
)
def test_words_are_found_however_they_were_typeset_but_only_whole(page, words, verdict, found_on):
    assert Pages(read("a.pdf", text_pdf(*INVOICE))).judge(page, words) == {
        "verdict": verdict,
        "page": found_on,
    }


def test_words_are_found_in_other_scripts_and_with_drawn_accents():
    pages = Pages(["請求金額は１２００円です。", "M¨uller, Stra\xadße 5, ΟΔΟΣ"])
    for words in ("金額は1200円", "Müller, Strasse 5", "οδός"):
        assert pages.judge(None, words)["verdict"] == "found"
    assert pages.judge(1, "200円")["verdict"] == "not_found"
