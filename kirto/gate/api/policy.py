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
from kirto.gate.config.regimes import Regime
from kirto.gate.config.schema import Controls
from kirto.gate.rule_files.in_force import of_this_workspace
from kirto.gate.rule_files.reading import lists_of


def in_force() -> PolicyFile:
    try:
        return policy_file(os.environ.get("KIRTO_GATE_CONFIG", ""))
    except (OSError, ConfigurationError) as error:
        raise Problem(503, f"Gate's configuration cannot be read: {error}") from None


def regimes_in_force() -> dict[str, Regime]:
    """By profile, as they bind this workspace's callers."""
    own = of_this_workspace()
    return {profile: own.tighten(regime, profile) for profile, regime in in_force().policy.regimes.items()}


def texts(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), **options)


class GateRuleSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    at = texts(allow_null=True)
    condition = serializers.SerializerMethodField()
    action = serializers.CharField()
    message = serializers.CharField()
    controls = texts()
    shadow = serializers.BooleanField()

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
    profile = serializers.CharField(help_text="Empty for every caller.")
    file = serializers.CharField(help_text="The workspace's rule file. Empty for the deployment's own.")
    access_rules = GateRuleSerializer(many=True)
    default_action = serializers.CharField()
    guardrails = GateGuardrailSerializer(many=True)


class GateFileVersionSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    version = serializers.IntegerField()
    hash = serializers.CharField()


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
    rule_files = GateFileVersionSerializer(many=True, help_text="The workspace's own, which come after it.")
    rule_file_error = serializers.CharField(help_text="Why Gate refuses all of this workspace's calls.")


def _list(controls: Controls, profile: str, file: str = "") -> dict[str, Any]:
    shown = {name: getattr(controls, name) for name in ("access_rules", "default_action", "guardrails")}
    return shown | {"profile": profile, "file": file}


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
        own = of_this_workspace()
        lists = [_list(config, ""), *(_list(each, each.name) for each in config.profiles)]
        for each in own.files:
            lists += [
                _list(controls, name, each.version.name) for name, controls, _ in lists_of(each.settings)
            ]
        shown = {
            "file": file.path,
            "digest": policy.digest,
            "loaded_at": policy.loaded_at,
            "error": file.error,
            "currency": config.currency,
            "upstreams": upstreams,
            "lists": lists,
            "rule_files": own.versions,
            "rule_file_error": own.error,
        }
        return Response(GatePolicySerializer(shown).data)
