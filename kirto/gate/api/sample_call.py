"""A sample call put to the rules, budgets and guardrails in force. Nothing is sent, recorded or spent."""

import os
from dataclasses import replace
from typing import Annotated, Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, validated
from kirto.gate import bodies, permits, rules
from kirto.gate.api.policy import in_force, regimes_in_force
from kirto.gate.api.sample_budgets import SampleBudgets, model_cost
from kirto.gate.api.spending import visible_spending
from kirto.gate.api.trail import GateFindingSerializer
from kirto.gate.budgets import Cost, from_money
from kirto.gate.config.policy import Policy
from kirto.gate.config.regimes import Regime
from kirto.gate.config.schema import Hop, Service
from kirto.gate.doors import http, http_requests, mcp
from kirto.gate.doors.a2a import SENDS
from kirto.gate.doors.a2a_methods import CURRENT_NAMES, READS
from kirto.gate.guardrails.screen import Screen
from kirto.gate.identity import keys
from kirto.gate.identity.caller import Caller, Person
from kirto.gate.models import VirtualKey
from kirto.gate.refusals import Refusal
from kirto.gate.rule_files.in_force import of_this_workspace


class SampleField(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(**{"max_length": 200, "allow_blank": True, **options})


Sample = Annotated[str, SampleField]


class GateSample(TypedRequest):
    hop: Hop
    key: Sample = field(
        default="", help_text="The name of a key in force, which gives the profile and the agent."
    )
    profile: Sample = field(default="", help_text="For a caller without a key.")
    user: Sample = ""
    email: Sample = ""
    groups: list[str] = field(default_factory=list)
    target: Sample = field(default="", help_text="The model, MCP server, peer agent or HTTP service.")
    method: Sample = ""
    name: Sample = field(default="", help_text="The tool.")
    args: Sample = field(
        default="", max_length=100_000, help_text="The tool's arguments or the body, as JSON text."
    )
    path: Sample = field(
        default="", max_length=2000, help_text="What follows the service's name, with the query."
    )
    text: Sample = field(default="", max_length=100_000, trim_whitespace=False)
    permit: bool = field(default=False, help_text="Whether the call comes with a permit that fits it.")
    approvers: list[str] = field(default_factory=list)
    signers: list[str] = field(default_factory=list)
    approved: Sample = field(default="", max_length=100_000, help_text="The approved values, as JSON text.")


class GateRulingSerializer(serializers.Serializer[Any]):
    profile = serializers.CharField(source="place.profile")
    file = serializers.CharField(source="place.file")
    allowed = serializers.BooleanField()
    rule = serializers.CharField(source="rule.name", default="")
    error = serializers.CharField()


class GateListRulingSerializer(GateRulingSerializer):
    shadows = GateRulingSerializer(many=True, help_text="What its rules in shadow would have done.")


class GateTrialSerializer(serializers.Serializer[Any]):
    allowed = serializers.BooleanField()
    reason = serializers.CharField()
    message = serializers.CharField()
    rulings = GateListRulingSerializer(many=True)
    findings = GateFindingSerializer(many=True)
    sent = serializers.CharField(help_text="The text or the arguments as the upstream would get them.")
    unchecked = serializers.ListField(child=serializers.CharField(), help_text="What could still refuse it.")


def _caller(sample: GateSample, policy: Policy) -> Caller:
    issuer = next(iter(policy.issuers)) if sample.user and len(policy.issuers) == 1 else ""
    person = Person(id=sample.user, issuer=issuer, email=sample.email, groups=tuple(sample.groups))
    if not sample.key:
        return Caller(profile=sample.profile, user=person)
    key = VirtualKey.objects.filter(name=sample.key, revoked_at=None).first()
    if key is None or keys.state_of(key) != "active":
        raise Problem(400, f"No key named {sample.key!r} is in force.")
    return replace(keys.holder_of(key), user=person)


def _object(text: str, what: str) -> dict[str, Any]:
    try:
        return bodies.read_object(text.encode() or b"{}")
    except Refusal:
        raise Problem(400, f'The {what} must be one JSON object, such as {{"id": 7}}.') from None


def _variables(sample: GateSample, policy: Policy) -> dict[str, Any] | None:
    target, method = sample.target, sample.method
    if sample.hop == "model":
        provider = policy.provider_for(target)
        if provider is None:
            raise Problem(400, f"No provider is configured for the model {target!r}.")
        return {"model": target, "provider": provider.name}
    if sample.hop == "a2a":
        if target not in policy.peer_agents or (method or "SendMessage") not in CURRENT_NAMES:
            raise Problem(400, "Name a configured peer agent and an A2A method.")
        return {"peer": target, "method": CURRENT_NAMES[method or "SendMessage"]}
    if sample.hop == "http":
        if target not in policy.http_services or (method or "POST") not in http.METHODS:
            raise Problem(400, "Name a configured HTTP service and an HTTP method.")
        path, _, raw_query = sample.path.partition("?")
        pairs = http_requests.read_pairs(raw_query, "query")
        query = http_requests.fields_of(pairs, policy.http_services[target].lists)
        body = http_requests.read_json(sample.args.encode() or b"{}")
        http_requests.refuse_overrides(query, body)
        path = http_requests.read_path("/" + path.removeprefix("/"))
        return {"service": target, "method": method or "POST", "path": path, "query": query, "body": body}
    if target not in policy.mcp_servers:
        raise Problem(400, f"No MCP server named {target!r} is configured.")
    arguments = _object(sample.args, "arguments")
    method = method or "tools/call"
    variables = {"server": target, "method": method, "name": sample.name, "args": arguments}
    return None if mcp.is_routine(method) else variables


def _written_to(sample: GateSample, policy: Policy, variables: dict[str, Any] | None) -> Service | None:
    """The upstream, if the call is a write."""
    if variables is None or sample.hop == "model":
        return None
    if sample.hop == "http":
        return None if variables["method"] in http.READS else policy.http_services[sample.target]
    if sample.hop == "a2a":
        return None if variables["method"] in READS else policy.peer_agents[sample.target]
    server = policy.mcp_servers[sample.target]
    return server if mcp.is_write(server, variables["method"], sample.name) else None


def _cost(sample: GateSample, policy: Policy, regime: Regime, variables: dict[str, Any]) -> tuple[Cost, Cost]:
    if sample.hop == "model":
        return model_cost(policy, regime, sample.target, sample.text)
    service: Service
    if sample.hop == "http":
        service, priced = policy.http_services[sample.target], True
    elif sample.hop == "a2a":
        service, priced = policy.peer_agents[sample.target], variables["method"] in SENDS
    else:
        service, priced = policy.mcp_servers[sample.target], mcp.is_priced(variables["method"])
    cost = Cost(calls=1, money=from_money(service.price) if priced else 0)
    return cost, cost


def _screened(sample: GateSample, variables: dict[str, Any] | None, screen: Screen) -> str:
    if sample.hop in ("model", "a2a"):
        return screen.text(sample.text, "request")
    if variables is None:
        return ""
    holder = [variables["body" if sample.hop == "http" else "args"]]
    screen.document(holder, "request", all_data=True)
    return bodies.dump(holder[0]).decode()


class TryView(APIView):
    abilities = {"POST": Ability.READ_GATE}

    @extend_schema(request=GateSample.serializer, responses=GateTrialSerializer)
    def post(self, request: Request) -> Response:
        sample, policy = validated(GateSample, request.data), in_force().policy
        caller = _caller(sample, policy)
        regime = regimes_in_force().get(caller.profile)
        if regime is None:
            raise Problem(
                400,
                f"Gate's configuration has no profile named {caller.profile!r}, so it refuses this caller.",
            )
        approved = _object(sample.approved, "approved values")
        permit = permits.variables(sample.approvers, sample.signers, approved) if sample.permit else {}
        # A secret of the moment: the real one would let anybody here test guesses at a real placeholder.
        screen = Screen(regime.guards[sample.hop], os.urandom(32), caller.holder)
        spending = SampleBudgets(regime, caller, visible_spending(request))
        trial = {"allowed": True, "reason": "", "message": "", "rulings": (), "sent": ""}
        try:
            of_this_workspace().refuse_if_unreadable()
            variables = _variables(sample, policy)
            service = _written_to(sample, policy, variables)
            if service and service.permit == "required" and not permit:
                raise permits.missing(service.name)
            trial["rulings"] = rulings = rules.judge(regime.rules, caller, sample.hop, variables, permit)
            if not rulings[-1].allowed:
                raise rulings[-1].refusal()
            if variables:
                spending.check_cost(*_cost(sample, policy, regime, variables))
            if service and variables:
                spending.check_amounts(sample.hop, variables | permit)
            trial["sent"] = _screened(sample, variables, screen)
            if permit and screen.changes:
                raise permits.rewritten()
        except Refusal as refusal:
            trial |= {"allowed": False, "reason": refusal.reason.value, "message": refusal.message}
        unchecked = ["the upstream and its credential", *sorted(spending.unchecked)]
        trial |= {"findings": list(screen.findings), "unchecked": unchecked if trial["allowed"] else []}
        return Response(GateTrialSerializer(trial).data)
