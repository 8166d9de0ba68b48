"""Starting a case: its first step and its row, once for each idempotency key."""

from collections.abc import Callable
from contextlib import suppress
from uuid import UUID, uuid4

from django.db import IntegrityError
from msgspec.structs import replace
from rest_framework.exceptions import ValidationError

from cases import models
from cases.clock import now
from cases.errors import Duplicate, KeyReused, WrongStart
from cases.models import digest
from cases.packing import pack
from cases.stepping.business_keys import Claim, keyed, latest_of
from cases.stepping.transaction import CaseTransaction, is_tasks_only, own_pin, step_optimistically
from kirto import workspaces
from kirto.calls.stop_switches import stop_reason
from kirto.database.changes import insert
from kirto.database.sql import indexed
from kirto.engine import Models, Reference, Refused
from kirto.engine.inputs import StartCase
from kirto.engine.models import MissingDefinition
from kirto.engine.values import Value
from modeler.pinning import Side, sides_for, source

# The digests of an Idempotency-Key with its sender, and of what was asked for with it.
Request = tuple[str, str]
# How often a start goes again after it lost its business key to a case that has ended since.
RETRIES = 5


def begin(
    start: StartCase,
    parent: UUID | None = None,
    request: Request | None = None,
    claim: Claim | None = None,
    side: Side | None = None,
) -> UUID:
    """Store a new case. A second one with the same id, or the same request key, is an `IntegrityError`.

    One whose `claim` another case has is a `Duplicate`.
    """
    id = UUID(start.case)
    for name in workspaces.qualifier():
        start = replace(start, workspace=name)

    def store(tx: CaseTransaction) -> None:
        if tx.any_switches and (reason := stop_reason(("definition", start.definition.key))):
            raise Refused(f"no case can start while {reason}")
        tx.decide(start)
        state, pin = tx.state, own_pin(tx.state)
        name = tx.case.models.definition(pin.kind, pin.key).name or pin.key
        request_key, request_digest = request or (None, None)
        insert(
            tx.session,
            models.Case,
            id=id,
            kind=pin.kind,
            definition=pin.key,
            version=pin.version,
            name=name,
            business_key=indexed(start.business_key),
            starter=start.by,
            parent=parent,
            status=state.status,
            tasks_only=is_tasks_only(tx.case.models),
            open_incidents=len(state.incidents),
            started_at=start.at,
            due=state.due,
            at_risk=state.at_risk,
            ended_at=None if state.status == "running" else start.at,
            request_key=request_key,
            request_digest=request_digest,
            share=side.share if side else None,
            on_share=bool(side and side.on_share),
        )
        if claim:
            claim.write(tx.session, id, running=state.status == "running")

    if claim:
        for _ in range(RETRIES):
            claim.refuse_if_taken()
            with suppress(IntegrityError):
                step_optimistically(id, store, new=True)
                return id
        claim.refuse_if_taken()
    step_optimistically(id, store, new=True)
    return id


def start_case(
    key: str | Reference,
    variables: dict[str, Value],
    by: str,
    business_key: str | None = None,
    *,
    version: int | None = None,
    start_event: str | None = None,
    idempotency_key: str | None = None,
    id: UUID | None = None,
    admit: Callable[[StartCase], StartCase] = lambda start: start,
    screen: Callable[[StartCase], StartCase] = lambda start: start,
    inherited: bool = False,
) -> UUID:
    """Start a case on the latest published models. One sender's repeated key gives the same case.

    `admit` is shown the very pins that the case would get, and may refuse the start or change it.
    `screen` does so too, and has no effects: it is also shown the other side of a share, because someone
    whom only one side refused could try again until they got the other.
    `inherited` says that the business key is that of a calling case.
    """
    kind, key = (key.kind, key.key) if isinstance(key, Reference) else (None, key)

    def asked(values: dict[str, Value]) -> str:
        return digest(
            key, str(version), business_key, start_event, pack(dict(sorted(values.items()))).decode()
        )

    def first_input() -> tuple[StartCase, Side]:
        side, *others = sides_for(key, kind, version)
        definition, pins = side.definition, side.pins
        if start_event is not None:
            starts = Models(pins, source).definition(definition.kind, definition.key).starts
            if start_event not in [start.element for start in starts]:
                raise WrongStart(f"{definition} has no start event '{start_event}'")
        case = str(id or uuid4())
        start = StartCase(case, definition, pins, variables, business_key, start_event, at=now(), by=by)
        for other in others:
            screen(replace(start, pins=other.pins))
        return admit(screen(start)), side

    def begin_keyed(request: Request | None = None) -> UUID:
        start, side = first_input()
        latest = None if version is None else latest_of(start.definition)
        start, claim = keyed(start, latest, inherited)
        return begin(start, request=request, claim=claim, side=side)

    if idempotency_key is None:
        return begin_keyed()
    sent = digest(by, idempotency_key, *workspaces.qualifier())
    try:
        return once((sent, asked(variables)), begin_keyed)
    except KeyReused:
        # Cases stored in format 1 have the digest of the variables as their start form took them.
        with suppress(Refused, ValidationError, MissingDefinition):
            if earlier := _started_by((sent, asked(first_input()[0].variables))):
                return earlier
        raise


def once(request: Request, start: Callable[[Request], UUID]) -> UUID:
    """The case that this request has started before, or else the one that `start` stores under it."""
    if earlier := _started_by(request):
        return earlier
    try:
        return start(request)
    except (IntegrityError, Duplicate):
        if earlier := _started_by(request):
            return earlier
        raise


def _started_by(request: Request) -> UUID | None:
    row = models.Case.objects.filter(request_key=request[0]).values_list("id", "request_digest").first()
    if row and row[1] not in (None, request[1]):
        raise KeyReused(row[0])
    return row[0] if row else None
