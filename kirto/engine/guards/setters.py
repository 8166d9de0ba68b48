"""Which variables a model sets as it runs, and which of them are a person's answer.

A step's outputs, a script's result and the like are written in the model, as are the fields of a form. A task
with no form may set anything, so its answer is taken to be `approved` and what conditions test after it: all
of that if the task is like an approval, and otherwise what is named like a verdict. An amount, which is only
compared by size, counts only if the conditions right after the task test nothing else and no step takes it as
an input. What the case needs before anyone can have been asked is the starter's to give, and nobody's answer.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from kirto.engine import Models, Pin, Reference
from kirto.engine.bpmn.model import SKIP_SWITCHES
from kirto.engine.dmn.graph import Service
from kirto.engine.dmn.needs import needs_of
from kirto.engine.dmn.work import pinned_decision
from kirto.engine.expressions import Expression
from kirto.engine.feel import tree
from kirto.engine.feel.errors import EvaluationError
from kirto.engine.graphs import Part, graph_of
from kirto.engine.guards.paths import Path, form_paths, overlaps, reads, sources_of, target_of
from kirto.engine.mappings import Mappings
from kirto.engine.models import Sources
from kirto.engine.verdicts import is_like_an_approval
from kirto.engine.work import DecisionWork, HumanWork, JobWork, ScriptWork

APPROVED: Path = ("approved",)
_NONE = Mappings()
_VERDICT = re.compile(
    r"approv|accept|reject|declin|grant|allow|confirm|deci[ds]|verdict|outcome|valid|(?:^|[._])ok$|(?-i:O[kK])",
    re.IGNORECASE,
)


class Place(NamedTuple):
    model: Reference
    element: str


class Setter(NamedTuple):
    path: Path
    # The name of the element that sets it.
    name: str
    # The person's task whose answer it is, or is worked out from.
    task: Place | None = None
    # Whether it is a verdict on which the case's way turns, and nothing but that task can have set it.
    decisive: bool = False


def is_like_a_verdict(path: Path) -> bool:
    return bool(_VERDICT.search(".".join(path)))


def setters_of(models: Models, reference: Reference) -> tuple[Setter, ...]:
    """In terms of the model's own variables, also for what it calls."""
    return _all(models.pins, models.sources, models.semantics).of(reference)


@lru_cache(maxsize=128)
def _all(pins: tuple[Pin, ...], sources: Sources, semantics: int) -> "_Setters":
    return _Setters(Models(pins, sources, semantics))


class _Setters:
    def __init__(self, models: Models) -> None:
        self.models = models
        self.known: dict[Reference, tuple[Setter, ...]] = {}

    def of(self, reference: Reference, callers: tuple[Reference, ...] = ()) -> tuple[Setter, ...]:
        if reference in callers or reference.key not in self.models.keys(reference.kind):
            return ()
        if reference not in self.known:
            parts = graph_of(self.models, reference).parts.values()
            called = {part.calls: self.of(part.calls, (*callers, reference)) for part in parts if part.calls}
            self.known[reference] = tuple(dict.fromkeys(_Model(self.models, reference, called).setters()))
        return self.known[reference]


class _Model:
    def __init__(
        self, models: Models, reference: Reference, called: dict[Reference, tuple[Setter, ...]]
    ) -> None:
        self.models, self.reference, self.called = models, reference, called
        self.graph = graph_of(models, reference)
        self.parts = list(self.graph.parts.values())

    def setters(self) -> Iterator[Setter]:
        for part in self.parts:
            if isinstance(part.work, HumanWork):
                yield from self._answers(part, Place(self.reference, part.id), self._fields(part.work))
                if part.work.not_by and self._can_be_skipped(part):
                    task = Place(self.reference, part.id)
                    yield from (Setter((name,), part.name, task, decisive=True) for name in SKIP_SWITCHES)
            if part.calls:
                yield from self._through_call(part, self.called[part.calls])
            for path in (*((name,) for name in part.sets), *self._results[part.id]):
                yield Setter(path, part.name)

    def _can_be_skipped(self, task: Part) -> bool:
        """To switch skip expressions on is then as good as answering the task."""
        before = [part.id for part in self.parts if part.has_skipping_flow]
        return task.skip is not None or task.id in self.graph.following(before, loops=False)

    # What each part reads and sets

    def _fields(self, work: HumanWork) -> list[Path] | None:
        pinned = work.form and work.form in self.models.keys("form")
        return list(form_paths(self.models.model("form", work.form))) if pinned and work.form else None

    @cached_property
    def _results(self) -> dict[str, dict[Path, dict[Path, bool]]]:
        """By part, the paths that it sets, each with those that it is worked out from."""
        return {part.id: dict(self._results_of(part)) for part in self.parts}

    def _results_of(self, part: Part) -> Iterator[tuple[Path, dict[Path, bool]]]:
        work = part.work
        if isinstance(work, JobWork):
            yield from (((output.name,), {}) for output in work.outputs)
        elif isinstance(work, ScriptWork):
            yield (work.result_variable,), reads(work.expression)
        elif isinstance(work, DecisionWork):
            names, needs = self._decision(work)
            yield from (((name,), needs) for name in names)
        for assignment in (part.mappings or _NONE).outputs:
            yield target_of(assignment), reads(assignment.source)

    def _decision(self, work: DecisionWork) -> tuple[list[str], dict[Path, bool]]:
        names = [work.result_variable or work.decision]
        if work.decision not in self.models.keys("decision"):
            return names, {}
        try:
            decision = pinned_decision(self.models, work.decision)
        except EvaluationError:
            return names, {}
        if not work.result_variable:
            giving = decision.outputs if isinstance(decision, Service) and work.shape else [decision]
            names += (output.name for each in giving if each.table for output in each.table.outputs)
            nodes = (node for node, _ in tree.walk(decision.logic) if isinstance(node, tree.ContextOf))
            names += (key for node in nodes for key in node.keys)
        return names, {need.path: need.type == "number" for need in needs_of(decision)}

    @cached_property
    def _tests(self) -> dict[str, dict[Path, bool]]:
        """By part, what its conditions read, and what it reads to set something that a condition reads."""
        own = {part.id: _merged(map(reads, part.tests)) for part in self.parts}
        tested = _merged(own.values())
        return {
            id: _merged([own[id], *(needs for path, needs in results.items() if overlaps(path, tested))])
            for id, results in self._results.items()
        }

    def _inputs(self, part: Part) -> Iterator[Path]:
        for binding in part.work.inputs if isinstance(part.work, JobWork) else ():
            yield from reads(binding.expression)
        # A plain copy needs nothing: it gives null for what is not set.
        for assignment in (part.mappings or _NONE).inputs:
            yield from reads(assignment.source) if isinstance(assignment.source, Expression) else ()

    @cached_property
    def _taken(self) -> set[Path]:
        return {path for part in self.parts for path in self._inputs(part)}

    def _asks(self, part: Part) -> bool:
        called = self.called[part.calls] if part.calls else ()
        return isinstance(part.work, HumanWork) or any(setter.task for setter in called)

    def _is_open_ended(self, part: Part) -> bool:
        """Whether the part can set variables that the model does not name."""
        outside = isinstance(part.work, JobWork) and part.work.type.startswith("worker:")
        return outside or part.receives or self._asks(part)

    @cached_property
    def _starters(self) -> set[Path]:
        """What is read where nobody can have been asked yet, and has no default."""
        asking = [part.id for part in self.parts if self._asks(part)]
        later = self.graph.following(asking).keys() | asking
        early = [part for part in self.parts if part.id not in later and not part.standing]
        paths = {path for part in early for path in (*self._tests[part.id], *self._inputs(part))}
        return {path for path in paths if path != APPROVED and path[0] not in self.graph.given}

    # Answers

    def _answers(self, part: Part, task: Place, fields: list[Path] | None) -> Iterator[Setter]:
        """`fields` is None where anything may be set."""
        later = [part, *self.graph.following([part.id]).values()]
        reached = self.graph.following([part.id], lambda each: not self._is_open_ended(each))
        near = [part, *(each for each in reached.values() if not self._is_open_ended(each))]
        standing = self._standing(part)
        alone = (
            all(each is part or not self._is_open_ended(each) for each in self.parts) if standing else False
        )
        own = _merged(self._results[part.id].values()) if fields is None and not part.calls else {}
        nearly = _merged([own, *(self._tests[each.id] for each in near), standing if alone else {}])
        decisive = {path for path, by_size in nearly.items() if not by_size} - self._starters
        if not decisive:
            decisive = nearly.keys() - self._taken - self._starters
        if guessing := fields is None:
            tested = _merged([standing, *(self._tests[each.id] for each in later)])
            guessed = decisive | {path for path, by_size in tested.items() if not by_size}
            # What a step is known to set is that step's, even if it is tested after the task.
            guessed -= self._set_by_steps
            if not self._is_like_an_approval(task):
                guessed = set(filter(is_like_a_verdict, guessed))
            fields = [APPROVED, *sorted(guessed)]
        answers = [path for path in fields or () if path not in self._starters]
        for each in later if answers else ():
            answers += (
                path
                for path, needs in self._results[each.id].items()
                if any(overlaps(need, answers) for need in needs)
            )
        for path in answers:
            decides = path == APPROVED or overlaps(path, decisive)
            yield Setter(path, part.name, task, decides and (guessing or is_like_a_verdict(path)))

    def _is_like_an_approval(self, task: Place) -> bool:
        work = graph_of(self.models, task.model).parts[task.element].work
        return isinstance(work, HumanWork) and is_like_an_approval(task.element, work.name, work.not_by)

    @cached_property
    def _set_by_steps(self) -> set[Path]:
        steps = (part for part in self.parts if not self._asks(part))
        return {path for part in steps for path in self._results[part.id]}

    @cached_property
    def _behind_standing(self) -> list[tuple[str, dict[str, Part]]]:
        standing = (part.id for part in self.parts if part.standing and part.tests)
        return [(id, self.graph.following([id], loops=False)) for id in standing]

    def _standing(self, task: Part) -> dict[Path, bool]:
        """What is tested whenever a variable changes, apart from the case file and the task's own way in."""
        tested = _merged(self._tests[id] for id, behind in self._behind_standing if task.id not in behind)
        return {path: by_size for path, by_size in tested.items() if not overlaps(path, self.graph.file)}

    def _through_call(self, part: Part, inner: tuple[Setter, ...]) -> Iterator[Setter]:
        mappings = part.mappings or _NONE
        for setter in inner:
            for path in sources_of(setter.path, mappings):
                if setter.task is None or path not in self._starters:
                    yield setter._replace(path=path)
            if mappings.all_out:
                yield setter
        for task in dict.fromkeys(setter.task for setter in inner if setter.task):
            work = graph_of(self.models, task.model).parts[task.element].work
            free = isinstance(work, HumanWork) and self._fields(work) is None
            answers = [setter.path for setter in inner if setter.task == task]
            handed = [
                target_of(each)
                for each in mappings.outputs
                if free or any(overlaps(path, answers) for path in reads(each.source))
            ]
            if mappings.all_out:
                yield from self._answers(part, task, None if free else answers)
            yield from self._answers(part, task, handed)


def _merged(readings: Iterable[dict[Path, bool]]) -> dict[Path, bool]:
    merged: dict[Path, bool] = {}
    for reading in readings:
        for path, by_size in reading.items():
            merged[path] = by_size and merged.get(path, True)
    return merged
