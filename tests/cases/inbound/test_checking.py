"""What the checker and a proposal say of a webhook or a mailbox."""

import json

import pytest

from kirto.engine import read_document
from modeler.checking import check
from modeler.files import ModelFile
from modeler.proposals.loosening.inbound import loosenings
from tests.support.diagrams import catch, connection, message, process
from tests.support.inbound import webhook


def mailbox(**more):
    fields = {
        "name": "m",
        "type": "mailbox",
        "endpoint": "imaps://mail.example.com",
        "username": "a@example.com",
    }
    return "m.connection.json", json.dumps(fields | {"secretRef": "s", "message": "paid"} | more).encode()


def problems(file):
    files = [ModelFile.read(*each, None) for each in (file, process("p", catch("c", message("paid"))))]
    return [f"{each.severity}: {each.message}" for each in check(files)[0] if "no secret" not in each.message]


@pytest.mark.parametrize(
    ("file", "said"),
    [
        (webhook(verify=None), "error: 'verify' is required"),
        (webhook(verify={"scheme": "md5"}), "error: verify.scheme: expected hmac-sha256, standard-webhooks"),
        (webhook(verify={"scheme": "hmac-sha256"}), "error: verify.header must name"),
        (webhook(secretRef=None), "error: 'secretRef' is required"),
        (webhook(endpoint="https://bank.example"), "error: 'endpoint' has no use in a webhook"),
        (webhook(wen="=true"), "error: there is no field 'wen'; did you mean 'when'?"),
        (webhook(key="body.reference"), "error: key would be the very text"),
        (webhook(key="=bdoy.reference"), "error: key: there is no 'bdoy'; did you mean 'body'?"),
        (webhook(variables="=[body]"), "error: variables: it must give a context"),
        (webhook(id="=headers.`x-id`"), "warning: id: headers are not signed"),
        (webhook(when="=headers.`X-Kind` = 1"), "error: when: write the header as headers.`x-kind`"),
        (webhook(when="=headers.x_kind = 1"), "error: when: write the header as headers.`x-kind`"),
        (webhook(when='=headers["x-kind"] = 1'), "error: when: write the header as headers.`x-kind`"),
        (webhook(message="payd"), "warning: message: no process starts with or waits for the message 'payd'"),
        (webhook(ttl="P400D"), "error: ttl must be between"),
        (
            mailbox(endpoint="https://mail.example.com"),
            "error: endpoint: expected an address that starts with imaps",
        ),
        (mailbox(key="=mail.subjet"), "error: key: 'mail' has no field 'subjet'; did you mean 'subject'?"),
        (mailbox(when='=mail.dmarc = "pass"'), "error: when: a mail has no verdicts until authservId"),
        (mailbox(reply={"message": "paid", "variables": "={a: "}), "error: reply.variables:"),
        (mailbox(since="31.01.2026"), "error: since: expected a date"),
        (connection("api", "https://a.example", message="paid"), "error: there is no field 'message'"),
    ],
)
def test_a_mistake_is_named(db, file, said):
    (found,) = problems(file)
    assert found.startswith(said)


def test_the_usual_settings_pass(db):
    assert problems(webhook(key="=body.reference", id="=body.id", variables="={bankRef: body.id}")) == []
    when = '=mail.dmarc = "pass" and ends with(mail.from, "@supplier.example")'
    variables = "={invoice: mail.attachments[1], sent: mail.date, to: mail.to, text: mail.text}"
    assert problems(mailbox(authservId="mx", when=when, variables=variables)) == []


def loosened(old, new):
    before, after = (each and read_document(*each).definitions[0].model for each in (old, new))
    return " ".join(each.message for each in loosenings(before, after))


def test_a_proposal_says_what_a_change_lets_in():
    assert loosened(None, mailbox()).startswith("Anyone who writes to the mailbox can send the message paid.")
    assert "Takes all that comes" in loosened(webhook(when="=body.live"), webhook())
    assert "no longer by their age" in loosened(webhook(verify={"scheme": "stripe"}), webhook())
    assert "now sets =body" in loosened(webhook(), webhook(variables="=body"))
    assert "verdicts of evil" in loosened(mailbox(authservId="mx"), mailbox(authservId="evil"))
    assert "key" in loosened(webhook(), webhook(key="=body.a"))
    assert loosened(mailbox(), mailbox(when="=mail.from != null", everySeconds=5)) == ""
