"""An evaluation as its page, a proposal and `kirto eval` read it."""

from typing import Any

from audit.evaluations import candidates, comparison, shadows
from audit.evaluations.models import Evaluation
from audit.scorecards.steps import Step, step_of
from kirto.engine.reviews.rule import DEFAULT_AGREEMENT
from kirto.gate.api.policy import in_force
from modeler.models import Draft

OWN = ("id", "definition", "element", "shadow", "agent", "model", "version", "today_version", "fresh")
STATE = ("by", "created_at", "status", "token_cap", "tokens_used")


def row_of(run: Evaluation) -> dict[str, Any]:
    own = {name: getattr(run, name) for name in (*OWN, *STATE)}
    return {**own, "proposal": run.proposal_id, "progress": comparison.progress_of(run)}


def figures_of(run: Evaluation, step: Step) -> dict[str, Any]:
    """With nothing of any case's data."""
    return {
        **row_of(run),
        "name": step.name,
        "currency": in_force().policy.config.currency,
        "comparison": comparison.comparison_of(run),
    }


def report_of(run: Evaluation) -> dict[str, Any]:
    step = step_of(run.definition, run.element)
    return {
        **figures_of(run, step),
        "error": comparison.last_error(run),
        "threshold": step.autonomy.agreement if step.autonomy else DEFAULT_AGREEMENT,
        "has_autonomy": step.autonomy is not None,
        "record": shadows.record_of(step, run.version) if run.shadow else [],
        "published": step.version == run.version,
        "outdated": _outdated(run, step),
    }


def _outdated(run: Evaluation, step: Step) -> bool:
    """Whether the same drafts, published now, would be another version. Of uploads that is not known."""
    if not step.agent or step.version == run.version or run.drafts is None:
        return not step.agent
    drafts = list(Draft.objects.filter(id__in=run.drafts))
    return candidates.version_with(step, drafts, run.other_model) != run.version
