"""The routes of what workspaces offer one another."""

from typing import Literal

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kirto.accounts import sign_off
from kirto.accounts.authentication import caller
from kirto.accounts.entering import token_of
from kirto.api.paging import listing
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, validated
from modeler import offers
from modeler.models import Offer
from modeler.pinning import received
from modeler.proposals.evidence import Act, Loosening
from modeler.proposals.proposing import propose_act
from modeler.proposals.shapes import ProposalRowSerializer, row_of

EFFECTS = {
    "process": "can start cases of it, and gets their variables",
    "decision": "can use it and read its whole file",
    "connection": "can send any request through it, with this workspace's secret and without its approvals",
}


class OfferSerializer(serializers.ModelSerializer[Offer]):
    class Meta:
        model = Offer
        fields = read_only_fields = ("id", "workspace", "kind", "key", "to", "by", "at")


class NewOffer(TypedRequest):
    kind: Literal["process", "decision", "connection"]
    key: str = field(max_length=400)
    to: str = field(max_length=40, help_text="The workspace that may call it.")


class OffersView(APIView):
    abilities = {"GET": Ability.READ_OFFERS, "POST": Ability.MAKE_OFFERS}

    @extend_schema(
        summary="List what this workspace offers and is offered",
        operation_id="offers_list",
        responses=listing(OfferSerializer),
    )
    def get(self, request: Request) -> Response:
        both = (Offer.objects.all() | received()).order_by("kind", "key", "to")
        return Response({"results": OfferSerializer(both, many=True).data, "next": None})

    @extend_schema(
        summary="Offer a model",
        request=NewOffer.serializer,
        responses={201: OfferSerializer, 202: ProposalRowSerializer},
    )
    def post(self, request: Request) -> Response:
        new = validated(NewOffer, request.data)
        version, to = offers.checked(new.kind, new.key, new.to)
        if (
            sign_off.current().required
            and not Offer.objects.filter(kind=new.kind, key=new.key, to=to).exists()
        ):
            what = f"the {new.kind} {version.name or new.key}"
            proposal = propose_act(
                Act("offer", {"kind": new.kind, "key": new.key, "to": to}),
                f"Offer {what} to {to}",
                [
                    Loosening(
                        "access", f"The workspace {to} {EFFECTS[new.kind]}.", where=version.name or new.key
                    )
                ],
                caller(request),
                token_of(request),
            )
            return Response(ProposalRowSerializer(row_of(proposal)).data, 202)
        return Response(OfferSerializer(offers.make(new.kind, new.key, new.to, caller(request))).data, 201)


class OfferView(APIView):
    abilities = {"DELETE": Ability.MAKE_OFFERS}

    @extend_schema(summary="Withdraw an offer", responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        if (offer := Offer.objects.filter(id=id).first()) is None:
            raise Problem(404, f"This workspace has made no offer {id}.")
        offers.withdraw(offer, caller(request))
        return Response(status=204)
