"""The heat map, folded from link outlines, so that stepping a case writes nothing for it.

Outlines outlive erasure. The cost is bounded by reading only the newest cases of the period.
"""

from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from typing import Any

import msgspec

from audit.insights.period import Period
from kirto.ledger.store.models import Chain, StoredLink

MOST_CASES = 1000
MOST_LINKS = 20_000

BEGINS = {"ElementActivated"}
ENDS = {"ElementCompleted", "ElementTerminated"}
PASSES = {"FlowTaken"}


class _Outline(msgspec.Struct, gc=False):
    time: datetime
    entries: list[str]


_decode = msgspec.json.Decoder(_Outline).decode


@dataclass
class Tally:
    cases: int = 0
    visits: int = 0
    ended: int = 0
    seconds: float = 0


def _sample(period: Period) -> list[str]:
    newest = [
        str(id) for id in period.cases.order_by("-started_at").values_list("id", flat=True)[:MOST_CASES]
    ]
    lengths = dict(Chain.objects.filter(id__in=newest).values_list("id", "seq"))
    links = 0
    for taken, id in enumerate(newest):
        links += lengths.get(id, 0)
        if links > MOST_LINKS:
            return newest[: max(taken, 1)]
    return newest


def heat(period: Period) -> dict[str, Any]:
    sample = _sample(period)
    links = (
        StoredLink.objects.filter(chain__in=sample).order_by("chain", "seq").values_list("chain", "outline")
    )
    tallies: dict[str, Tally] = defaultdict(Tally)
    flows: Counter[str] = Counter()
    for _, rows in groupby(links[:MOST_LINKS], itemgetter(0)):
        begun: dict[str, deque[datetime]] = {}
        for _, written in rows:
            outline = _decode(written)
            for entry in outline.entries:
                kind, _, element = entry.partition(" ")
                if kind in BEGINS:
                    tally = tallies[element]
                    if element not in begun:
                        begun[element] = deque()
                        tally.cases += 1
                    begun[element].append(outline.time)
                    tally.visits += 1
                elif kind in ENDS and begun.get(element):
                    # However overlapping visits are paired, their total time is the same.
                    tally = tallies[element]
                    tally.seconds += (outline.time - begun[element].popleft()).total_seconds()
                    tally.ended += 1
                elif kind in PASSES:
                    flows[element] += 1
    elements = [
        {
            "element": element,
            "cases": tally.cases,
            "visits": tally.visits,
            "seconds": tally.seconds / tally.ended if tally.ended else None,
        }
        for element, tally in tallies.items()
    ]
    return {"sampled": len(sample), "elements": elements, "flows": flows}
