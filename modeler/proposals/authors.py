"""Who counts as an author of a proposal, and who as the second person."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from django.utils import timezone

from kirto.accounts import administration
from kirto.accounts.models import ApiToken, User
from kirto.api.policy import Ability, may, roles_for
from kirto.engine.models import content_hash
from modeler.files import ModelFile, as_utf8
from modeler.models import ONLY_TRIED, Draft, Version
from modeler.proposals.models import Proposal

RECENT = timedelta(days=7)
# With any of these, one person may have been able to sign in as another.
ACCESS = {
    "user.added": "added the account of",
    "link.issued": "made a sign-in link for",
    "password.set": "set the password of",
    "passkey.reset": "reset the passkeys of",
}


def authors_of(files: Sequence[ModelFile], by: User | None, token: ApiToken | None) -> list[str]:
    """The proposer, whoever issued their token, and all who made the unpublished changes in these files."""
    names = [administration.name_of(by), *([token.issued_by] if token and token.issued_by else [])]
    for file in files:
        # An upload may be a draft that somebody downloaded.
        same = Draft.objects.filter(digest=content_hash(as_utf8(file.name, file.content))).defer("content")
        for draft in [*([file.draft] if file.draft else []), *same]:
            names += draft.authors
        # To promote a version is to publish the work of those who put it on its share.
        for version in Version.objects.filter(ONLY_TRIED, source=content_hash(file.content)):
            proposal = Proposal.objects.filter(deployment=version.deployment).first()
            names += proposal.authors if proposal else [version.deployment.by]
    return list(dict.fromkeys(names))


def why_not(proposal: Proposal, user: User, token: ApiToken | None) -> str | None:
    """What keeps this person from approving, rejecting or reviewing it."""
    if user.username in proposal.authors:
        return "You are one of its authors, so another modeler must decide."
    if proposal.events.filter(kind="emergency", by=user.username).exists():
        return "You published it, so another modeler must review it."
    if not may(user, Ability.SIGN_OFF):
        return f"This needs the role {roles_for(Ability.SIGN_OFF)}."
    return why_not_in_person(user, token)


def why_not_in_person(user: User, token: ApiToken | None) -> str | None:
    if user.is_service:
        return f"{user.username} is a service account, and only a person can decide."
    if token and token.issued_by:
        return f"{token.issued_by} issued this token, and could be using it. Sign in, or use your own."
    return None


def caveats(proposal: Proposal, user: User) -> Iterator[str]:
    """It is usual for one modeler to let another in, so this is put on the record and not refused."""
    for at, change in administration.since(timezone.now() - RECENT):
        by, done = change["by"], ACCESS.get(change["kind"])
        is_author = by in proposal.authors and by != administration.SYSTEM
        if done and is_author and change["facts"].get("user") == user.username:
            yield f"{by}, an author, {done} {user.username} on {at:%F}."
