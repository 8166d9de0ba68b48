"""Noting what an agent proposed, at a step that a task reviews."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta

from kirto.engine.agent.entries import Run, TurnCompleted
from kirto.engine.approvals.copies import names_in
from kirto.engine.approvals.paths import value_at, variable_of
from kirto.engine.documents import Reference
from kirto.engine.errors import IncidentError
from kirto.engine.mappings import Mappings
from kirto.engine.reviews.entries import AnswerAwaited, AnswerProposed, Awaited
from kirto.engine.reviews.versions import agent_of, agent_version, digest_of, reviewed_steps
from kirto.engine.state import Node
from kirto.engine.step import Step
from kirto.engine.values import Value
from kirto.engine.work import JobWork, Work


def fields_of(work: Work, mappings: Mappings | None) -> list[str]:
    """The variables that an agent step takes from the typed output, itself or through its mappings."""
    outputs = work.outputs if isinstance(work, JobWork) else ()
    own = [o.name if o.path else f"{o.name}.output" for o in outputs if o.path[:1] in ((), ("output",))]
    names = set(map(variable_of, own))
    mapped = (
        [each.target for each in mappings.outputs if names & set(names_in(each.source))] if mappings else []
    )
    return list(dict.fromkeys([*(() if work.contained else own), *mapped]))


def as_left(step: Step, node: Node, given: Mapping[str, Value]) -> dict[str, Value]:
    """The variables as a node leaves them, if its work ends with these."""
    variables = {**step.variables(node), **given}
    if mappings := step.language(node).mappings_of(step, node):
        # A mapping that fails is an incident when the node ends.
        with suppress(IncidentError):
            variables |= mappings.passed_out(step, node, variables)
    return variables


def expect(step: Step, node: Node) -> None:
    if node.element in reviewed_steps(step.models, Reference(node.language, node.model)):
        step.emit(AnswerAwaited(node.id, node.element, step.now, _version(step, node)))


def _version(step: Step, node: Node) -> str:
    return agent_version(step.models, Reference(node.language, node.model), node.element)


def propose(step: Step, node: Node, result: Value, given: Mapping[str, Value]) -> None:
    """Call it before the run ends. A scenario may give the variables in place of a result."""
    if (since := node.read(Awaited).since) is None:
        return
    language, run = step.language(node), node.read(Run)
    work = language.work_of(step, node)
    variables = as_left(step, node, {**given, **({} if result is None else work.outputs_of(result))})
    fields = fields_of(work, language.mappings_of(step, node))
    turns = [each for each in run.conversation if isinstance(each, TurnCompleted)]
    served = [(t.address, t.description, t.schema) for found in run.discovered.values() for t in found.tools]
    # A run that was migrated midway is the work of neither version, and has no claim on their records.
    began, ended = node.read(Awaited).version, _version(step, node)
    step.emit(
        AnswerProposed(
            node.id,
            node.element,
            node.model,
            agent_of(work),
            ended if began == ended else digest_of([began, ended]),
            {name: value_at(variables, name) for name in fields},
            " + ".join(sorted({turn.model for turn in turns})),
            digest_of(sorted(served, key=lambda tool: tool[0])) if run.discovered else "",
            run.tokens,
            max((step.now - since) // timedelta(milliseconds=1), 0),
            tuple(str(turn.notes["trail"]) for turn in turns if turn.notes.get("trail")),
        )
    )
