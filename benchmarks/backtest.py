"""Back-testing beside plain replay on the same exports, and its memory as the number of cases grows."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

from audit.backtest.drafts import Draft
from audit.backtest.exports import backtest
from audit.backtest.report import Report
from audit.replay import replay_file
from benchmarks.harness import ROOT, Figure, compare, interleave
from kirto.engine import Library, Reference
from kirto.engine.documents import suffix_of
from kirto.engine.entries import JobCreated, TaskOpened
from kirto.engine.inputs import CompleteJob, CompleteTask, StartCase
from kirto.ledger.export import read_export
from kirto.ledger.signing import Signer
from kirto.ledger.steps import Recording

REFUND = ROOT / "examples/refund"
ASSESSMENT = {"output": {"summary": "Broken on arrival.", "recommendation": "refund", "cause": "damaged"}}
# Runs the command, and prints the peak memory of the process itself, which on Linux `VmHWM` gives.
MEASURED = """
import sys
from kirto_web.cli import main
try:
    main()
finally:
    print(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1], file=sys.stderr)
"""


def _exports(count: int) -> Iterator[bytes]:
    """Refund cases of 1 to 400 euros, each assessed, approved if need be, and paid."""
    library = Library((path.name, path.read_bytes()) for path in REFUND.iterdir() if suffix_of(path.name))
    refund, signer = Reference("process", "refund"), Signer()
    pins = library.pins(refund)
    for number in range(count):
        at, recording = datetime(2030, 1, 1, tzinfo=UTC), Recording(library.source)
        claim = {"orderId": f"A-{number}", "amount": Decimal(number % 400 + 1), "claim": "It is broken."}
        recording.take(StartCase(f"case-{number}", refund, pins, claim, simulated=True, at=at))
        while waits := [
            w for w in recording.case.state.waits.values() if isinstance(w, JobCreated | TaskOpened)
        ]:
            at += timedelta(minutes=1)
            if isinstance(waits[0], TaskOpened):
                recording.take(CompleteTask(waits[0].id, {"approved": True}, at=at))
            else:
                recording.take(CompleteJob(waits[0].id, ASSESSMENT | {"body": {"id": "p"}}, at=at))
        yield b"".join(recording.export(signer).lines())


def _lowered_limit() -> bytes:
    return (REFUND / "refund-limit.dmn").read_bytes().replace(b"<text>200</text>", b"<text>150</text>")


def _rate(exports: list[bytes], work: Callable[[], None]) -> float:
    started = process_time()
    work()
    return len(exports) / (process_time() - started)


def _peak_megabytes(folder: Path, draft: Path, count: int) -> float:
    command = [sys.executable, "-c", MEASURED, "backtest", str(folder), "--with", str(draft), "--json"]
    done = subprocess.run(command, capture_output=True, check=False)
    assert done.stdout.count(b"\n") == count
    return int(done.stderr.split()[-1]) / 1024


def figures() -> Iterator[Figure]:
    exports = list(_exports(800))

    def replayed() -> None:
        assert all(replay_file(export).matches for export in exports)

    def backtested() -> None:
        draft, report = Draft([("refund-limit.dmn", _lowered_limit())]), Report()
        for export in exports:
            report.add(backtest(read_export(export), draft))
        assert (report.undetermined, report.changed) == (100, 700)

    samples = interleave(5, ours=lambda: _rate(exports, backtested), replay=lambda: _rate(exports, replayed))
    yield compare("backtest", "cases/s", samples["ours"], "plain replay", samples["replay"])

    if sys.platform == "linux":
        with TemporaryDirectory() as name:
            folder, draft, peaks = Path(name), Path(name, "refund-limit.dmn"), []
            draft.write_bytes(_lowered_limit())
            for number, export in enumerate(_exports(10_000), 1):
                (folder / f"{number}.jsonl").write_bytes(export)
                if number in (1_000, 10_000):
                    peaks.append(_peak_megabytes(folder, draft, number))
        yield Figure(
            "backtest_memory", f"peak of {peaks[0]:.0f} MB for 1,000 cases, {peaks[1]:.0f} MB for 10,000"
        )
