"""A proposal's back-test on recent cases. Erasing one of them deletes it, and with it every sum."""

import secrets
from collections.abc import Iterator, Sequence
from datetime import timedelta
from time import monotonic
from typing import Any

import msgspec
from django.db.models import QuerySet
from django.utils import timezone

from audit.backtest import runner
from audit.backtest.drafts import Draft
from audit.backtest.models import Backtest
from audit.backtest.report import Report, Shift
from cases.models import Case
from modeler.models import Version
from modeler.pinning import source, usable_pins
from modeler.proposals.evidence import Finding, Loosening, plural, read_summary
from modeler.proposals.extensions import Change
from modeler.proposals.models import Proposal

RECENT = timedelta(days=90)
MOST_CASES = 1000
WAIT_SECONDS = 20


class BacktestTrial:
    name, title = "backtest", "Back-test"

    def begin(self, proposal: Proposal, changes: Sequence[Change]) -> bool:
        Backtest.objects.filter(proposal=proposal).delete()
        files, ids = _files(changes), list(_recent(changes).values_list("id", flat=True))
        versions = (
            Version.objects.filter(kind=each.reference.kind, key=each.reference.key, latest=True).first()
            for each in changes
        )
        version = next(filter(None, versions), None)
        if not (files and ids and version):
            return False
        name = read_summary(proposal.summary).title.removeprefix("Publish ")
        run = Backtest(
            draft=version.draft, name=name, by=proposal.by, proposal=proposal, salt=secrets.token_hex(16)
        )
        runner.begin(run, files, ids)
        return True

    def read(self, proposal: Proposal) -> Finding | None:
        run = Backtest.objects.filter(proposal=proposal).defer("files").first()
        if run is None:
            return None
        finding = self._finding(runner.report_of(run), run.done, run.total, run.status == "running")
        return msgspec.structs.replace(finding, link=f"/backtests/{run.id}", salt=run.salt)

    def hasten(self, proposal: Proposal) -> None:
        turns = Backtest.objects.filter(proposal=proposal, status="running").values_list("id", "turn")
        started = monotonic()
        while monotonic() - started < WAIT_SECONDS and (turn := turns.first()):
            runner.run_page.run(*turn)

    def stop(self, proposal: Proposal) -> None:
        Backtest.objects.filter(proposal=proposal, status="running").update(status="cancelled", wake_at=None)

    def preview(self, changes: Sequence[Change]) -> Finding | None:
        files, ids = _files(changes), list(_recent(changes).values_list("id", flat=True))
        if not (files and ids):
            return None
        draft, report, now, started = (
            Draft(files, usable_pins(), source),
            Report(),
            timezone.now(),
            monotonic(),
        )
        for id in ids:
            report.add(runner.try_case(id, draft, now)[0])
            if monotonic() - started > WAIT_SECONDS:
                break
        return self._finding(report, report.same + report.changed + report.undetermined, len(ids), False)

    def _finding(self, report: Report, done: int, total: int, running: bool) -> Finding:
        tried = (
            plural(total, "recent case") if done == total else f"{done:,} of {plural(total, 'recent case')}"
        )
        outcomes = (
            f"{report.same:,} the same, {report.changed:,} changed, {report.undetermined:,} undetermined"
        )
        shifts = list(_shifts(report))
        stakes = report.stakes

        def sentence(side: str, shift: Shift) -> str:
            verb = "would now" if side == "gained" else "would no longer"
            return f"{plural(shift.cases, 'case')} {verb} go through '{shift.part.name}'."

        figures: dict[str, Any] = {
            "stakes": stakes,
            "totals": report.totals,
            "shifts": {key: shift.totals for key, _, shift in shifts},
            "lines": [
                f"{'Now with' if side == 'gained' else 'No longer with'} '{shift.part.name}': "
                f"a total {stake} of {shift.totals[stake]:,f}."
                for _, side, shift in shifts
                for stake in stakes
                if stake in shift.totals
            ],
        }
        return Finding(
            name=self.name,
            title=self.title,
            running=running,
            lines=[
                f"It is running on {plural(total, 'recent case')}." if running else f"{tried}: {outcomes}.",
                *(sentence(side, shift) for _, side, shift in shifts),
            ],
            loosenings=[
                Loosening("approval", sentence(side, shift), element=key, where=self.title)
                for key, side, shift in shifts
                if side == "lost" and shift.part.for_people
            ],
            counts={
                **{name: getattr(report, name) for name in ("same", "changed", "undetermined")},
                "done": done,
                "total": total,
                "shifts": [
                    {"key": key, "side": side, "name": shift.part.name, "cases": shift.cases}
                    for key, side, shift in shifts
                ],
            },
            figures=msgspec.to_builtins(figures),
        )


def _shifts(report: Report) -> Iterator[tuple[str, str, Shift]]:
    for side, shifts in (("lost", report.lost), ("gained", report.gained)):
        yield from ((f"{side} {key}", side, shift) for key, shift in shifts.items() if shift.part.task)


def _files(changes: Sequence[Change]) -> list[tuple[str, bytes]]:
    return list(dict.fromkeys((each.file.name, each.file.content) for each in changes if each.file))


def _recent(changes: Sequence[Change]) -> QuerySet[Case]:
    changed = {each.reference for each in changes if each.file}
    return runner.cases_using(changed, timezone.now() - RECENT)[:MOST_CASES]
