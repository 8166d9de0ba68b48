"""Which parts of a model may have run by the time that another is reached. A set of parts is a bit mask."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence

from kirto.engine.graphs import Graph


class Order:
    """`exclusive` are the parts that lead to just one of those that follow. With None there is no order."""

    def __init__(self, graph: Graph, exclusive: set[str] | None) -> None:
        self.bits = {id: 1 << index for index, id in enumerate(graph.parts)}
        self.everything = (1 << len(self.bits)) - 1
        self._before = {} if exclusive is None else self._earlier(graph, exclusive)

    def before(self, id: str) -> int:
        """A part that nothing leads to has a problem of its own, and is taken to see everything."""
        return self._before.get(id, self.everything)

    def _earlier(self, graph: Graph, exclusive: set[str]) -> dict[str, int]:
        ids = list({graph.root.id: graph.root} | graph.following([graph.root.id]))
        onward = {id: graph.parts[id].then for id in ids}
        back: dict[str, list[str]] = defaultdict(list)
        for id in ids:
            for following in onward[id]:
                back[following].append(id)
        ahead = _spread({id: self.bits[id] for id in reversed(ids)}, back)
        seeds = dict.fromkeys(ids, 0)
        for id, branches in onward.items():
            # A branch also sees what runs beside it, but not what comes after the branches have met.
            beside = 0 if id in exclusive else ahead[id]
            for branch in branches:
                seeds[branch] |= self.bits[id] | (beside & ~ahead[branch])
        return _spread(seeds, onward)


def _spread(masks: dict[str, int], edges: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """Each mask joined with all those from which the edges lead to it."""
    waiting, queued = deque(masks), set(masks)
    while waiting:
        queued.discard(id := waiting.popleft())
        for other in edges.get(id, ()):
            if masks[id] & ~masks[other]:
                masks[other] |= masks[id]
                if other not in queued:
                    queued.add(other)
                    waiting.append(other)
    return masks
