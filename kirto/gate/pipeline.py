"""The one path of every call, whichever door it came by.

    identify → permit → rules → budget → guardrails → record → forward → guardrails → settle → record

Gate fails closed: whatever goes wrong before the first record, the call does not leave. The budget
is reserved in the transaction that writes that record, so guardrails run just before it, but an
exhausted budget is still the reason given. This module goes as far as the first record; `relay`
takes the call from there.
"""

import asyncio
import hashlib
import logging
import os
import time
from urllib.parse import unquote

from kirto.gate import bodies, budgets, permits, rules, value_budgets
from kirto.gate.config.regimes import Regime
from kirto.gate.config.schema import Service, Upstream
from kirto.gate.doors.door import Door
from kirto.gate.guardrails.screen import Screen
from kirto.gate.identity.caller import Caller
from kirto.gate.identity.callers import Identity
from kirto.gate.refusals import Reason, Refusal
from kirto.gate.relay import LARGE_BYTES, Passage, Relay, Route
from kirto.gate.trail.permit_facts import Disclosure
from kirto.gate.trail.records import CallDecided, Claim, Shadow, rewritten_kinds
from kirto.gate.trail.spent_permits import Presentation
from kirto.gate.trail.writer import new_id
from kirto.gate.wire import Disconnected

LONGEST_NAME = 200

log = logging.getLogger(__name__)


async def serve(door: Door) -> None:
    record = CallDecided(
        id=new_id(), hop=door.hop, policy=door.policy.digest, claim=_claim(door.request.headers)
    )
    passage = Passage(door, record, time.perf_counter())
    refusal = None
    try:
        await _decide(passage)
    except Disconnected:
        return
    except Refusal as refused:
        refusal = refused
    except Exception:
        log.exception("Gate failed on call %s", record.id)
        refusal = Refusal(Reason.GATE_UNAVAILABLE, "Gate failed while it read this call")
    _describe(passage)
    decision = await door.runtime.trail.admit(record, passage.needs, refusal)
    if isinstance(decision, Refusal):
        await door.request.answer(door.refuse(decision, record.id), (b"kirto-trail", record.id.encode()))
        return
    passage.needs.reservations = decision.reservations
    if decision.bound:
        passage.body, door.bound = decision.body, decision.bound
    await Relay(passage).run()


async def _decide(passage: Passage) -> None:
    door, record = passage.door, passage.record
    runtime, policy, request = door.runtime, door.policy, door.request

    # The body is read first, so that the trail says what a refused caller was after; but a stranger
    # learns only that it is one, and cannot make Gate parse much.
    unreadable = None
    try:
        await request.read(policy.config.limits.request_bytes)
        if len(request.body) > LARGE_BYTES:
            await runtime.callers.identify(request.headers, policy)
        door.refuse_ambiguity()
        door.read()
    except Refusal as refusal:
        unreadable = refusal
    passage.identity = identity = await runtime.callers.identify(request.headers, policy)
    caller = identity.caller
    if time.monotonic() > runtime.rule_files.fresh_until:
        await runtime.rule_files.refresh(only_if_stale=True)
    passage.regime = regime = _regime(passage, caller)
    if refused := identity.refusal or unreadable:
        raise refused
    if caller.profile not in policy.regimes:
        raise Refusal(
            Reason.ACCESS_DENIED, f"the key's profile {caller.profile} is not in Gate's configuration"
        )

    if isinstance(door.upstream, Service):
        await _check_permit(passage, door.upstream, caller)

    rulings, record.shadows = _rulings(passage, regime, caller, door.upstream)
    if not rulings[-1].allowed:
        raise rulings[-1].refusal()
    for ruling in rulings:
        if ruling.rule:
            record.rule, record.rule_file = ruling.rule.name, ruling.place.file
            record.controls = tuple(dict.fromkeys((*record.controls, *ruling.rule.controls)))
    if door.upstream is None:
        return
    passage.headers, passage.body = request.forwarded_headers(identity.credentials), request.body
    await door.prepare(identity, passage.headers)
    passage.body, record.changed = request.body, request.body is not passage.body

    if not door.routine:
        needed, passage.reserved, passage.needs.output = door.reservation(regime)
        passage.needs.reservations = budgets.reservations(
            regime.allowances, caller, needed, passage.reserved, time.time()
        )
    if door.writes and regime.value_budgets:
        passage.needs.draws = _draws(passage, regime, caller, door.upstream)

    if door.screened and regime.guards[door.hop].any:
        passage.screen = screen = Screen(regime.guards[door.hop], runtime.placeholder_secret, caller.holder)
        if len(request.body) > LARGE_BYTES:
            rewritten = await asyncio.to_thread(door.screen_request, screen, passage.headers)
        else:
            rewritten = door.screen_request(screen, passage.headers)
        if rewritten is not None:
            if passage.needs.permit:
                raise permits.rewritten()
            passage.body, record.changed = rewritten, True

    passage.routes.append(await _route(door, identity, door.upstream))
    if door.fallback and _rulings(passage, regime, caller, door.fallback)[0][-1].allowed:
        try:
            passage.routes.append(await _route(door, identity, door.fallback))
            record.fallback = door.fallback.name
        except Refusal as refusal:
            log.warning("The fallback %s cannot be used: %s", door.fallback.name, refusal)
    passage.salt = os.urandom(16)
    record.salt, record.digest = passage.salt.hex(), hashlib.sha256(passage.salt + passage.body).hexdigest()


def _regime(passage: Passage, caller: Caller) -> Regime:
    """Even a call that is about to be refused has one, which keeps identifiers off the trail."""
    door = passage.door
    regime = door.policy.regimes.get(caller.profile) or door.policy.regimes[""]
    if (own := door.runtime.rule_files.workspaces.get(caller.workspace)) is None:
        return regime
    passage.record.rule_files = own.versions
    own.refuse_if_unreadable()
    return own.tighten(regime, caller.profile)


async def _check_permit(passage: Passage, service: Service, caller: Caller) -> None:
    """A permit that is presented must hold, whether or not the call needs one."""
    door, record = passage.door, passage.record
    token = door.request.headers.get(permits.HEADER)
    if token is None:
        if door.writes and door.needs_permit:
            raise permits.missing(service.name)
        return
    permit, local = await door.runtime.flow_keys.verified(token, door.policy.config.permit_keys)
    if local and permit.holder != caller.workspace:
        raise permits.invalid("the permit is for a key of another workspace")
    disclosure = Disclosure.of(token)
    record.permit = disclosure.facts(permit)
    permits.check_fit(permit, f"{door.hop}/{service.name}", door.request, time.time())
    # A rule would compare the approved value with one of them, and the upstream might read the other.
    bodies.refuse_twins_within(door.document)
    record.claim = Claim(*[text[:LONGEST_NAME] for text in (permit.case, permit.element, permit.call)])
    workspace = permit.workspace if local else caller.workspace
    passage.needs.permit = Presentation(record.id, permit, disclosure, workspace)
    passage.permit = permits.variables_of(permit)


def _rulings(
    passage: Passage, regime: Regime, caller: Caller, upstream: Upstream | None
) -> tuple[tuple[rules.Ruling, ...], tuple[Shadow, ...]]:
    door = passage.door
    variables = None if door.routine or upstream is None else door.variables(upstream)
    rulings = rules.judge(regime.rules, caller, door.hop, variables, passage.permit)
    shadows = _shadows(rulings)
    if variables and rulings[-1].allowed:
        for other in door.other_targets():
            further = rules.judge(regime.rules, caller, door.hop, variables | other, passage.permit)
            shadows = tuple(dict.fromkeys(shadows + _shadows(further)))
            if not further[-1].allowed:
                return further, shadows
    return rulings, shadows


def _shadows(rulings: tuple[rules.Ruling, ...]) -> tuple[Shadow, ...]:
    return tuple(
        Shadow(
            each.rule.name,
            each.place.file,
            each.place.profile,
            "allow" if each.allowed else "deny",
            bool(each.error),
        )
        for ruling in rulings
        for each in ruling.shadows
        if each.rule
    )


def _draws(passage: Passage, regime: Regime, caller: Caller, upstream: Upstream) -> list[value_budgets.Draw]:
    door, key = passage.door, passage.door.request.idempotency_key
    write = bodies.dump([door.hop, upstream.name, key, door.substance()]) if key else None
    variables = door.variables(upstream) | passage.permit
    return value_budgets.draws(
        regime.value_budgets, caller, door.hop, variables, write, door.runtime.budget_secret, time.time()
    )


async def _route(door: Door, identity: Identity, upstream: Upstream) -> Route:
    url = door.url(upstream)
    return Route(
        upstream, url, await door.runtime.credentials.for_upstream(upstream, door.policy, identity.token)
    )


def _describe(passage: Passage) -> None:
    """Puts on the record whatever had been learnt by the time the call was decided."""
    door, record = passage.door, passage.record
    record.upstream = door.upstream.name if door.upstream else ""
    record.method, record.target, record.routine = door.method, door.target[: 10 * LONGEST_NAME], door.routine
    regime = door.policy.regimes[""]
    if passage.identity is not None:
        caller = passage.identity.caller
        record.key, record.key_id, record.profile = caller.key_name, caller.key_id, caller.profile
        record.workspace = caller.workspace
        record.agent, record.user, record.user_issuer = caller.agent, caller.user.id, caller.user.issuer
        regime = passage.regime or door.policy.regimes.get(caller.profile, regime)
    record.writes, record.permit_required = door.writes, door.needs_permit
    if door.hop in ("mcp", "http"):
        # The address of a resource may hold an identifier, such as one restored in a model's tool call.
        for guards in regime.concealing.values():
            record.target = Screen(guards, b"", "").conceal(record.target)
    record.target = record.target[:LONGEST_NAME]
    if passage.screen is not None:
        record.findings = passage.screen.findings_in("request")
        record.rewritten = rewritten_kinds(record.findings)


def _claim(headers: dict[str, str]) -> Claim:
    names = ("kirto-case", "kirto-step", "kirto-call")
    return Claim(*[unquote(headers.get(name, ""))[:LONGEST_NAME].replace("\0", "") for name in names])
