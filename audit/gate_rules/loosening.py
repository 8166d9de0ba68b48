"""What, in a change to a rule file, loosens control. A file that is retired loses all that it had."""

from collections.abc import Iterator
from decimal import Decimal

from msgspec.structs import replace

from kirto.gate import budgets, value_budgets
from kirto.gate.config.schema import HOPS, AccessRule, Controls, Guardrail, Place, RuleFile
from kirto.gate.rule_files.reading import lists_of
from modeler.proposals.evidence import Loosening
from modeler.proposals.extensions import Change

WEAKEST_FIRST = ("flag", "rewrite", "block")


def loosenings(change: Change) -> Iterator[Loosening]:
    if change.before is None:
        return
    after = change.after.model if change.after else RuleFile()
    lists = {profile: controls for profile, controls, _ in lists_of(after)}
    for profile, old, _ in lists_of(change.before.model):
        new, place = lists.get(profile, Controls()), Place(profile, change.reference.key)
        for each in (*_rules(old, new), *_budgets(old, new, place), *_guardrails(old, new)):
            yield replace(each, where=f"{place.file}, profile {profile}") if profile else each


def _rules(old: Controls, new: Controls) -> Iterator[Loosening]:
    if (old.default_action, new.default_action) == ("deny", "allow"):
        yield Loosening("rule", "A call that no rule matches is now allowed.")
    was, now = ([rule for rule in each.access_rules if not rule.shadow] for each in (old, new))
    for rule in (each for each in was if each.action == "deny"):
        yield from _denial(rule, _counterpart(rule, new.access_rules, old.access_rules))
    if old.default_action == "allow" and all(rule.action == "allow" for rule in was):
        return
    for rule in (each for each in now if each.action == "allow"):
        before = _counterpart(rule, old.access_rules, new.access_rules)
        if before is None or before.shadow:
            if new.default_action == "deny" or _denials_after(rule, now):
                yield Loosening("rule", f"The rule '{rule.name}' now allows calls where {rule.condition}.")
        elif before.action == "allow":
            if gained := [hop for hop in rule.at or HOPS if hop not in (before.at or HOPS)]:
                yield Loosening("rule", f"The rule '{rule.name}' now also allows {', '.join(gained)} calls.")
            elif before.at and not rule.at:
                yield Loosening("rule", f"The rule '{rule.name}' now also allows handshakes and listings.")
            yield from _condition(before, rule)
            earlier = [each for each in was[: was.index(before)] if each.action == "deny"]
            for denial in _denials_after(rule, now):
                if _counterpart(denial, old.access_rules, new.access_rules) in earlier:
                    yield Loosening(
                        "rule", f"The rule '{rule.name}' now allows before '{denial.name}' denies."
                    )


def _counterpart(
    rule: AccessRule, among: tuple[AccessRule, ...], beside: tuple[AccessRule, ...]
) -> AccessRule | None:
    """By its name or, if it was only renamed, by what it does."""
    named, taken = (each for each in among if each.name == rule.name), {each.name for each in beside}
    alike = (each for each in among if (each.condition, each.action) == (rule.condition, rule.action))
    return next(named, None) or next((each for each in alike if each.name not in taken), None)


def _denials_after(rule: AccessRule, rules: list[AccessRule]) -> list[AccessRule]:
    later = rules[rules.index(rule) + 1 :]
    return [each for each in later if each.action == "deny" and set(each.at or HOPS) & set(rule.at or HOPS)]


def _denial(old: AccessRule, new: AccessRule | None) -> Iterator[Loosening]:
    if new is None:
        yield Loosening("rule", f"The rule '{old.name}' is removed.")
    elif new.shadow:
        yield Loosening("rule", f"The rule '{old.name}' is put in shadow, where it refuses nothing.")
    elif new.action == "allow":
        yield Loosening("rule", f"The rule '{old.name}' now allows what it denied.")
    else:
        if lost := [hop for hop in old.at or HOPS if hop not in (new.at or HOPS)]:
            yield Loosening("rule", f"The rule '{old.name}' no longer reads {', '.join(lost)} calls.")
        elif new.at and not old.at:
            yield Loosening("rule", f"The rule '{old.name}' no longer reads handshakes and listings.")
        yield from _condition(old, new)


def _condition(old: AccessRule, new: AccessRule) -> Iterator[Loosening]:
    if old.condition != new.condition:
        message = f"The condition of '{new.name}' goes from `{old.condition}` to `{new.condition}`."
        yield Loosening("rule", message, certain=False)


def _budgets(old: Controls, new: Controls, place: Place) -> Iterator[Loosening]:
    """Two budgets are the same one if they share a count."""
    limits = {each.name: each.amount(each.limit) for each in budgets.allowances(new.budgets, place)}
    for each in budgets.allowances(old.budgets, place):
        what = f"{each.unit} per {each.per} and {each.scope}"
        yield from _limit(what, each.amount(each.limit), limits.get(each.name))
    values = {each.name: each for each in value_budgets.compiled(new.budgets, place, ())}
    for was in value_budgets.compiled(old.budgets, place, ()):
        now, what = values.get(was.name), f"{was.spec.of} per {was.spec.per} and {was.spec.scope}"
        yield from _limit(what, was.limit, now.limit if now else None)
        if now and replace(now.spec, amount=was.limit) != was.spec:
            yield Loosening("limit", f"The budget of {what} counts other calls or values.", certain=False)


def _limit(what: str, old: Decimal, new: Decimal | None) -> Iterator[Loosening]:
    if new is None:
        yield Loosening("limit", f"The budget of {old:,f} in {what} is removed, and its count with it.")
    elif new > old:
        yield Loosening("limit", f"The budget of {what} is raised from {old:,f} to {new:,f}.")


def _guardrails(old: Controls, new: Controls) -> Iterator[Loosening]:
    for was in old.guardrails:
        alike = (each for each in new.guardrails if replace(each, name=was.name) == was)
        now = next((each for each in new.guardrails if each.name == was.name), None) or next(alike, None)
        for how in ["is dropped"] if now is None else _weakenings(was, now):
            yield Loosening("rule", f"The guardrail '{was.name}' {how}.")


def _weakenings(old: Guardrail, new: Guardrail) -> Iterator[str]:
    if WEAKEST_FIRST.index(new.action) < WEAKEST_FIRST.index(old.action):
        yield f"now only {new.action}s what it used to {old.action}"
    both = ("request", "reply")
    for wording, before, after in (
        ("looks for {}", old.detect, new.detect),
        ("looks for {}", old.words, new.words),
        ("looks for {}", old.patterns, new.patterns),
        ("knows the phone numbers of {}", old.phone_regions, new.phone_regions),
        ("reads {} calls", old.hops, new.hops),
        ("reads the {}", old.directions or both, new.directions or both),
    ):
        if lost := [each for each in before if each not in after]:
            yield "no longer " + wording.format(", ".join(lost))
    if old.action == new.action == "rewrite" and "reply" in (old.directions or ()) and not new.directions:
        yield "now only flags what it used to rewrite in a model's reply"
    for direction in ("request", "reply"):
        if (
            old.blocks_unreadable(direction)
            and not new.blocks_unreadable(direction)
            and new.unreadable_files != old.unreadable_files
        ):
            yield f"lets a file that it cannot read pass in a {direction}"
    if new.longest_match < old.longest_match:
        yield f"misses a match of more than {new.longest_match} characters in a stream"
