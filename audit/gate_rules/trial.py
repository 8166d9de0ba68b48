"""A draft's access rules put to the calls that a workspace has made, beside what became of each at the time.

Budgets and guardrails are not tried, since the trail has no text. Nothing is sent, recorded or spent.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple, get_args

from msgspec import Struct

from audit.gate_rules.past_calls import CaseRecords, Reading, from_trail
from kirto.gate import rules
from kirto.gate.api.policy import in_force
from kirto.gate.config.regimes import Layer
from kirto.gate.config.schema import RuleFile
from kirto.gate.models import TrailEntry
from kirto.gate.refusals import Reason
from kirto.gate.rule_files.in_force import of_this_workspace
from kirto.gate.rule_files.reading import binding, layers_of
from kirto.gate.trail import reading as trail
from kirto.gate.trail.calls import Call, calls_in
from kirto.gate.trail.writer import least_id
from kirto.workspaces import current

USUAL_DAYS = 30
MOST_CALLS = 2000
SHOWN_OF_EACH = 50

# With `shadow`, a rule in shadow would change what becomes of the call, if it were enforced.
Outcome = Literal["refused", "let_through", "shadow", "undetermined", "same"]


class TriedCall(Struct):
    outcome: Outcome
    call: Call
    # The rule that now refuses it, that refused it then, or that cannot be told.
    rule: str = ""
    why: str = ""


class Trial(Struct):
    since: datetime
    # Whether the period has more calls than the newest `MOST_CALLS`, which were tried.
    cut_short: bool
    counts: dict[Outcome, int]
    # The newest of each outcome but `same`.
    calls: list[TriedCall]
    by_rule: Counter[tuple[Outcome, str]]


class Verdict(NamedTuple):
    """`allowed` is None if it depends on the variable named in `why`."""

    allowed: bool | None
    rule: str = ""
    why: str = ""


def try_on_past_calls(drafts: Mapping[str, RuleFile], days: int) -> Trial:
    """Each draft takes the place of the file of its name. An empty one tries that file's retirement."""
    since = datetime.now(UTC) - timedelta(days=days)
    first = TrailEntry.objects.filter(state__in=trail.FIRST_RECORDS, routine=False, call__gte=least_id(since))
    ids = list(first.order_by("-call").values_list("pk", flat=True)[: MOST_CALLS + 1])
    calls = calls_in(trail.lines_of(TrailEntry.objects.filter(pk__in=ids[:MOST_CALLS])))
    trial = Trial(since, len(ids) > MOST_CALLS, dict.fromkeys(get_args(Outcome), 0), [], Counter())
    for tried in map(_Judge(drafts).tried, reversed(calls.values())):
        trial.counts[tried.outcome] += 1
        trial.by_rule[tried.outcome, tried.rule] += 1
        if tried.outcome != "same" and trial.counts[tried.outcome] <= SHOWN_OF_EACH:
            trial.calls.append(tried)
    return trial


class _Judge:
    def __init__(self, drafts: Mapping[str, RuleFile]) -> None:
        self._policy = in_force().policy
        self._drafts = {name: layers_of(draft, name, current()) for name, draft in drafts.items()}
        self._others = [file.layers for file in of_this_workspace().files if file.version.name not in drafts]
        self._records = CaseRecords(self._policy)

    def tried(self, call: Call) -> TriedCall:
        decided = call.decided
        was_allowed = decided.verdict == "allowed"
        layers = [layer for file in self._drafts.values() for layer in binding(file, decided.profile)]
        if not was_allowed:
            if decided.rule_file not in self._drafts:
                return TriedCall("same", call)
            layers += self._beside(decided.profile)
        reading = from_trail(call)
        now = self._verdict(layers, reading, call, with_shadows=False)
        if now.allowed is None:
            return _undetermined(call, now)
        if was_allowed and not now.allowed:
            return TriedCall("refused", call, now.rule, now.why)
        if now.allowed and not was_allowed:
            if decided.reason == Reason.ACCESS_DENIED and not decided.rule.startswith("budget "):
                return TriedCall("let_through", call, decided.rule)
            why = "a budget or a guardrail of this file refused it, and those are not tried"
            return TriedCall("undetermined", call, decided.rule, why)
        if any(rule.spec.shadow for layer in layers for rule in layer.rules.at[reading.hop]):
            enforced = self._verdict(layers, reading, call, with_shadows=True)
            if enforced.allowed is None:
                return _undetermined(call, enforced)
            if enforced.allowed != now.allowed:
                why = "would let it through" if enforced.allowed else "would refuse it"
                return TriedCall("shadow", call, enforced.rule or now.rule, why)
        return TriedCall("same", call)

    def _beside(self, profile: str) -> list[Layer]:
        """What else a call that this file refused must pass today."""
        regime = self._policy.regimes.get(profile) or self._policy.regimes[""]
        return [*regime.layers, *(layer for file in self._others for layer in binding(file, profile))]

    def _verdict(self, layers: Sequence[Layer], reading: Reading, call: Call, with_shadows: bool) -> Verdict:
        """A case is read only if the trail does not settle it."""
        verdict = _of_all(_of_list(layer.rules, reading, with_shadows) for layer in layers)
        if verdict.allowed is None:
            self._records.complete(reading, call)
            verdict = _of_all(_of_list(layer.rules, reading, with_shadows) for layer in layers)
        return verdict


def _undetermined(call: Call, verdict: Verdict) -> TriedCall:
    why = f"it reads {verdict.why}, which neither the trail nor a case's record has"
    return TriedCall("undetermined", call, verdict.rule, why)


def _of_all(verdicts: Iterable[Verdict]) -> Verdict:
    found = list(verdicts)
    for allowed in (False, None):
        for verdict in (each for each in found if each.allowed is allowed):
            return verdict
    return next((each for each in found if each.rule), Verdict(True))


def _of_list(listed: rules.RuleList, reading: Reading, with_shadows: bool) -> Verdict:
    """A rule that cannot be told does not matter if the call ends the same way whether it matches or not."""
    *doubtful, certain = _candidates(listed, reading, with_shadows)
    # Any rule denies if it fails on the value that is not known.
    if doubtful and (certain.allowed or any(each.allowed for each in doubtful)):
        return doubtful[0]._replace(allowed=None)
    return certain


def _candidates(listed: rules.RuleList, reading: Reading, with_shadows: bool) -> Iterator[Verdict]:
    """The rules that may have matched, and last what decides if none of them did."""
    data, activation = rules.activated(reading.hop, reading.caller, reading.variables, reading.unknown)
    for rule in (each for each in listed.at[reading.hop] if with_shadows or not each.spec.shadow):
        spec = rule.spec
        try:
            if rule.matches(data, activation):
                yield Verdict(spec.action == "allow", spec.name, spec.message)
                return
        except rules.Undecided:
            text = str(spec.condition)
            lacking = [name for name in sorted(reading.unknown) if re.search(rf"(?<![\w.]){name}\b", text)]
            if not lacking:
                yield Verdict(False, spec.name, "it cannot be evaluated for this call, so it denies")
                return
            yield Verdict(spec.action == "allow", spec.name, lacking[0])
    yield Verdict(False, "default_action", "no rule allows it") if listed.denies_by_default else Verdict(True)
