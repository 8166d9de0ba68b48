"""A proposal that changes an agent version carries its evaluation, and says what it has earned in shadow."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from audit.evaluations import candidates, runner, shadows
from audit.evaluations.candidates import Candidate
from audit.evaluations.models import Evaluation
from audit.evaluations.pinned import models_of
from audit.evaluations.report import figures_of
from audit.evaluations.shapes import EvaluationFigures
from audit.evaluations.wording import sentences, share
from audit.scorecards.steps import Step, step_of
from kirto.engine import Models, Refused
from modeler.proposals.evidence import Finding, Loosening, plural
from modeler.proposals.extensions import Change
from modeler.proposals.models import Proposal


class EvaluationTrial:
    name, title = "evaluation", "Evaluation"

    def begin(self, proposal: Proposal, changes: Sequence[Change]) -> bool:
        Evaluation.objects.filter(proposal=proposal).delete()
        runs = [runner.start(each, proposal.by, proposal=proposal) for each in _changed(changes)]
        return bool(runs)

    def read(self, proposal: Proposal) -> Finding:
        runs = list(Evaluation.objects.filter(proposal=proposal).order_by("id"))
        steps = [step_of(run.definition, run.element) for run in runs]
        found = [EvaluationFigures(figures_of(*each)).data for each in zip(runs, steps, strict=True)]
        earned = [
            line
            for run, step in zip(runs, steps, strict=True)
            for line in _earned(step, run.version, models_of(run)[0])
        ]
        return Finding(
            name=self.name,
            title=self.title,
            running=any(run.status == "running" for run in runs),
            lines=[line for each in found for line in sentences(each)],
            loosenings=[*earned, *(line for each in found for line in _worse(each))],
            counts={"evaluations": _as_json(found)},
            link=f"/insights/evaluations/{runs[0].id}" if runs else None,
        )

    def hasten(self, proposal: Proposal) -> None:
        """A model may take minutes, so the calls are left to the workers."""

    def stop(self, proposal: Proposal) -> None:
        runner.end(Evaluation.objects.filter(proposal=proposal), "cancelled")

    def preview(self, changes: Sequence[Change]) -> Finding | None:
        changed = list(_changed(changes))
        lines = [
            f"'{each.step.name}' would get a new agent version. A dry run calls no model; `kirto eval` does."
            for each in changed
        ]
        earned = [line for each in changed for line in _earned(each.step, each.version, each.models)]
        return Finding(name=self.name, title=self.title, lines=lines, loosenings=earned) if lines else None


def _changed(changes: Sequence[Change]) -> Iterator[Candidate]:
    files = list(dict.fromkeys((each.file.name, each.file.content) for each in changes if each.file))
    for step in candidates.published_steps() if files else ():
        # A step that the proposal removes, or that is no longer reviewed, has nothing to evaluate.
        with suppress(Refused):
            candidate = candidates.candidate_of(step, files)
            if candidate.version != step.version and candidates.reviewed_answers(step).exists():
                yield candidate


def _earned(step: Step, version: str, proposed: Models) -> Iterator[Loosening]:
    step = candidates.with_autonomy_of(proposed, step)
    record = shadows.record_of(step, version) if step.autonomy else []
    if earned := sum(each["needed"] == 0 for each in record):
        where = f" in {plural(earned, 'segment')}" if step.autonomy and step.autonomy.segment else ""
        message = f"The new agent version has earned autonomy already, so it may act alone at once{where}."
        yield Loosening("approval", message, element=step.element, where=step.name)


def _worse(run: dict[str, Any]) -> Iterator[Loosening]:
    draft, today = run["comparison"]["draft"], run["comparison"]["today"]
    if run["status"] != "running" and draft["agreed"] < today["agreed"]:
        message = (
            f"The new agent version agrees with {share(draft)} reviews, and today's with {share(today)}."
        )
        yield Loosening("other", message, certain=False, element=run["element"], where=run["name"])


def _as_json(value: object) -> Any:
    """A finding is stored as JSON, in which a decimal would become text."""
    return msgspec.json.decode(msgspec.json.Encoder(decimal_format="number").encode(value))
