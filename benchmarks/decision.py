"""A table of 100 rules over three inputs, hit on row 50, beside SpiffWorkflow's DMN engine.

Both sides get a table that is already loaded, and check every result. Kirto's side also builds what the
record holds: the inputs, the output and the matched rule.
"""

import subprocess
import time
from collections.abc import Iterator
from datetime import UTC, datetime

from benchmarks.harness import PEER_ENVIRONMENT, ROOT, Figure, compare, interleave, peer_python
from kirto.engine.dmn import load
from kirto.engine.values import dumps, normalize

VARIABLES = normalize({"region": "r4", "tier": "t9", "amount": 250})
NOW = datetime(2030, 1, 1, tzinfo=UTC)
CALLS = 20_000


def table() -> bytes:
    """Its entries mean the same in FEEL and in Python, which is what SpiffWorkflow reads."""
    inputs = "".join(
        f'<input id="{name}"><inputExpression id="{name}_"><text>{name}</text></inputExpression></input>'
        for name in VARIABLES
    )
    rules = ""
    for row in range(100):
        tests = (f'"r{row // 10}"', f'"t{row % 10}"', f"&gt;= {row}")
        entries = "".join(
            f'<inputEntry id="i{row}_{n}"><text>{t}</text></inputEntry>' for n, t in enumerate(tests)
        )
        rules += (
            f'<rule id="r{row}">{entries}<outputEntry id="o{row}"><text>{row + 1}</text></outputEntry></rule>'
        )
    return (
        '<definitions xmlns="https://www.omg.org/spec/DMN/20191111/MODEL/" id="d" name="d" namespace="urn:d">'
        '<decision id="limit" name="limit"><decisionTable id="table" hitPolicy="UNIQUE">'
        f'{inputs}<output id="out" name="limit"/>{rules}</decisionTable></decision></definitions>'
    ).encode()


def figures() -> Iterator[Figure]:
    python, content = peer_python("spiff", "SpiffWorkflow==3.2.0"), table()
    decision = load(content).elements["limit"]

    def kirto() -> float:
        started = time.perf_counter()
        for _ in range(CALLS):
            assert decision.evaluate(VARIABLES, NOW).output == 50
        return CALLS / (time.perf_counter() - started)

    def spiff() -> float:
        command = [
            str(python),
            str(ROOT / "benchmarks/peers/spiff_decision.py"),
            dumps(VARIABLES).decode(),
            "50",
        ]
        return float(subprocess.check_output(command, input=content, env=PEER_ENVIRONMENT))

    rates = interleave(7, kirto=kirto, spiff=spiff)
    yield compare("decision", "decisions/s", rates["kirto"], "SpiffWorkflow", rates["spiff"])
