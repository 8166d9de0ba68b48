"""The rules in force."""

import os
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.gate.config.policy import PolicyFile, policy_file
from kirto.gate.config.reading import ConfigurationError


def in_force() -> PolicyFile:
    try:
        return policy_file(os.environ.get("KIRTO_GATE_CONFIG", ""))
    except (OSError, ConfigurationError) as error:
        raise Problem(503, f"Gate's configuration cannot be read: {error}") from None


def texts(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), **options)


class GateRuleSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    at = texts(allow_null=True)
    condition = serializers.SerializerMethodField()
    action = serializers.CharField()
    message = serializers.CharField()
    controls = texts()

    def get_condition(self, rule: Any) -> str:
        return rule.condition if isinstance(rule.condition, str) else str(rule.condition).lower()


class GateGuardrailSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    action = serializers.CharField()
    hops = texts()
    detect = texts()
    # Counted and not shown: a word list is often the very thing to keep quiet about.
    patterns = serializers.IntegerField()
    words = serializers.IntegerField()
    controls = texts()

    def to_representation(self, instance: Any) -> dict[str, Any]:
        shown = {name: getattr(instance, name) for name in ("name", "action", "hops", "detect", "controls")}
        return shown | {"patterns": len(instance.patterns), "words": len(instance.words)}


class GateControlsSerializer(serializers.Serializer[Any]):
    profile = serializers.CharField(source="name", default="", help_text="Empty for the whole deployment.")
    access_rules = GateRuleSerializer(many=True)
    default_action = serializers.CharField()
    guardrails = GateGuardrailSerializer(many=True)


class GateUpstreamSerializer(serializers.Serializer[Any]):
    hop = serializers.CharField()
    name = serializers.CharField()
    door = serializers.CharField()
    models = texts()
    permit_required = serializers.BooleanField(default=False)


class GatePolicySerializer(serializers.Serializer[Any]):
    file = serializers.CharField(help_text="Empty when KIRTO_GATE_CONFIG is not set.")
    digest = serializers.CharField()
    loaded_at = serializers.DateTimeField()
    error = serializers.CharField(help_text="Why the file as it now stands is not in force.")
    currency = serializers.CharField()
    upstreams = GateUpstreamSerializer(many=True)
    lists = GateControlsSerializer(many=True)


class PolicyView(APIView):
    abilities = {"GET": Ability.READ_GATE}

    @extend_schema(responses=GatePolicySerializer)
    def get(self, request: Request) -> Response:
        file = in_force()
        policy, config = file.policy, file.policy.config
        services = {"mcp": config.mcp_servers, "a2a": config.peer_agents, "http": config.http_services}
        upstreams = [
            *({"hop": "model", "name": p.name, "door": "/v1", "models": p.models} for p in config.providers),
            *(
                {
                    "hop": hop,
                    "name": each.name,
                    "door": f"/{hop}/{each.name}",
                    "models": [],
                    "permit_required": each.permit == "required",
                }
                for hop in services
                for each in services[hop]
            ),
        ]
        shown = {
            "file": file.path,
            "digest": policy.digest,
            "loaded_at": policy.loaded_at,
            "error": file.error,
            "currency": config.currency,
            "upstreams": upstreams,
            "lists": [config, *config.profiles],
        }
        return Response(GatePolicySerializer(shown).data)
