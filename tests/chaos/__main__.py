"""`make chaos`."""

import argparse
import tempfile
import time
from pathlib import Path

from tests.chaos.whole import run

parser = argparse.ArgumentParser(prog="make chaos ARGS=")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--cases", type=int, default=1000)
parser.add_argument("--seconds-between-faults", type=float, default=8)
parser.add_argument("--items", type=int, default=10_000, help="the size of the large loop")
parser.add_argument("--agents", type=int, default=200, help="how many wait on the slow model")
parser.add_argument("--examples", type=int, default=15, help="requests generated for each API operation")
options = parser.parse_args()

folder, started = Path(tempfile.mkdtemp(prefix="kirto-chaos-")), time.monotonic()
print(f"The processes' logs are in {folder}.", flush=True)
for name, figure in run(folder, **vars(options)):
    print(f"{name}: {figure} [{time.monotonic() - started:.0f} s]", flush=True)
print(f"Everything held, in {time.monotonic() - started:.0f} s.")
