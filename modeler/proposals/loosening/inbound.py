"""What a change to a webhook or a mailbox lets in."""

from collections.abc import Iterator

from kirto.engine.agent import Connection
from kirto.engine.agent.inbound import Inbound, Mailbox, Webhook
from modeler.proposals.evidence import Loosening
from modeler.proposals.loosening.settings import added
from modeler.proposals.loosening.unjudged import changed, differing

JUDGED = (
    *("description", "endpoint", "username", "folder", "secret_ref", "every_seconds"),
    *("when", "message", "id", "mapping", "verify", "authserv_id", "since", "daily_per_sender"),
)


def loosenings(old: Connection | None, new: Inbound) -> Iterator[Loosening]:
    if not isinstance(old, Inbound) or old.type != new.type:
        yield Loosening("access", f"{_senders(new)} can send the message {new.message}.")
        old = None
    if isinstance(new, Mailbox):
        yield from _mailbox(old if isinstance(old, Mailbox) else None, new)
    if secrets := added(old.secret_refs if old else (), new.secret_refs):
        yield Loosening("access", f"Now uses the secret {', '.join(secrets)}.")
    if old is None:
        return
    if isinstance(old, Webhook) and isinstance(new, Webhook) and old.verify != new.verify:
        ageless = new.verify.scheme == "hmac-sha256" != old.verify.scheme
        how = "no longer by their age" if ageless else "in another way"
        yield Loosening("access", f"Checks signatures as {new.verify.scheme}, and {how}.", certain=ageless)
    if old.when and old.when != new.when:
        now = f"Takes what meets {new.when}" if new.when else "Takes all that comes"
        yield Loosening("rule", f"{now}, and no longer only what meets {old.when}.", certain=not new.when)
    if old.message != new.message:
        yield Loosening(
            "access", f"{_senders(new)} can send the message {new.message} instead of {old.message}."
        )
    if old.mapping != new.mapping:
        variables = new.mapping or "one variable with all that came"
        yield Loosening("access", f"What comes in now sets {variables}.", certain=False)
    if old.id != new.id:
        yield Loosening("rule", "Tells a repeat in another way, so an earlier one may be taken again.", False)
    yield from changed(differing(old, new, JUDGED))


def _senders(connection: Inbound) -> str:
    if isinstance(connection, Mailbox):
        return (
            "A sender whose mail meets its condition"
            if connection.when
            else "Anyone who writes to the mailbox"
        )
    return f"Whoever has the secret {connection.secret_ref}"


def _mailbox(old: Mailbox | None, new: Mailbox) -> Iterator[Loosening]:
    if not old or (old.endpoint, old.username, old.folder) != (new.endpoint, new.username, new.folder):
        yield Loosening("address", f"Reads the folder {new.folder} of {new.username} at {new.endpoint}.")
    if new.oauth2 and new.oauth2.token_url != (old and old.oauth2 and old.oauth2.token_url):
        yield Loosening("address", f"Gets its tokens from {new.oauth2.token_url}.")
    if new.since and new.since != (old and old.since):
        yield Loosening("rule", f"Also takes the mail that has been in the folder since {new.since}.")
    if old and new.authserv_id and new.authserv_id != old.authserv_id:
        yield Loosening("access", f"Believes the SPF, DKIM and DMARC verdicts of {new.authserv_id}.")
    if old and new.daily_per_sender > old.daily_per_sender:
        most = f"{new.daily_per_sender:,} mails a day instead of {old.daily_per_sender:,}"
        yield Loosening("rule", f"Takes {most} from one sender to whom cases write back.")
