import socket
import ssl
from contextlib import contextmanager
from email import message_from_bytes, policy

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.files import PDF
from tests.support.one_task import OneTask


class Mailbox:
    def __init__(self):
        self.mail, self.logins, self.data_reply = [], [], "250 OK"
        # What each recipient is answered, in turn, before being accepted.
        self.answers, self.greetings = {}, []

    async def handle_RCPT(self, server, session, envelope, address, options):
        self.greetings.append((session.host_name, bool(server.transport.get_extra_info("ssl_object"))))
        if answers := self.answers.get(address):
            return answers.pop(0)
        envelope.rcpt_tos.append(address)
        return "250 OK"

    def authenticate(self, server, session, envelope, mechanism, given):
        self.logins.append((given.login, given.password))
        return AuthResult(success=True)

    async def handle_DATA(self, server, session, envelope):
        self.mail.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        if self.data_reply is None:
            server.transport.abort()
        return self.data_reply


@pytest.fixture
def mailbox():
    with serving() as box:
        yield box


@contextmanager
def serving(scheme="smtp", **tls):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    box = Mailbox()
    controller = Controller(
        box,
        "127.0.0.1",
        port,
        server_hostname="mail",
        authenticator=box.authenticate,
        auth_require_tls=False,
        **tls,
    )
    controller.start()
    box.url = f"{scheme}://127.0.0.1:{port}"
    yield box
    controller.stop()


def send(mailbox, **values):
    connection = {
        "name": "mail",
        "type": "email",
        "endpoint": mailbox.url,
        "from": "Shop <shop@example.com>",
        "secretRef": "smtp",
        "tools": [{"name": "notify", "recipients": ["ops@example.com", "*@staff.example.com"]}],
    }
    values = values if "tool" in values else {"subject": "Hi", "body": "Hi", **values}
    inputs = {"connection": "mail", **{name: f"={name}" for name in values}}
    return OneTask("email:send", inputs, connection, variables=values, secret="mail-password")


def test_a_message_arrives_whole(mailbox):
    case = send(
        mailbox,
        to="Zoë <z@example.com>, y@example.com",
        bcc=["b@example.com"],
        subject="Grüße",
        body="€5\n.\nEnd",
    )
    assert case.run().result["accepted"] == ["z@example.com", "y@example.com", "b@example.com"]
    ((recipients, message),) = mailbox.mail
    assert recipients == case.result["accepted"]
    assert (message["Subject"], message["Bcc"]) == ("Grüße", None)
    assert message.get_content().splitlines() == ["€5", ".", "End"]
    assert mailbox.logins == [(b"shop@example.com", b"mail-password")]


@pytest.mark.parametrize("subject", ["Hi\r\nBcc: x@example.com", "=?utf-8?q?Hi=0D=0ABcc:_x@example.com?="])
def test_a_subject_stays_a_subject(mailbox, subject):
    send(mailbox, to="a@example.com", subject=subject).run()
    ((recipients, message),) = mailbox.mail
    assert (recipients, message["Bcc"]) == (["a@example.com"], None)


@pytest.mark.parametrize("to", ["a@example.com\r\nBcc: x@example.com", "nobody", "a@", "", "a@example.com <"])
def test_what_is_not_an_address_is_refused(mailbox, to):
    assert send(mailbox, to=to).run().incidents == ["INVALID_INPUT"]
    assert not mailbox.mail


def test_a_tool_writes_only_to_its_recipients(mailbox):
    def notify(**to):
        return send(mailbox, tool="notify", arguments={"subject": "s", "body": "b", **to}).run()

    for to in ("x@other.example", "ops@example.com, x@other.example", "x%other.example@staff.example.com"):
        assert notify(to=to).incidents == ["RECIPIENT_NOT_ALLOWED"]
    notify(), notify(to="Kim@staff.example.com")
    assert [recipients for recipients, _ in mailbox.mail] == [["ops@example.com"], ["Kim@staff.example.com"]]


@pytest.mark.parametrize(
    ("reply", "retryable", "unknown"),
    [
        ("451 Later", True, False),
        ("554 No", False, False),
        (None, True, True),
        ("Queued", False, True),
        ("251 Passed on", False, True),
    ],
)
def test_only_a_refusal_shows_that_a_message_was_not_taken(mailbox, reply, retryable, unknown):
    mailbox.data_reply = reply
    failed = send(mailbox, to="a@example.com").attempt()
    assert (failed.retryable, failed.outcome_unknown) == (retryable, unknown)


@pytest.mark.parametrize("password", ["Zq81éXw72", "Zq81\0Xw72"], ids=ascii)
def test_a_password_that_cannot_be_sent_is_refused_by_name(mailbox, password):
    case = send(mailbox, to="a@example.com")
    case.secret = password
    failed = case.attempt()
    assert (failed.code, failed.outcome_unknown) == ("SECRET_UNUSABLE", False)
    assert "'smtp'" in failed.message and "Zq81" not in failed.message
    assert not mailbox.logins


def test_a_password_that_the_server_repeats_over_several_lines_is_scrubbed(mailbox):
    mailbox.data_reply = "554-No, mail-pa\r\n554 ssword is wrong"
    assert send(mailbox, to="a@example.com").attempt().message.endswith("No, [secret removed] is wrong")


@pytest.mark.parametrize("to", ["${name} <${address}>, ${team}", '"${name}" <${address}>, ${team}'])
def test_a_name_cannot_add_a_recipient(mailbox, to):
    def run(**values):
        connection = {"name": "mail", "type": "email", "endpoint": mailbox.url, "from": "shop@example.com"}
        inputs = {"connection": "mail", "to": to, "subject": "Hi"}
        values |= {"team": "b@example.com, c@example.com"}
        return OneTask("email:send", inputs, connection, variables=values).run()

    for name in ("x@other.example, Kim", 'x" <x@other.example>, "Kim'):
        accepted = run(name=name, address="a@example.com").result["accepted"]
        assert accepted == ["a@example.com", "b@example.com", "c@example.com"]
    assert run(name="Kim", address="a@example.com>, <x@other.example").incidents == ["EXPRESSION_FAILED"]


LATER, NEVER = "450 Greylisted", "550 No such user"


@pytest.mark.parametrize(
    ("answers", "copies", "outcome"),
    [
        ({"c@example.com": [LATER]}, [["c@example.com"], ["b@example.com"]], []),
        ({"b@example.com": ["452 Too many recipients"]}, [["b@example.com"], ["c@example.com"]], []),
        ({"b@example.com": [NEVER]}, [["c@example.com"]], ["b@example.com"]),
        ({"c@example.com": [LATER, LATER]}, [], ("SMTP_450", True, False)),
        ({"c@example.com": [NEVER]}, [], ("SMTP_550", False, False)),
        ({"c@example.com": [LATER, NEVER]}, [], ("SMTP_550", False, False)),
        (
            {"c@example.com": [LATER], "b@example.com": ["250 OK", LATER]},
            [["c@example.com"]],
            ("SMTP_450", False, True),
        ),
    ],
)
def test_a_recipient_who_is_put_off_is_tried_alone_and_nobody_gets_two_copies(
    mailbox, answers, copies, outcome
):
    mailbox.answers = {address: list(each) for address, each in answers.items()}
    ended = send(mailbox, to="c@example.com", bcc="b@example.com").attempt()
    assert [recipients for recipients, _ in mailbox.mail] == copies
    if isinstance(outcome, list):
        assert ended.result["refused"] == outcome
    else:
        assert (ended.code, ended.retryable, ended.outcome_unknown) == outcome


def test_an_address_outside_ascii_is_sent_as_it_is(mailbox):
    send(mailbox, to="kim@müller.example").run()
    assert [recipients for recipients, _ in mailbox.mail] == [["kim@müller.example"]]


@pytest.mark.parametrize("trusted", [True, False])
@pytest.mark.parametrize(("scheme", "setting"), [("smtp", "tls_context"), ("smtps", "ssl_context")])
def test_a_password_and_a_message_go_over_tls_only_to_a_trusted_server(monkeypatch, scheme, setting, trusted):
    authority, serves, trusts = (
        trustme.CA(),
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER),
        ssl.create_default_context(),
    )
    authority.issue_cert("127.0.0.1").configure_cert(serves)
    if trusted:
        authority.configure_trust(trusts)
    monkeypatch.setattr("kirto.connectors.wire.tls", lambda *_: trusts)
    with serving(scheme, **{setting: serves}) as mailbox:
        ended = send(mailbox, to="c@example.com").attempt()
    if trusted:
        assert (ended.result["accepted"], mailbox.greetings) == (["c@example.com"], [("example.com", True)])
    else:
        assert (ended.code, ended.outcome_unknown, mailbox.logins) == ("CONNECTION_FAILED", False, [])


def test_attachments_arrive_with_their_bytes_and_names(mailbox):
    connection = {"name": "mail", "type": "email", "endpoint": mailbox.url, "from": "shop@example.com"}
    inputs = {"connection": "mail", "to": "ada@example.com", "subject": "Your files", "body": "Here."}
    attached = {
        "a": ('請求書 "7"/é.pdf', PDF + bytes(range(256))),
        "b": ("x\r\nBcc: eve@example.com.eml", b"Subject: Hi\n\n.\n"),
    }
    OneTask("email:send", inputs | {"attachments": "=[a, null, b]"}, connection, attached=attached).run()
    ((recipients, message),) = mailbox.mail
    assert recipients == ["ada@example.com"] and message.get_body().get_content().strip() == "Here."
    assert [(each.get_filename(), each.get_content()) for each in message.iter_attachments()] == [
        attached["a"],
        ("x Bcc: eve@example.com.eml", attached["b"][1]),
    ]

    large = {"a": ("a.bin", bytes(11 * 2**20))}
    for given, code in (("=[a, a]", "FILE_TOO_LARGE"), ("a.bin", "INVALID_INPUT")):
        case = OneTask("email:send", inputs | {"attachments": given}, connection, attached=large)
        assert case.run().incidents == [code] and len(mailbox.mail) == 1
