"""Plans on a server: its bindings, starting a plan's case, and reading one back from its record."""

from functools import partial
from typing import Any
from uuid import UUID, uuid4

import msgspec
from django.db import transaction
from msgspec.structs import replace

from cases.clock import now
from cases.models import digest
from cases.packing import pack
from cases.plans.bindings import Bindings, Confirmers, cast, checked_bindings, over, planner_of, roles_of
from cases.plans.compile.bpmn import shortened
from cases.plans.compile.first_input import prepare
from cases.plans.documents import Document, Finding, Invalid, own_context
from cases.plans.models import OwnSource, StoredBindings
from cases.plans.mplp.export import traced
from cases.plans.mplp.trace import Tracer
from cases.plans.serializers import PlanStart
from cases.stepping.new_case import Request, begin, once
from cases.stepping.transaction import reading
from kirto import workspaces
from kirto.accounts import administration, notices, sign_off
from kirto.accounts.models import ApiToken, User
from kirto.engine import Models, Pin
from kirto.engine.models import content_hash
from kirto.engine.values import Value, dumps, loads
from kirto.ledger.store import chains
from kirto.record import steps_in
from modeler.models import Source
from modeler.pinning import latest_pins, source
from modeler.proposals.evidence import Act, Loosening
from modeler.proposals.models import Proposal
from modeler.proposals.proposing import propose_act


def _published() -> tuple[Pin, ...]:
    return (*latest_pins("agent"), *latest_pins("connection", offered=True))


def _saved() -> Document:
    row = StoredBindings.objects.order_by("-id").first()
    saved: Document = loads(bytes(row.content)) if row else {}
    return saved


def submit_bindings(value: Value, by: User, token: ApiToken | None) -> Proposal | None:
    """They say what a plan may call, so where sign-off is required they wait as a proposal."""
    if checked_bindings(value).steps:
        raise Invalid(Finding("bindings", "$.steps", "steps belong to one plan; send them with it"))
    if not sign_off.current().required:
        save_bindings(value, by)
        return None
    saved = _saved()
    before, after = (msgspec.json.format(dumps(each)).decode() for each in (saved, value))
    was, now = saved.get("roles", {}), value.get("roles", {})
    loosenings = [
        *(
            Loosening("tool", f"A plan's role {name} is bound to {dumps(now[name]).decode()}.")
            for name in now
            if now[name] != was.get(name)
        ),
        *(
            Loosening("rule", f"The setting {name} changes.", certain=False)
            for name in saved | value
            if name != "roles" and saved.get(name) != value.get(name)
        ),
    ]
    act = Act("bindings", {"bindings": after}, before, after)
    return propose_act(act, "Change what plans may call", loosenings, by, token)


@transaction.atomic
def save_bindings(value: Value, by: User | None) -> None:
    StoredBindings.objects.create(content=dumps(value), by=administration.name_of(by))
    administration.record("bindings.saved", by, roles=sorted(value.get("roles", ())))
    notices.announce("models")


def describe_bindings() -> dict[str, Any]:
    """The server's bindings, what each role comes to with them, and what a role could be bound to."""
    saved, models = _saved(), Models(_published(), source)
    bindings = checked_bindings(saved)
    performers, unbound = cast(bindings, models, lenient=False)
    connections = [models.model("connection", key) for key in models.keys("connection")]
    return {
        "bindings": saved,
        "roles": [
            {
                "name": name,
                "binding": loads(msgspec.json.Encoder(decimal_format="number").encode(role)),
                "type": performers[name].type if name in performers else None,
                "description": performers[name].description if name in performers else "",
                "unbound": unbound.get(name),
            }
            for name, role in roles_of(bindings).items()
        ],
        "planner": planner_of(bindings),
        "agents": [key for key in models.keys("agent") if not models.model("agent", key).case_mode],
        "connections": [{"name": c.name, "type": c.type, "tools": c.tool_names} for c in connections],
    }


def _context_for(goal: str) -> Document:
    return own_context(str(uuid4()), shortened(goal), now(), summary=goal)


def keep_source(content: bytes, owner: UUID | None = None) -> None:
    source, _ = Source.objects.get_or_create(hash=content_hash(content), defaults={"content": content})
    if owner is not None:
        OwnSource.objects.get_or_create(source=source, defaults={"case_id": owner})


def start(asked: PlanStart, by: User, idempotency_key: str | None) -> UUID:
    """One sender's repeated key gives the same case. Raises `Invalid`."""
    if idempotency_key is None:
        return _start(asked, by, None)
    sent = msgspec.json.encode(loads(pack(asked.given())), order="sorted").decode()
    return once(
        (digest(by.username, idempotency_key, *workspaces.qualifier()), digest("plan", sent)),
        partial(_start, asked, by),
    )


def _start(asked: PlanStart, by: User, request: Request | None) -> UUID:
    """Unless the bindings say who confirms, whoever starts the plan does."""
    context, plan = asked.context if asked.goal is None else _context_for(asked.goal), asked.plan
    bindings: Bindings = over(checked_bindings(_saved()), asked.bindings)
    if bindings.confirm is None:
        bindings = replace(bindings, confirm=Confirmers(users=[by.username]))
    id = uuid4()
    input, made = prepare(str(id), context, plan, bindings, _published(), source, at=now(), by=by.username)
    with transaction.atomic():
        for content in made.values():
            keep_source(content)
        begin(input, request=request)
        keep_source(made[input.pins[0].hash], owner=id)
    return id


def story_of(case: UUID) -> Tracer:
    """Raises what `stepping.reading` does for a record that is erased or does not verify."""
    head = chains.head_of(str(case))
    with reading(case):
        assert head is not None
    return traced(steps_in(list(chains.links_of(head.chain, until=head.seq))), source)
