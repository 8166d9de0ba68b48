from django.db import models

from kirto.workspaces.rows import Scoped


class ProposalTrial(Scoped):
    """What a proposal's rules made of past calls, as a `Finding`. It has counts and the names of rules."""

    proposal = models.OneToOneField("proposals.Proposal", models.CASCADE, related_name="+")
    finding = models.BinaryField()
