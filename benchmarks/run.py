"""`python -m benchmarks.run [NAME…]`: run the benchmarks, print their figures and write results.json."""

import compileall
import json
import os
import platform
import subprocess
import sys
from importlib import import_module

from benchmarks.harness import ROOT
from kirto import workspaces

# Each is a module here whose `figures()` yields `Figure`s.
BENCHMARKS = (
    "engine",
    "decision",
    "checker",
    "durable",
    "gate",
    "permit",
    "growth",
    "latency",
    "lists",
    "field_lists",
    "field_cost",
    "fairness",
    "case_page",
    "plans",
    "backtest",
    "files",
)
RESULTS = ROOT / "benchmarks/results.json"


def run_one(name: str) -> None:
    workspaces.enter(workspaces.DEFAULT)
    for figure in import_module(f"benchmarks.{name}").figures():
        ratio = "" if figure.ratio is None else f"{figure.ratio:.2f}x"
        print(f"{figure.name:<22}{ratio:>9}  {figure.text}", flush=True)
        if figure.ratio is not None:
            results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
            RESULTS.write_text(json.dumps(results | {figure.name: round(figure.ratio, 3)}, indent=2) + "\n")


def main(names: list[str]) -> int:
    if unknown := set(names) - set(BENCHMARKS):
        print(
            f"There is no benchmark {', '.join(unknown)}; choose from {', '.join(BENCHMARKS)}.",
            file=sys.stderr,
        )
        return 2
    # An installed Kirto has bytecode, as the peers have. A checkout may have none, which slows every start.
    for package in ("audit", "cases", "kirto", "kirto_web", "modeler"):
        compileall.compile_dir(ROOT / package, quiet=1)
    if len(names) == 1:
        run_one(names[0])
        return 0
    if not names:
        RESULTS.unlink(missing_ok=True)
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores. Medians, with the range.", flush=True)
    # A process each, since several set Django up on a database of their own.
    runs = [
        subprocess.run([sys.executable, "-m", "benchmarks.run", name], cwd=ROOT)
        for name in names or BENCHMARKS
    ]
    return int(any(run.returncode for run in runs))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
