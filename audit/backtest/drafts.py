"""The changed files, laid over what a case had pinned."""

from collections.abc import Callable, Iterable
from functools import lru_cache

from kirto.engine import Library, Pin, Reference
from kirto.engine.models import Sources, pin_closure


class Draft:
    """All else stays at the version that the case ran on, so that a difference is the draft's doing.

    What the draft names and the case had not pinned comes from `published`.
    """

    def __init__(
        self,
        files: Iterable[tuple[str, bytes]],
        published: Iterable[Pin] = (),
        sources: Sources | None = None,
    ) -> None:
        self.library = Library(files)
        self.published = {pin.reference: pin for pin in published}
        self._sources = sources
        self._recorded: Sources = self.library.source
        self.over: Callable[[tuple[Pin, ...]], tuple[Pin, ...]] = lru_cache(64)(self._over)

    def beside(self, recorded: Sources) -> Sources:
        """The sources of a rerun, given those of its record."""
        self._recorded = recorded
        return self._source

    def _source(self, hash: str) -> bytes:
        if hash in self.library.contents:
            return self.library.contents[hash]
        return (self._sources or self._recorded)(hash)

    def _over(self, pins: tuple[Pin, ...]) -> tuple[Pin, ...]:
        recorded = {pin.reference: pin for pin in pins}
        changed = {
            reference: pin
            for reference, pin in self.library.latest.items()
            if reference not in recorded or recorded[reference].hash != pin.hash
        }
        known: dict[Reference, Pin] = self.published | recorded | changed
        offered = [pin for pin in (recorded | changed).values() if pin.kind == "connection"]
        result = {reference: known[reference] for reference in recorded}
        for reference in recorded.keys() & changed.keys():
            reached = pin_closure(reference, known.get, self._source, False, lambda: offered)
            result |= {pin.reference: pin for pin in reached}
        added = sorted(result.keys() - recorded.keys())
        return tuple(result[reference] for reference in (*recorded, *added))
