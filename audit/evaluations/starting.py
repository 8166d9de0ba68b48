"""From a request to an evaluation or a shadow of each step that it concerns."""

from django.db import transaction

from audit.evaluations import candidates, runner
from audit.evaluations.candidates import Files
from audit.evaluations.models import Evaluation
from audit.evaluations.shapes import NewEvaluation
from audit.scorecards.steps import Step, step_of
from kirto.engine import Reference, Refused
from modeler.api.drafts import draft_at


@transaction.atomic
def start_all(asked: NewEvaluation, uploads: Files, by: str) -> list[Evaluation]:
    """Raises `Refused`."""
    files = [*candidates.files_of([draft_at(id) for id in asked.drafts]), *uploads]
    if not (files or asked.definition):
        raise Refused("give changed files or drafts, or name a definition")
    steps = _steps(asked, candidates.defined_in(files))
    # A step that nobody has reviewed yet does not hold up the others.
    ready = [step for step in steps if asked.shadow or candidates.reviewed_answers(step).exists()] or steps
    return [
        runner.start(
            candidates.candidate_of(step, files, asked.model),
            by,
            shadow=asked.shadow,
            limit=asked.limit,
            token_cap=asked.token_cap,
            fresh=asked.fresh,
            drafts=None if uploads else asked.drafts,
            other_model=asked.model,
        )
        for step in ready
    ]


def _steps(asked: NewEvaluation, defined: set[Reference]) -> list[Step]:
    known = list(candidates.published_steps())
    element = step_of(asked.definition, asked.element).element if asked.element else ""
    named = [
        step for step in known if asked.definition in ("", step.definition) and element in ("", step.element)
    ]
    steps = [step for step in named if not defined or defined & candidates.parts_of(step)]
    if not steps:
        there = ", ".join(f"{step.definition}:{step.element}" for step in known[:20]) or "none"
        wanted = "uses these files" if named else "has that name"
        raise Refused(f"no published agent step that a task reviews {wanted}; the reviewed steps are {there}")
    return steps
