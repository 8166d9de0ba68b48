"""Reads a rule file, and says all that is wrong with it. Nothing here needs Django."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePath
from unicodedata import normalize

import msgspec

from kirto.engine.documents import Definition, Document, Problem, Reference, Unreadable
from kirto.engine.unknown_names import advice, path_text
from kirto.gate import value_budgets
from kirto.gate.config import references
from kirto.gate.config.policy import policy_file
from kirto.gate.config.reading import ConfigurationError, Mistake, Source, Where
from kirto.gate.config.regimes import Layer
from kirto.gate.config.schema import (
    HOPS,
    RULE_FILE_SUFFIX,
    AccessRule,
    Configuration,
    Controls,
    Guardrail,
    Place,
    RuleFile,
)
from kirto.gate.guardrails.guards import Guard
from kirto.gate.rules import Rule

# Every Gate process compiles each file, and runs it in the one loop that all workspaces share.
MOST_BYTES = 256 * 1024
MOST_CONTROLS = 200
LONGEST_NAME = 100
DEPLOYMENTS_OWN = set(Configuration.__struct_fields__) - set(RuleFile.__struct_fields__)


def read(filename: str, content: bytes) -> Document:
    """Its definition's `model` is a `RuleFile`. Without a `name`, it goes by that of the file."""
    if len(content) > MOST_BYTES:
        raise Unreadable(f"a rule file may have {MOST_BYTES // 1024} KB; divide it into several")
    try:
        source = Source(filename, content)
    except ConfigurationError as error:
        raise Unreadable(error.message, error.line) from None
    try:
        file = _settings(source)
    except Mistake as mistake:
        return Document(problems=(_problem(source, mistake),))
    name = normalize("NFC", file.name or PurePath(filename).name[: -len(RULE_FILE_SUFFIX)])
    problems = [_problem(source, mistake) for mistake in _mistakes(file, name)]
    problems += [
        msgspec.structs.replace(_problem(source, doubt), severity="warning") for doubt in _doubts(file)
    ]
    return Document((Definition(Reference("gate", name), name, file),), tuple(dict.fromkeys(problems)))


def lists_of(file: RuleFile) -> Iterator[tuple[str, Controls, Where]]:
    """What binds every caller of the workspace, and then what binds each profile."""
    yield "", file, ()
    yield from ((each.name, each, ("profiles", index)) for index, each in enumerate(file.profiles))


def layers_of(file: RuleFile, name: str, workspace: str) -> dict[str, Layer]:
    """By profile. Raises Mistake."""
    return {
        profile: Layer(controls, Place(profile, name, workspace), where)
        for profile, controls, where in lists_of(file)
    }


def binding(layers: dict[str, Layer], profile: str) -> list[Layer]:
    """Those of one file that bind a caller of this profile."""
    return [layers[name] for name in dict.fromkeys(("", profile)) if name in layers]


def _problem(source: Source, mistake: Mistake) -> Problem:
    where = mistake.where
    return Problem("error", path_text(where) or None, source.document.line_of(where), str(mistake))


def _settings(source: Source) -> RuleFile:
    data = source.document.data
    if not isinstance(data, dict):
        raise Mistake((), "expected settings such as `access_rules`, `budgets` and `guardrails`")
    for setting in (each for each in data if each in DEPLOYMENTS_OWN):
        message = (
            f"only the deployment's own file may set `{setting}`; a workspace's file can only tighten it"
        )
        raise Mistake((setting,), message)
    file = source.settings(RuleFile)
    count = sum(len(each.access_rules + each.guardrails + each.budgets) for _, each, _ in lists_of(file))
    if max(count, len(file.profiles)) > MOST_CONTROLS:
        raise Mistake((), f"a rule file may have {MOST_CONTROLS} rules, budgets and guardrails")
    return file


def _mistakes(file: RuleFile, name: str) -> list[Mistake]:
    """Each control is checked by itself, so that one mistake does not hide the next."""
    checks: list[Callable[[], object]] = [partial(_check_name, name), partial(references.check_lists, file)]
    for profile, controls, where in lists_of(file):
        for index, rule in enumerate(controls.access_rules):
            checks.append(partial(_check_rule, rule, (*where, "access_rules", index)))
        for index, guardrail in enumerate(controls.guardrails):
            checks.append(partial(_check_guardrail, guardrail, (*where, "guardrails", index)))
        checks.append(partial(value_budgets.compiled, controls.budgets, Place(profile, name), where))
    found = []
    for check in checks:
        try:
            check()
        except Mistake as mistake:
            found.append(mistake)
    return found


def _check_name(name: str) -> None:
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable() or "/" in name:
        raise Mistake(("name",), f"expected a name of up to {LONGEST_NAME} characters with no slash")


def _check_rule(spec: AccessRule, where: Where) -> None:
    for hop in spec.at or HOPS:
        Rule(spec, hop, where)


def _check_guardrail(spec: Guardrail, where: Where) -> None:
    Guard(spec, where)
    rewrites_requests = spec.action == "rewrite" and "request" in (spec.directions or ("request",))
    if rewrites_requests and {"mcp", "http"} & set(spec.hops):
        raise Mistake(
            (*where, "action"),
            "a workspace may not rewrite a tool's arguments or an HTTP request, which the deployment's rules"
            " have judged as they were; block or flag them, or set `directions: [reply]`",
        )


def _doubts(file: RuleFile) -> Iterator[Mistake]:
    """A misspelt profile would bind nobody. That shows only where the deployment's file is at hand."""
    try:
        deployment = policy_file(os.environ.get("KIRTO_GATE_CONFIG", ""))
    except (OSError, ConfigurationError):
        return
    known = [profile.name for profile in deployment.policy.config.profiles]
    for index, profile in enumerate(file.profiles if deployment.path else ()):
        if profile.name not in known:
            message = (
                f"Gate has no profile '{profile.name}', so this binds nobody; {advice(profile.name, known)}"
            )
            yield Mistake(("profiles", index, "name"), message)
