"""Which approvals stand for a step, and whether they are enough."""

from collections.abc import Container, Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from kirto.engine.approvals.book import Approval, Item, Place
from kirto.engine.approvals.copies import Repeated, copies, holder_of, item_copy
from kirto.engine.approvals.flows import made_from, origins, read_by
from kirto.engine.approvals.keeping import holds
from kirto.engine.approvals.needs import needed_by
from kirto.engine.approvals.paths import rest_of, same, variable_of
from kirto.engine.entries import JobCreated, TaskOpened
from kirto.engine.errors import IncidentError
from kirto.engine.state import Node
from kirto.engine.step import Step
from kirto.engine.work import JobWork

APPROVAL_MISSING = "APPROVAL_MISSING"


class Seen(Struct, frozen=True):
    """An approval as one step sees it, with every place and copy of its values on the way down."""

    approval: Approval
    places: list[Place]
    changed: tuple[str, ...]


class Standing(Struct, frozen=True):
    """Both lists have the newest first. No person has a part in two approvers' approvals."""

    approvals: list[Approval]
    lapsed: list[Seen]
    # The newest approval of any kind that a task with `approves` gave.
    latest: Seen | None = None
    # The tasks that were passed without a person, and have not been put to one since.
    passed: list[Seen] = []

    def shortfall(self, needed: int) -> str | None:
        """Why these are not enough, if they are not."""
        if (have := _people(self.approvals)) < needed:
            lapses = "".join(f"; {_lapse(each)}" for each in self.lapsed[:3])
            lapses += "".join(f"; {_pass(each)}" for each in self.passed[:1])
            noun = "one person's approval" if needed == 1 else f"the approvals of {needed} different people"
            return f"this step needs {noun}, and has {have or 'none'}{lapses}"
        if uncovered := self.uncovered(needed):
            return f"{_lapse(uncovered[0])}, and the approvals that stand are of other values"
        return None

    def uncovered(self, needed: int) -> list[Seen]:
        """An approval of the payee cannot stand in for one of the amount that has lapsed."""

        def lacks(name: str) -> bool:
            now = [each for each in self.approvals if _covers(each, name)]
            before = [
                each.approval for each in self.lapsed if name in each.changed or _covers(each.approval, name)
            ]
            return _people(now) < min(needed, _people([*now, *before]))

        return [each for each in self.lapsed if any(map(lacks, each.changed))]


def _covers(approval: Approval, name: str) -> bool:
    return any(rest_of(name, whole) is not None for whole in approval.given.values)


def _people(approvals: Iterable[Approval]) -> int:
    """A scenario need not say who approves, and then each approval is someone else's."""
    return len({each.given.by or each.id for each in approvals})


def _lapse(seen: Seen) -> str:
    whose = f"{seen.approval.given.by}'s" if seen.approval.given.by else "an"
    return f"{whose} approval of {', '.join(seen.changed)} has lapsed"


def _pass(seen: Seen) -> str:
    return f"'{seen.approval.task.name}' was passed without a person, which is no approval"


def standing_at(step: Step, node: Node, call: str = "", among: Container[int] | None = None) -> Standing:
    """`call` is the tool call that an agent at this node is about to make."""
    book = step.state.approvals
    way = [step.state.nodes[0], *reversed(list(step.state.ancestors(node)))]
    ids = sorted((id for scope in way for id in book.homes.get(scope.id, ())), reverse=True)
    ids = [id for id in ids if among is None or id in among]
    if not ids:
        return Standing([], [])
    view = _View(step, way)
    found = (view.see(book.given[id]) for id in ids if book.given[id].given.call in ("", call))
    seen = [each for each in found if each]
    replaced = {each.approval.task.approves.replaces for each in seen if each.approval.task.approves}
    kept = [each for each in seen if each.approval.id not in replaced]
    current = [each for each in kept if not each.approval.passed]
    return Standing(
        _apart(each.approval for each in current if not each.changed),
        [each for each in current if each.changed],
        next((each for each in current if each.approval.task.approves), None),
        [each for each in kept if each.approval.passed],
    )


def _apart(approvals: Iterable[Approval]) -> list[Approval]:
    kept: list[Approval] = []
    for approval in approvals:
        others = (each for each in kept if each.given.by != approval.given.by)
        if not any(each.people & approval.people for each in others):
            kept.append(approval)
    return kept


class _View:
    """The way from the case down to a step."""

    def __init__(self, step: Step, way: list[Node]) -> None:
        self.step, self.way = step, way
        found = ((node.id, step.language(node).repeated(step, node)) for node in way[1:])
        self.loops: dict[int, Repeated] = {id: repeated for id, repeated in found if repeated}

    def see(self, approval: Approval) -> Seen | None:
        """None if it is about another item of a collection."""
        places: list[Place] = []
        for place in approval.places:
            if place.returned or (start := self._in_item(place) if place.items else place) is None:
                return None
            places += (start, *(self._copies(start, approval) if start.path else ()))
        places += self._overwritten(approval, places)
        other = (
            place for place in approval.places if place.items and not self._having(place, place.items[0])
        )
        changed = (
            *approval.lapsed,
            *(each.name for each in (*places, *other) if each.items or not holds(self.step, each)),
        )
        return Seen(approval, places, tuple(dict.fromkeys(changed)))

    def _loops_below(self, place: Place) -> list[tuple[int, Item]]:
        return [(id, repeated.item) for id, repeated in reversed(self.loops.items()) if id > place.node]

    def _having(self, place: Place, item: Item) -> int | None:
        """The instance that has this very item."""
        loops = self._loops_below(place)
        return next((id for id, own in loops if own.rank == item.rank and same(own.value, item.value)), None)

    def _instance(self, place: Place, item: Item) -> int | None:
        """Another item at the same position of the same collection is taken to be this one, changed."""
        loops = self._loops_below(place)
        there = (id for id, own in loops if (own.collection, own.index) == (item.collection, item.index))
        return self._having(place, item) or next(there, None)

    def _in_item(self, place: Place) -> Place | None:
        item, *outer = place.items
        if (id := self._instance(place, item)) is None or not all(
            self._having(place, each) for each in outer
        ):
            return None
        return replace(place, node=id, path=self.loops[id].variable + place.path, items=())

    def _overwritten(self, approval: Approval, known: list[Place]) -> list[Place]:
        """What the step reads that was computed from the approved values, and has since been set by hand."""
        step, variables = self.step, [each for each in known if each.path]
        watched = {(each.node, variable_of(each.path)) for each in variables}
        on_way = {node.id for node in self.way if watched and node.id >= min(watched)[0]}
        changes = [
            Place(change.name, change.node, change.name, change.before)
            for key, change in step.state.approvals.overwritten.items()
            if change.node in on_way and key not in watched
            if same(step.state.nodes[change.node].variables.get(change.name), change.after)
        ]
        if not changes:
            return []
        derived = made_from(step, [*approval.given.values, *(each.path for each in variables)])
        work = step.language(self.way[-1]).work_of(step, self.way[-1])
        if isinstance(work, JobWork) and read_by(work):
            derived &= origins(step, read_by(work))
        return [each for each in changes if each.name in derived and not holds(step, each)]

    def _copies(self, start: Place, approval: Approval) -> Iterator[Place]:
        """Apart from one that had changed, and that the approval therefore names itself."""
        named = {(each.node, each.path) for each in approval.places}
        step, known = self.step, [start]
        for node, below in zip(self.way[1:], [*self.way[2:], None], strict=True):
            if node.id < start.node:
                continue
            new: list[Place] = []
            if repeated := self.loops.get(node.id):
                outer = self._visible(known, step.state.nodes[node.parent])
                new += filter(None, (item_copy(place, repeated, node.id) for place in outer))
            if mappings := step.language(node).mappings_of(step, node):
                own = [*new, *(each for each in known if each.node == node.id and repeated)]
                target = below if below and below.isolated else node
                for place in (*own, *self._visible(known, step.state.nodes[node.parent])):
                    new += copies(place, mappings.inputs, mappings.all_in, target.id)
            new = [each for each in new if (each.node, each.path) not in named]
            known += new
            yield from new

    def _visible(self, places: list[Place], node: Node) -> list[Place]:
        return [each for each in places if holder_of(self.step.state, node, each.path).id == each.node]


def is_asking(step: Step, node: Node) -> bool:
    return any(isinstance(wait, TaskOpened) and wait.purpose == "reapproval" for wait in step.waits(node))


def demand(step: Step, node: Node, call: str = "") -> tuple[int, list[Approval]]:
    """How many people the step needs, and the approvals that stand. Raises if they are not enough."""
    needed, standing = needed_by(step, node), standing_at(step, node, call)
    if reason := standing.shortfall(needed):
        raise IncidentError(APPROVAL_MISSING, reason)
    if needed and is_asking(step, node):
        raise IncidentError(APPROVAL_MISSING, "an approver who has been asked again has yet to answer")
    return needed, standing.approvals


def approved(step: Step, job: JobCreated) -> JobCreated:
    needed, approvals = demand(step, step.state.nodes[job.node], _call_of(job))
    return replace(job, needs=needed, approvals=tuple(each.id for each in approvals))


def still_standing(step: Step, job: JobCreated) -> Standing:
    """Of the approvals that a job was made with. A later one is not of the values that the job holds."""
    return standing_at(step, step.state.nodes[job.node], _call_of(job), among=job.approvals)


def _call_of(job: JobCreated) -> str:
    return job.ref if job.then == "agent.tool_done" else ""
