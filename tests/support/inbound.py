"""Webhooks, mails, and a real Dovecot on loopback."""

import hmac
import imaplib
import json
import os
import pwd
import shutil
import ssl
import tempfile
import time
from contextlib import contextmanager
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from itertools import count
from pathlib import Path

import trustme

from tests.support.servers import Process, free_port, listening, program

HOOK_SECRET, PASSWORD = "the bank's own Zq81", "correct-horse-Xw72"
PDF = b"%PDF-1.4\n1 0 obj<</Type/Catalog>>endobj\n\x00\xff\r\n%%EOF\n"


def webhook(name="bank", **more):
    fields = {"name": name, "type": "webhook", "secretRef": "bank-hook", "message": "paid"}
    fields["verify"] = {"scheme": "hmac-sha256", "header": "X-Signature"}
    return f"{name}.connection.json", json.dumps(fields | more).encode()


def signed(body, secret=HOOK_SECRET):
    return {"X-Signature": hmac.digest(secret.encode(), body, "sha256").hex()}


def mail(
    subject="Invoice 7", text="Please pay.", sender="Ann Supplier <ann@supplier.example>", pdf=None, **headers
):
    """`In_Reply_To="x"` is written as `In-Reply-To: x`."""
    message = EmailMessage()
    usual = {"From": sender, "To": "invoices@example.com", "Subject": subject, "Date": formatdate()}
    for name, value in (usual | {"Message_ID": make_msgid(domain="supplier.example")} | headers).items():
        message[name.replace("_", "-")] = value
    message.set_content(text)
    if pdf:
        message.add_attachment(pdf, maintype="application", subtype="pdf", filename="Rechnung März.pdf")
    return message.as_bytes()


CONFIG = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = /dev/stderr
protocols = imap
listen = 127.0.0.1
ssl = yes
ssl_cert = <{folder}/server.pem
ssl_key = <{folder}/server.pem
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
first_valid_uid = 1
mail_location = maildir:{folder}/mail/%u
mail_fsync = never
{users}
passdb {{
  driver = static
  mechanisms = plain
  args = password={password} nodelay=y
}}
passdb {{
  driver = passwd-file
  mechanisms = xoauth2
  args = scheme=PLAIN {folder}/tokens
}}
userdb {{
  driver = static
  args = uid={uid} gid={gid} home={folder}/mail/%u
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {plain}
  }}
  inet_listener imaps {{
    port = {port}
  }}
}}
"""


class Dovecot(Process):
    """Any user signs in with `PASSWORD`, and has a mailbox of their own."""

    def __init__(self):
        dovecot = program("dovecot", "dovecot-imapd", "/usr/sbin")
        self.folder = Path(tempfile.mkdtemp(prefix="kirto-dovecot-"))
        self.port, self.plain, self._users = free_port(), free_port(), count(1)
        self.ca = trustme.CA()
        self.ca.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
            self.folder / "server.pem"
        )
        self.folder.chmod(0o755)
        (self.folder / "tokens").touch()
        (self.folder / "mail").mkdir()
        is_root = os.geteuid() == 0
        owner = pwd.getpwnam("nobody") if is_root else pwd.getpwuid(os.geteuid())
        os.chown(self.folder / "mail", owner.pw_uid, owner.pw_gid)
        own = {
            "login_user": owner.pw_name,
            "internal_user": owner.pw_name,
            "internal_group": self.folder.group(),
        }
        users = "" if is_root else "\n".join(f"default_{name} = {value}" for name, value in own.items())
        settings = {"users": users, "password": PASSWORD, "uid": owner.pw_uid, "gid": owner.pw_gid}
        (self.folder / "conf").write_text(CONFIG.format(**vars(self), **settings))
        super().__init__([dovecot, "-F", "-c", self.folder / "conf"], self.folder / "log")

    def start(self):
        super().start()
        self.wait_for(lambda: listening(self.port), "Dovecot")
        return self

    def close(self):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    @property
    def secrets(self):
        return {"mail-password": PASSWORD, "mail-ca": self.ca.cert_pem.bytes().decode()}

    def new_mailbox(self):
        return Inbox(self, f"user{next(self._users)}@example.com")


class Inbox:
    def __init__(self, server, user):
        self.server, self.user = server, user

    def connection(self, **more):
        fields = {"name": "invoices", "type": "mailbox", "endpoint": f"imaps://127.0.0.1:{self.server.port}"}
        fields |= {"username": self.user, "secretRef": "mail-password", "tls": {"caRef": "mail-ca"}}
        return "invoices.connection.json", json.dumps(fields | {"message": "invoice"} | more).encode()

    @contextmanager
    def opened(self):
        context = ssl.create_default_context()
        self.server.ca.configure_trust(context)
        with imaplib.IMAP4_SSL("127.0.0.1", self.server.port, ssl_context=context) as imap:
            imap.login(self.user, PASSWORD)
            yield imap

    def receive(self, *mails, folder="INBOX", days_ago=0):
        with self.opened() as imap:
            imap.create(folder)
            for each in mails:
                assert imap.append(folder, None, time.time() - days_ago * 86400, each)[0] == "OK"

    def validity(self):
        with self.opened() as imap:
            return imap.status("INBOX", "(UIDVALIDITY)")[1]

    def lose_its_uids(self):
        """As after a restore of the mails alone."""
        for file in (self.server.folder / "mail" / self.user).glob("dovecot*"):
            if not file.name.startswith("dovecot-uidvalidity"):
                file.unlink()

    def accept_token(self, token):
        with (self.server.folder / "tokens").open("a") as tokens:
            tokens.write(f"{self.user}:{token}\n")
