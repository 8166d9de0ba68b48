"""The published agents and connections whose calls do not pass Gate."""

import re
from typing import Any
from urllib.parse import urlsplit

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kirto.accounts import secrets
from kirto.api.paging import listing
from kirto.api.policy import Ability
from kirto.calls.environment import address_now
from kirto.engine.agent.definitions import PROVIDER_URLS, origin_of
from kirto.gate.identity import keys
from modeler.pinning import latest_definitions

DOOR = re.compile(r"/(v1|openai|mcp/|a2a/|http/)|/?$")
PROVIDERS = {origin_of(url) for url in PROVIDER_URLS.values()}


class DirectCallerSerializer(serializers.Serializer[Any]):
    kind = serializers.CharField(help_text="agent or connection")
    name = serializers.CharField()
    origin = serializers.CharField()


def _is_gate_key(secret: str | None) -> bool:
    try:
        return secret is not None and secrets.lookup(secret).strip().startswith(keys.PREFIX)
    except secrets.SecretError:
        return False


def _passes_gate(url: str, secret: str | None, here: str) -> bool:
    """A Gate at another address is known by its key, which no other server takes."""
    origin = origin_of(url)
    if origin in PROVIDERS or not DOOR.match(urlsplit(url).path):
        return False
    return origin == here or _is_gate_key(secret)


class DirectCallersView(APIView):
    abilities = {"GET": Ability.READ_GATE}

    @extend_schema(
        summary="Agents and connections that call past Gate", responses=listing(DirectCallerSerializer)
    )
    def get(self, request: Request) -> Response:
        here, found = origin_of(request.build_absolute_uri("/")), []
        for reference, definition in latest_definitions("agent", "connection").items():
            model = definition.model
            url = address_now(model.url if reference.kind == "agent" else model.endpoint or "")
            if url and not _passes_gate(url, model.secret_ref, here):
                found.append({"kind": reference.kind, "name": reference.key, "origin": origin_of(url)})
        return Response(
            {"results": sorted(found, key=lambda each: (each["kind"], each["name"])), "next": None}
        )
