"""Access rules: CEL conditions, type-checked at load against the variables of the hops they name.

In a list the first matching rule decides. A call must pass the deployment's list, then its
profile's and then its workspace's, so each can only narrow. A rule that cannot be evaluated denies. A rule in
shadow decides nothing, and is noted where it would have.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from cel_expr_python import cel
from cel_expr_python.ext import ext_strings

from kirto.gate.cel_values import for_cel
from kirto.gate.config.reading import Mistake, Where
from kirto.gate.config.schema import HOPS, AccessRule, Controls, Hop, Place
from kirto.gate.doors.a2a_methods import OLD_NAMES
from kirto.gate.identity.caller import NOBODY, Caller
from kirto.gate.refusals import Reason, Refusal

STRING = cel.Type.STRING
# Declaring `key.name` rather than a map `key` makes a misspelt field an error at load.
NO_PERMIT: dict[str, Any] = {
    "permit.present": False,
    "permit.workspace": "",
    "permit.definition": "",
    "permit.element": "",
    "permit.case": "",
    "permit.approvers": [],
    "permit.signers": [],
    "permit.approved": {},
}
OBJECT = cel.Type.Map(STRING, cel.Type.DYN)
TYPES = {str: STRING, bool: cel.Type.BOOL, list: cel.Type.List(STRING), dict: OBJECT}
COMMON_VARIABLES = {name: TYPES[type(empty)] for name, empty in (NOBODY.variables | NO_PERMIT).items()}
HOP_VARIABLES: dict[Hop, dict[str, Any]] = {
    "model": {"model": STRING, "provider": STRING},
    "mcp": {"server": STRING, "method": STRING, "name": STRING, "args": OBJECT},
    "a2a": {"peer": STRING, "method": STRING},
    "http": {"service": STRING, "method": STRING, "path": STRING, "query": OBJECT, "body": cel.Type.DYN},
}
OLD_A2A_SPELLING = re.compile(r"""["']\^?(message|tasks|agent)/""")
NEW_A2A_SPELLING = re.compile("|".join(OLD_NAMES))
GROUPS_UNKNOWN = "the token does not list the person's groups, as they are in too many"


@cache
def _environment(hop: Hop | None) -> Any:
    variables = COMMON_VARIABLES | (HOP_VARIABLES[hop] if hop else {})
    return cel.NewEnv(variables=variables, extensions=[ext_strings.ExtStrings()])


class Undecided(Exception):
    """A condition could not be evaluated."""


class Rule:
    def __init__(self, spec: AccessRule, hop: Hop, where: Where, setting: str = "condition") -> None:
        self.spec = spec
        text = spec.condition if isinstance(spec.condition, str) else str(spec.condition).lower()
        # A2A has two names for each method. A rule sees the spelling it was written in, whichever
        # the client used, so that changing version is no way around it.
        self.old_spelling = (
            hop == "a2a" and bool(OLD_A2A_SPELLING.search(text)) and not NEW_A2A_SPELLING.search(text)
        )
        try:
            _environment(hop if spec.at else None).compile(text)
        except RuntimeError as error:
            raise Mistake((*where, setting), _explained(error, spec, hop)) from None
        self.condition = _environment(hop).compile(text)
        if self.condition.return_type() not in (cel.Type.BOOL, cel.Type.DYN):
            found = self.condition.return_type().name().lower()
            raise Mistake((*where, setting), f"rule {spec.name!r} must be true or false, but is a {found}")

    def matches(self, data: dict[str, Any], activation: Any) -> bool:
        """Raises Undecided."""
        if self.old_spelling:
            result = self.condition.eval(
                data=data | {"method": OLD_NAMES.get(data["method"], data["method"])}
            )
        else:
            result = self.condition.eval(activation)
        # An error comes back as its message, which is truthy.
        value = result.value()
        if isinstance(value, bool):
            return value
        error = value if result.type() == cel.Type.ERROR else "the result is neither true nor false"
        if "user.groups" not in data and "user.groups" in str(self.spec.condition):
            error = GROUPS_UNKNOWN
        raise Undecided(str(error)[:300])


def _explained(error: RuntimeError, spec: AccessRule, hop: Hop) -> str:
    cause = re.sub(r"^.*?<input>:\d+:\d+: | \(in container.*", "", str(error).splitlines()[0])
    if "undeclared reference" not in cause:
        return f"rule {spec.name!r}: {cause}"
    readable = ", ".join([*COMMON_VARIABLES, *(HOP_VARIABLES[hop] if spec.at else ())])
    place = f"at the {hop} hop a rule" if spec.at else "a rule that names no hop in `at`"
    return f"rule {spec.name!r}: {cause}; {place} reads {readable}"


class RuleList:
    def __init__(self, controls: Controls, place: Place, where: Where) -> None:
        self.place = place
        self.denies_by_default = controls.default_action == "deny"
        self.at: dict[Hop, list[Rule]] = {hop: [] for hop in HOPS}
        for index, spec in enumerate(controls.access_rules):
            for hop in dict.fromkeys(spec.at or HOPS):
                self.at[hop].append(Rule(spec, hop, (*where, "access_rules", index)))


@dataclass(frozen=True, slots=True)
class Ruling:
    """What one list made of a call. `rule` is None when nothing matched."""

    place: Place
    allowed: bool
    rule: AccessRule | None = None
    error: str = ""
    # What each rule in shadow would have made of it, of those that came before the deciding one and matched.
    shadows: tuple["Ruling", ...] = ()

    def refusal(self) -> Refusal:
        profile, file, _ = self.place
        if self.rule is None:
            whose = (f" of the profile {profile}" if profile else "") + (
                f" in the file {file}" if file else ""
            )
            message = f"no rule{whose} allows this call"
            return Refusal(Reason.ACCESS_DENIED, message, rule="default_action", file=file)
        name = self.rule.name
        message = self.rule.message or f"the rule {name} denies this call"
        if self.error:
            message = f"the rule {name} could not be evaluated, so it denies"
        return Refusal(
            Reason.ACCESS_DENIED,
            message,
            detail=self.error,
            rule=name,
            file=file,
            controls=self.rule.controls,
        )


def judge(
    lists: tuple[RuleList, ...],
    caller: Caller,
    hop: Hop,
    variables: Mapping[str, Any] | None,
    permit: Mapping[str, Any] | None = None,
) -> tuple[Ruling, ...]:
    """The ruling of each list, up to the first that denies.

    `variables` is None for a handshake, a listing and the like, which only hop-less rules read.
    """
    given = {**(variables or {}), **(permit or {})}
    rule = _rulings if permit or "args" in given or "body" in given else _remembered
    return rule(lists, caller, hop, tuple(given.items()), variables is None)


def holds(rule: Rule, hop: Hop, caller: Caller, variables: dict[str, Any]) -> bool:
    """Raises Undecided."""
    return rule.matches(*activated(hop, caller, variables))


def activated(
    hop: Hop, caller: Caller, variables: dict[str, Any], without: Iterable[str] = ()
) -> tuple[dict[str, Any], Any]:
    """What `Rule.matches` takes. A condition that depends on a variable in `without` is undecided."""
    data = caller.variables | NO_PERMIT | for_cel(variables)
    for name in without:
        data.pop(name, None)
    return data, _environment(hop).Activation(data)


def _rulings(
    lists: tuple[RuleList, ...], caller: Caller, hop: Hop, variables: Iterable[tuple[str, Any]], routine: bool
) -> tuple[Ruling, ...]:
    data, activation = activated(hop, caller, dict(variables))
    rulings = []
    for rules in lists:
        rulings.append(_ruling(rules, hop, data, activation, routine))
        if not rulings[-1].allowed:
            break
    return tuple(rulings)


# CEL has no clock and no state, so the same caller asking for the same model gets the same rulings.
_remembered = lru_cache(4096)(_rulings)


def _ruling(rules: RuleList, hop: Hop, data: dict[str, Any], activation: Any, routine: bool) -> Ruling:
    open_to_some = False
    shadows: tuple[Ruling, ...] = ()
    for rule in rules.at[hop]:
        spec = rule.spec
        if routine and spec.at:
            open_to_some = open_to_some or (spec.action == "allow" and not spec.shadow)
            continue
        try:
            if not rule.matches(data, activation):
                continue
            allowed, error = spec.action == "allow", ""
        except Undecided as undecided:
            allowed, error = False, str(undecided)
        if not spec.shadow:
            return Ruling(rules.place, allowed, spec, error, shadows)
        shadows += (Ruling(rules.place, allowed, spec, error),)
    # A client has to connect before it can make the one call that a list allows.
    return Ruling(rules.place, open_to_some or not rules.denies_by_default, shadows=shadows)
