"""What the rule of autonomy does with agents whose accuracy is known.

Each answer is right by chance, a review finds every wrong one, and it is done before the next case comes.
The decisions are made by the functions that a server uses. `python -m benchmarks.autonomy` prints the tables
of docs/autonomy.md.
"""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from random import Random
from statistics import median_low, quantiles
from typing import NamedTuple

from kirto.engine.reviews.rule import DEFAULT_AGREEMENT, PLACES, Autonomy, Tally, judge

CASES = 10_000
SEED, SEEDS = 1, 100
RULE = Autonomy(DEFAULT_AGREEMENT)
STEADY = {f"{percent}%": [percent / 100] * CASES for percent in (80, 90, 95, 99)}
DROP = CASES // 2
DROPPING = [0.99] * DROP + [0.7] * DROP


class Outcome(NamedTuple):
    right: bool
    earned: bool
    alone: bool


def simulate(accuracies: Iterable[float], seed: int) -> list[Outcome]:
    """One case for each accuracy."""
    random, tally, outcomes = Random(seed), Tally(), []
    for accuracy in accuracies:
        right, draw = random.random() < accuracy, int(random.random() * 10**6) * PLACES
        judgement = judge(RULE, tally.low, draw)
        if judgement != "earned":
            tally.add(right)
        outcomes.append(Outcome(right, judgement != "unproven", judgement == "earned"))
    return outcomes


def let_through(outcomes: list[Outcome]) -> int:
    return sum(each.alone and not each.right for each in outcomes)


def share_alone(outcomes: list[Outcome]) -> Decimal:
    return Decimal(sum(each.alone for each in outcomes)) / len(outcomes)


def until_lost(outcomes: list[Outcome]) -> list[Outcome]:
    """The cases from the drop until the first that found autonomy gone."""
    after = outcomes[DROP:]
    return after[: next((index for index, each in enumerate(after) if not each.earned), len(after))]


def one_run() -> Iterator[str]:
    for name, accuracies in (*STEADY.items(), ("99%, then 70% from case 5,001", DROPPING)):
        outcomes = simulate(accuracies, SEED)
        wrong = sum(not each.right for each in outcomes)
        yield f"| {name} | {share_alone(outcomes):.1%} | {wrong:,} | {let_through(outcomes):,} |"


def many_runs() -> Iterator[str]:
    def row(name: str, values: list[int]) -> str:
        ninth = round(quantiles(values, n=10, method="inclusive")[-1])
        return f"| {name} | {values[SEED - 1]:,} | {median_low(values):,} | {ninth:,} | {max(values):,} |"

    seeds = range(1, SEEDS + 1)
    drops = [until_lost(simulate(DROPPING, seed)) for seed in seeds]
    yield row("Cases from the drop until autonomy was lost", list(map(len, drops)))
    yield row("Wrong answers let through in that time", list(map(let_through, drops)))
    for name in ("80%", "90%"):
        wrong = [let_through(simulate(STEADY[name], seed)) for seed in seeds]
        yield row(f"Wrong answers of the {name} agent let through", wrong)


if __name__ == "__main__":
    print(*one_run(), "", *many_runs(), sep="\n")
