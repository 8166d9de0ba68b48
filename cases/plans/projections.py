"""A plan that failed or was rejected is listed as such."""

from cases.models import Case
from cases.plans.endings import PLAN, status_at_end
from cases.stepping.projections import Rows, on
from kirto.engine.entries import CaseEnded


@on(CaseEnded)
def _plan_ended(rows: Rows, ended: CaseEnded) -> None:
    if rows.state.definition == PLAN:
        rows.update(Case, rows.case, status=status_at_end(rows.state))
