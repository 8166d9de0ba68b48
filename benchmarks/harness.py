"""What the benchmarks share: peers in environments of their own, interleaved rounds, and figures."""

import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

ROOT = Path(__file__).parents[1]
PEERS = ROOT / "benchmarks/.peers"
# For a peer's process: the scripts under benchmarks/peers run with no telemetry and no downloads.
PEER_ENVIRONMENT = {
    **os.environ,
    "DO_NOT_TRACK": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_TELEMETRY": "False",
    "LANGSMITH_TRACING": "false",
}


@dataclass
class Figure:
    """One line of the report. A `ratio` against a peer is also written to results.json."""

    name: str
    text: str
    ratio: float | None = None


def peer_python(name: str, *requirements: str) -> Path:
    """The interpreter of a peer's own environment, which is made on first use."""
    folder = PEERS / name
    python, stamp, wanted = folder / "bin/python", folder / "requirements.txt", "\n".join(requirements)
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing {', '.join(requirements)} into {folder}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run(
            [python, "-m", "pip", "install", "-q", "--disable-pip-version-check", *requirements], check=True
        )
        stamp.write_text(wanted)
    return python


def interleave(rounds: int, **sides: Callable[[], float]) -> dict[str, list[float]]:
    """Run each side once per round, so that a slow minute on the machine slows them all."""
    samples: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(rounds):
        for name, run in sides.items():
            samples[name].append(run())
    return samples


def spread(samples: list[float], unit: str) -> str:
    digits = 0 if median(samples) >= 100 else 1 if median(samples) >= 10 else 2
    low, middle, high = (f"{each:,.{digits}f}" for each in (min(samples), median(samples), max(samples)))
    return f"{middle} {unit} ({low} to {high})"


def compare(name: str, unit: str, ours: list[float], peer: str, theirs: list[float]) -> Figure:
    """Samples are rates, so higher is better."""
    ratio = median(ours) / median(theirs)
    return Figure(name, f"Kirto {spread(ours, unit)}, {peer} {spread(theirs, unit)}", ratio)
