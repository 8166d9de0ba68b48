"""What a rule would have read of a past call.

The trail has the caller, the upstream and the permit, and no body. For a call that a case's record names, the
record has the rest. Whatever neither has is `unknown`, and is never guessed.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, cast
from urllib.parse import urlsplit
from uuid import UUID

from audit.evidence.crosscheck import Job, named_calls
from cases.models import Case
from kirto.connectors import calls, http, registry, uploads
from kirto.connectors.preparing import bind, connection_of
from kirto.engine.values import dumps
from kirto.engine.values.files import files_in
from kirto.gate import bodies, permits
from kirto.gate.config.policy import Policy
from kirto.gate.config.schema import Hop
from kirto.gate.doors import http_requests
from kirto.gate.guardrails.screen import NOUNS
from kirto.gate.identity.caller import Caller, Person
from kirto.gate.pipeline import LONGEST_NAME
from kirto.gate.refusals import Refusal
from kirto.gate.trail.calls import Call
from kirto.ledger.store import chains
from kirto.record import Record
from kirto.record.reading import steps_in
from modeler.pinning import source

CONCEALED = re.compile(rf"\[({'|'.join(NOUNS)})\]")
IN_A_CASE = {"args", "body", "query"}


@dataclass
class Reading:
    hop: Hop
    caller: Caller
    variables: dict[str, Any]
    unknown: set[str] = field(default_factory=set)


def from_trail(call: Call) -> Reading:
    decided = call.decided
    hop, upstream, method, target = cast(Hop, decided.hop), decided.upstream, decided.method, decided.target
    person = Person(decided.user, decided.user_issuer)
    caller = Caller(
        decided.key_id, decided.key, decided.profile, decided.agent, person, "", decided.workspace
    )
    variables, unknown = {
        "model": ({"model": target, "provider": upstream}, set()),
        "mcp": ({"server": upstream, "method": method, "name": target}, {"args"}),
        "a2a": ({"peer": upstream, "method": method}, set()),
        "http": ({"service": upstream, "method": method, "path": target}, {"query", "body"}),
    }[hop]
    reading = Reading(hop, caller, dict(variables), unknown)
    if hop in ("mcp", "http") and (len(target) >= LONGEST_NAME or CONCEALED.search(target)):
        unknown.add("name" if hop == "mcp" else "path")
    if decided.user:
        unknown |= {"user.name", "user.email", "user.groups"}
    if call.disclosure:
        reading.variables |= permits.variables_of(call.disclosure.permit())
    elif facts := decided.permit:
        reading.variables |= permits.variables(facts.approvers, facts.signers, {}) | permits.origin_of(facts)
        unknown |= {"permit.approved"} if facts.values else set()
    return reading


class CaseRecords:
    """Reads each case once. A call's own word for its case is not enough: the record must name the call."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._jobs: dict[str, dict[str, Job]] = {}

    def complete(self, reading: Reading, call: Call) -> None:
        case = call.decided.claim.case
        if not case or not reading.unknown & IN_A_CASE:
            return
        if case not in self._jobs:
            self._jobs[case] = _jobs_of(case)
        if job := self._jobs[case].get(call.decided.id):
            with suppress(calls.CallError, Refusal):
                found = self._sent(job, call)
                reading.variables |= found
                reading.unknown -= found.keys()

    def _sent(self, job: Job, call: Call) -> dict[str, Any]:
        created, decided = job.opening, call.decided
        connection, connector = connection_of(created, job.opened.names.models), registry.find(created.type)
        if connection is None or connector is None:
            return {}
        sent = bind(calls.Call(created.type, created.inputs), connector, connection)
        inputs = sent.inputs
        if created.type == "mcp:call" and decided.method == "tools/call":
            arguments = inputs["arguments"]
            return {"name": sent.tool} | (
                {} if files_in(arguments) else {"args": bodies.load(dumps(arguments))}
            )
        # A write's lookup is another call of the same job.
        if connector.run is not http.run or str(inputs.get("method") or "GET").upper() != decided.method:
            return {}
        service = self._policy.http_services.get(decided.upstream)
        lists, found = service.lists if service else (), dict[str, Any]()
        # Each page of a list has a query of its own.
        if sent.writes or not connection.paging:
            pairs = http_requests.read_pairs(urlsplit(http.url_of(sent.endpoint, inputs)).query, "query")
            found["query"] = http_requests.fields_of(pairs, lists)
        body = inputs.get("body")
        if files_in(body):
            # The record has a file's description, where the call may have had its content.
            return found
        headers = {**connection.headers, **calls.take(inputs, "headers", dict, {})}
        declared = [str(value) for name, value in headers.items() if name.lower() == "content-type" and value]
        full_type = declared[-1] if declared else uploads.usual_media_type(body)
        media_type, content = full_type.partition(";")[0].strip().lower(), uploads.content_of(body, full_type)
        if body is None or not content:
            found["body"] = {}
        elif http_requests.JSON.fullmatch(media_type):
            found["body"] = http_requests.read_json(content)
        elif media_type == http_requests.FORM:
            form = http_requests.read_pairs(content.decode("latin-1"), "form")
            found["body"] = http_requests.fields_of(form, lists, numbers=True)
        return found


def _jobs_of(case: str) -> dict[str, Job]:
    """By trail id. A case that was erased, or is another workspace's, has none."""
    with suppress(ValueError):
        if Case.objects.filter(id=UUID(case)).exists():
            record = Record(steps_in(list(chains.links_of(case))), source)
            return {id: job for id, job, _ in named_calls(record)}
    return {}
