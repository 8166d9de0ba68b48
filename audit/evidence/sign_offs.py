"""Who signed off each version that a case ran on."""

from datetime import datetime

from msgspec import Struct

DONE = {
    "approved": "signed off",
    "emergency": "published in an emergency, with no sign-off,",
    "reviewed": "reviewed",
}


class Act(Struct, frozen=True, forbid_unknown_fields=True):
    """`link` and `hash` find it in the administration record."""

    kind: str
    by: str
    at: datetime
    link: int
    hash: str


class SignOff(Struct, frozen=True, forbid_unknown_fields=True):
    """A version that was published with no proposal has no `acts`."""

    kind: str
    key: str
    version: int
    hash: str
    authors: list[str]
    proposal: int | None
    evidence: str | None
    acts: list[Act]

    def sentence(self) -> str:
        authors = ", ".join(self.authors)
        if not self.acts:
            return f"Published by {authors} with no sign-off."
        done = "; ".join(f"{DONE[act.kind]} by {act.by} at {act.at:%F %T}" for act in self.acts)
        flag = "; not yet reviewed" if self.acts[-1].kind == "emergency" else ""
        return f"Proposal {self.proposal} by {authors}: {done}{flag}."
