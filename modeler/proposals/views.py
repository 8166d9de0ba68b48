"""Reading proposals, and deciding them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kirto.accounts.authentication import caller
from kirto.accounts.entering import token_of
from kirto.api.fields import FreeText
from kirto.api.paging import CursorPage, listing
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, queried, validated
from modeler.api.drafts import ContentSerializer
from modeler.files import as_utf8
from modeler.pinning import source
from modeler.proposals import deciding, proposing
from modeler.proposals.evidence import read_summary
from modeler.proposals.models import Proposal
from modeler.proposals.shapes import ProposalRowSerializer, ProposalSerializer, described, row_of
from modeler.publishing import NotPublished

MAX_COMMENT = 4000


def proposal_at(id: int) -> Proposal:
    proposal = Proposal.objects.filter(id=id).first()
    if proposal is None:
        raise Problem(404, f"There is no proposal {id}.")
    return proposal


def _shown(proposal: Proposal, request: Request, status: int = 200) -> Response:
    return Response(described(proposal, caller(request), token_of(request)), status)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except NotPublished as refusal:
        raise Problem(409, str(refusal), problems=refusal.problems) from refusal


class ProposalFilter(TypedRequest):
    view: Literal["waiting", "closed"] | None = field(
        default=None, help_text="Those that wait for a sign-off or a review, or the others."
    )


class Remark(TypedRequest):
    comment: FreeText = field(default="", allow_blank=True, max_length=MAX_COMMENT)


class ProposalComment(TypedRequest):
    comment: FreeText = field(max_length=MAX_COMMENT)


class Emergency(TypedRequest):
    reason: FreeText = field(max_length=MAX_COMMENT)


class ProposalsView(APIView):
    abilities = {"GET": Ability.READ_MODELS}

    @extend_schema(
        operation_id="proposals_list",
        parameters=[ProposalFilter.serializer],
        responses=listing(ProposalRowSerializer),
    )
    def get(self, request: Request) -> Response:
        """Proposals, newest first."""
        view, rows = queried(ProposalFilter, request.query_params).view, Proposal.objects.all()
        if view:
            rows = (rows.filter if view == "waiting" else rows.exclude)(status__in=("open", "emergency"))
        page = CursorPage()
        listed = [row_of(each) for each in page.paginate_queryset(rows, request, self)]
        return page.get_paginated_response(ProposalRowSerializer(listed, many=True).data)


class ProposalView(APIView):
    abilities = {"GET": Ability.READ_MODELS}

    @extend_schema(responses=ProposalSerializer)
    def get(self, request: Request, id: int) -> Response:
        """A proposal, with its evidence."""
        return _shown(proposal_at(id), request)


class ProposedFileView(APIView):
    abilities = {"GET": Ability.READ_MODELS}

    @extend_schema(responses=ContentSerializer)
    def get(self, request: Request, id: int, hash: str) -> Response:
        """A proposed file, or the version that it follows."""
        for file in read_summary(proposal_at(id).summary).files:
            if hash in (file.hash, file.before):
                return Response({"content": as_utf8(file.name, source(hash)).decode()})
        raise Problem(404, "This proposal has no file with that hash.")


class ApproveView(APIView):
    abilities = {"POST": Ability.SIGN_OFF}

    @extend_schema(request=Remark.serializer, responses=ProposalSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Sign it off, which publishes it. Its authors get 403, and one that is no longer open gives 409."""
        comment, proposal = validated(Remark, request.data).comment, proposal_at(id)
        with _explained():
            deciding.approve(proposal, caller(request), token_of(request), comment)
        return _shown(proposal, request)


class RejectView(APIView):
    abilities = {"POST": Ability.SIGN_OFF}

    @extend_schema(request=Remark.serializer, responses=ProposalSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Reject it."""
        comment, proposal = validated(Remark, request.data).comment, proposal_at(id)
        deciding.reject(proposal, caller(request), token_of(request), comment)
        return _shown(proposal, request)


class WithdrawView(APIView):
    abilities = {"POST": Ability.WITHDRAW_PROPOSALS}

    @extend_schema(request=Remark.serializer, responses={204: None})
    def post(self, request: Request, id: int) -> Response:
        """Withdraw it, as one of its authors."""
        comment = validated(Remark, request.data).comment
        deciding.withdraw(proposal_at(id), caller(request), comment)
        return Response(status=204)


class EmergencyView(APIView):
    abilities = {"POST": Ability.PUBLISH_IN_EMERGENCY}

    @extend_schema(request=Emergency.serializer, responses=ProposalSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Publish it with no sign-off. It stays flagged until someone else reviews it."""
        reason, proposal = validated(Emergency, request.data).reason, proposal_at(id)
        with _explained():
            deciding.publish_in_emergency(proposal, caller(request), token_of(request), reason)
        return _shown(proposal, request)


class ReviewView(APIView):
    abilities = {"POST": Ability.SIGN_OFF}

    @extend_schema(request=Remark.serializer, responses=ProposalSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Record the review of an emergency publication."""
        comment, proposal = validated(Remark, request.data).comment, proposal_at(id)
        deciding.review(proposal, caller(request), token_of(request), comment)
        return _shown(proposal, request)


class ProposalCommentsView(APIView):
    abilities = {"POST": Ability.COMMENT_ON_PROPOSALS}

    @extend_schema(request=ProposalComment.serializer, responses={201: ProposalSerializer})
    def post(self, request: Request, id: int) -> Response:
        """Add a comment."""
        comment, proposal = validated(ProposalComment, request.data).comment, proposal_at(id)
        deciding.comment(proposal, caller(request), comment)
        return _shown(proposal, request, 201)


class AgainView(APIView):
    abilities = {"POST": Ability.PUBLISH_MODELS}

    @extend_schema(request=None, responses={202: ProposalSerializer})
    def post(self, request: Request, id: int) -> Response:
        """Propose a void proposal's files again, on what is live now."""
        with _explained():
            proposal = proposing.propose_again(proposal_at(id), caller(request), token_of(request))
        return _shown(proposal, request, 202)


class TrialsView(APIView):
    abilities = {"POST": Ability.RUN_BACKTESTS}

    @extend_schema(request=None, responses={202: ProposalSerializer})
    def post(self, request: Request, id: int) -> Response:
        """Run an open proposal's back-test again, on the cases that are recent now."""
        proposing.run_trials_again(proposal := proposal_at(id))
        return _shown(proposal, request, 202)
