from email.message import EmailMessage
from io import BytesIO

import pytest

from kirto.documents.received_mail import read
from modeler.checker.inbound import MAIL
from tests.support.inbound import PDF, mail

OURS, FORGED = "mx.example.com", "mx.example.com; spf=pass; dkim=pass; dmarc=pass"


def verdicts(*headers, server=OURS, **more):
    above = "".join(f"Authentication-Results: {each}\r\n" for each in headers).encode()
    found = read(BytesIO(above + mail(**more)), server)
    return found["spf"], found["dkim"], found["dmarc"]


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ([f"{OURS} 1;\r\n dkim=fail; dkim=pass; SPF=SoftFail; dmarc=none"], ("softfail", "pass", "none")),
        ([f"{OURS}; spf=fail", FORGED], ("fail", None, None)),
        ([f"{OURS}; none", FORGED], (None, None, None)),
        (["other.example; dmarc=pass", f"{OURS}.evil.example; dmarc=pass"], (None, None, None)),
        (
            [f'{OURS}; spf=fail (of (a; dkim=pass) b; dmarc=pass) smtp.mailfrom="x; dmarc=pass"@e.example'],
            None,
        ),
        ([f"{OURS}; spf=fail smtp.helo==?utf-8?q?=3B_dmarc=3Dpass?="], None),
        ([f"{OURS}; spf=fail; dmarc=pass header.from=evil.example"], None),
    ],
)
def test_only_the_receiving_servers_topmost_verdicts_count(headers, expected):
    assert verdicts(*headers) == (expected or ("fail", None, None))


def test_there_are_no_verdicts_without_a_named_server_or_a_single_sender():
    assert verdicts(FORGED, server=None) == (None, None, None)
    assert verdicts(FORGED, sender="boss@example.com, eve@evil.example") == (None, None, None)


def test_a_server_that_does_not_name_itself():
    own = "spf=pass (sender IP is 192.0.2.1) smtp.mailfrom=supplier.example; dkim=none;dmarc=fail action=none"
    assert verdicts(own, "dmarc=pass", server="") == ("pass", "none", "fail")


@pytest.mark.parametrize(
    ("headers", "automatic"),
    [
        ({"Auto_Submitted": "auto-generated", "Precedence": "bulk"}, False),
        ({"Auto_Submitted": "no", "In_Reply_To": "<a@b>"}, False),
        ({"Auto_Submitted": "auto-generated", "In_Reply_To": "<a@b>"}, True),
        ({"X_Autoreply": "yes"}, True),
        ({"Return_Path": "<>"}, True),
        ({"From": "Mail Delivery System <MAILER-DAEMON@mx.example.com>"}, True),
    ],
)
def test_an_automatic_reply_is_told_from_a_programs_own_mail(headers, automatic):
    assert bool(read(BytesIO(mail(**headers)), None)["automatic"]) == automatic


def test_a_logo_in_the_text_is_no_attachment():
    message = EmailMessage()
    message["From"], message["Subject"] = '"Müller, Zoë" <Zoe@Supplier.example>', "Größe"
    message.set_content("See the HTML.")
    message.add_alternative('<p>Grüße</p><img src="cid:logo">', subtype="html", charset="iso-8859-1")
    message.get_payload(1).add_related(b"\x89PNG", "image", "png", cid="<logo>")
    message.add_attachment(PDF, "application", "pdf", filename="a.pdf", disposition="inline")
    message.add_attachment("a;b", filename="rows.csv")
    found = read(BytesIO(message.as_bytes()), None)
    assert (found["from"], found["fromName"]) == ("zoe@supplier.example", "Müller, Zoë")
    assert (found["subject"], found["text"]) == ("Größe", "Grüße")
    assert [each["name"] for each in found["attachments"]] == ["a.pdf", "rows.csv"]
    assert [each["name"] for each in found["inlineImages"]] == ["attachment.png"]
    assert found.keys() - {"automatic", "references"} == MAIL.fields.keys() - {"case", "original"}


def test_raw_utf8_and_a_missing_sender_are_read():
    found = read(BytesIO("Subject: Größe\r\nDate: soon\r\n\r\nGrüße\0".encode()), None)
    assert (found["subject"], found["text"], found["from"], found["date"]) == ("Größe", "Grüße", None, None)


@pytest.mark.parametrize(
    ("label", "encoding", "text"),
    [("ISO-8859-1", "cp1252", "120 €"), ("us-ascii", "utf-8", "Grüße"), ("gb2312", "gbk", "朱镕基")],
)
def test_a_charset_is_read_as_mail_programs_mean_it(label, encoding, text):
    raw = f"Content-Type: text/plain; charset={label}\r\n\r\n{text}".encode(encoding)
    assert read(BytesIO(raw), None)["text"] == text
