from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from audit.proposals.stored import report_of
from audit.views import AnyAccept
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.ledger.links import Broken
from modeler.proposals.views import proposal_at


class ProposalReportView(AnyAccept):
    abilities = {"GET": Ability.READ_BACKTESTS}

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, id: int) -> HttpResponse:
        """The proposal, its evidence and who signed, as one file for `kirto audit proposal`."""
        try:
            content = report_of(proposal_at(id)).line()
        except Broken as broken:
            raise Problem(409, f"The report cannot be exported: {broken}.") from broken
        disposition = f'attachment; filename="proposal-{id}.json"'
        return HttpResponse(content, "application/json", headers={"Content-Disposition": disposition})
