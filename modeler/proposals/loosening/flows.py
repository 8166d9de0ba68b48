"""Processes and cases: the people who are asked, the ways around them, and the calls that are made."""

from collections.abc import Iterable, Iterator

from kirto.engine import Definition
from kirto.engine.documents import CaseSettings
from kirto.engine.expressions import Expression
from kirto.engine.graphs import Graph, Part, graph_of_definition
from kirto.engine.work import HumanWork, JobWork
from modeler.approvals.removals import losses
from modeler.proposals.evidence import Loosening
from modeler.proposals.extensions import Change
from modeler.proposals.loosening.settings import added
from modeler.proposals.loosening.unjudged import told

LONGEST = 160


def loosenings(change: Change) -> Iterator[Loosening]:
    if change.after is None:
        return
    new = graph_of_definition(change.after)
    if change.before is None:
        yield from _calls({}, new)
        return
    old = graph_of_definition(change.before)
    lost = list(losses(change.before, change.after))
    yield from (Loosening("approval", f"{what}.", element=element) for element, what in lost)
    kept = []
    for task in (part for part in old.parts.values() if isinstance(part.work, HumanWork)):
        if (now := new.parts.get(task.id)) and isinstance(now.work, HumanWork):
            kept.append(now)
            yield from _people(task, now)
        elif not any(what.startswith(f"'{task.name}' is gone") for _, what in lost):
            yield Loosening("approval", f"No person does '{task.name}' any more.", element=task.id)
    if change.reference.kind == "process":
        yield from (each for task in kept for each in _ways_around(task, old, new))
    else:
        yield from (each for task in kept for each in _criteria(task, change.before, change.after))
    yield from _calls(old.parts, new)
    yield from _conditions(old, new, kept)
    yield from _settings(change.before.settings, change.after.settings)
    for start in change.after.starts:
        if all(start.element != was.element or start.trigger != was.trigger for was in change.before.starts):
            how = "a person" if start.trigger == "none" else f"a {start.trigger}"
            yield Loosening("access", f"There is a new way for {how} to start it.", False, start.element)


def _texts(expressions: Iterable[Expression | None]) -> list[str]:
    return [" ".join(each.text.split()) for each in expressions if each]


def _listed(texts: Iterable[str]) -> str:
    text = "; ".join(texts) or "none"
    return text if len(text) <= LONGEST else f"{text[:LONGEST]}…"


def _people(old: Part, new: Part) -> Iterator[Loosening]:
    was, now = old.work, new.work
    assert isinstance(was, HumanWork) and isinstance(now, HumanWork)

    def names(work: HumanWork) -> list[str]:
        return _names([work.assignee, work.candidate_users], work.candidate_groups)

    def found(what: str, certain: bool = True) -> Loosening:
        return Loosening("approval", f"'{new.name}' {what}.", certain, new.id)

    if names(was) and (more := added(names(was), names(now) or ["anyone"])):
        yield found(f"can now be done by {', '.join(more)}")
    if names(was) and (more := added([*names(was), *_escalated_to(was)], _escalated_to(now))):
        yield found(f"can now be done by {', '.join(more)} once it is escalated")
    if freed := added(now.not_by, was.not_by):
        yield found(f"no longer bars {', '.join(freed)}")
    if new.skip and _texts([new.skip]) != _texts([old.skip]):
        yield found(f"is skipped when {new.skip.text}")
    if now.overrules and not was.overrules:
        yield found("may now overrule an earlier no")
    if was.one_by_one and not now.one_by_one:
        yield found("can now be completed together with others")
    if was.form and was.form != now.form:
        yield found(f"no longer uses the form {was.form}", certain=False)


def _names(users: list[Expression | None], groups: Expression | None) -> list[str]:
    return [
        f"{prefix}{name.strip()}"
        for each, prefix in (*((user, "") for user in users), (groups, "the group "))
        if each
        for name in (each.literal.split(",") if each.literal else [each.text])
    ]


def _escalated_to(work: HumanWork) -> list[str]:
    return _names([to.users], to.groups) if (to := work.escalation) else []


def _exits(task: Part, graph: Graph) -> dict[str, list[str]]:
    """The last places from which the task can still be reached, each with where it leads instead."""
    leading = {task.id}
    sources: dict[str, list[str]] = {}
    for part in graph.parts.values():
        for id in part.then:
            sources.setdefault(id, []).append(part.id)
    for id in (queue := [task.id]):
        queue += (fresh := [each for each in sources.get(id, ()) if each not in leading])
        leading.update(fresh)
    after = {
        id for id, part in graph.following([task.id]).items() if isinstance(part.work, JobWork) or part.calls
    }

    def skips(start: str) -> bool:
        reached = graph.following([start], lambda part: part.id != task.id)
        return start != task.id and task.id not in reached and bool(after & {start, *reached})

    return {id: [each for each in graph.parts[id].then if skips(each)] for id in sorted(leading)}


def _ways_around(task: Part, old: Graph, new: Graph) -> Iterator[Loosening]:
    def reached(graph: Graph, avoiding: str | None) -> dict[str, Part]:
        return graph.following([graph.root.id], lambda part: part.id != avoiding)

    if task.id in reached(old, None) and task.id not in reached(new, None):
        yield Loosening("approval", f"Nothing leads to '{task.name}' any more.", element=task.id)
        return
    was, now = reached(old, task.id), reached(new, task.id)
    freed = [
        part.name
        for id, part in old.following([task.id]).items()
        if id not in was and id in now and id != task.id and (isinstance(part.work, JobWork) or part.calls)
    ]
    if freed:
        yield Loosening(
            "approval", f"'{freed[0]}' can now be reached without '{task.name}'.", element=task.id
        )
        return
    before, after = _exits(task, old), _exits(task, new)
    if sum(map(len, after.values())) > sum(map(len, before.values())):
        id = next(id for id, ways in after.items() if len(ways) > len(before.get(id, ())))
        where = "out of" if id == task.id else f"from '{new.parts[id].name}' around"
        yield Loosening("approval", f"A new way leads {where} '{task.name}'.", element=id)


def _criteria(task: Part, before: Definition, after: Definition) -> Iterator[Loosening]:
    def waits(item: object) -> list[bool]:
        return [any(part.source == task.id for part in each.on_parts) for each in getattr(item, "entry", ())]

    was, now = before.model.items.get(task.id), after.model.items.get(task.id)
    if was and now and was.required and not now.required:
        yield Loosening("approval", f"'{task.name}' is no longer required.", element=task.id)
    if was and now and len(now.exit) > len(was.exit):
        yield Loosening("approval", f"'{task.name}' has a new way to end without an answer.", element=task.id)
    for id, item in after.model.items.items():
        old, new = waits(before.model.items.get(id)), waits(item)
        if any(old) and (not any(new) or new.count(False) > old.count(False)):
            yield Loosening(
                "approval", f"'{item.name or id}' can now begin without '{task.name}'.", element=id
            )


def _conditions(old: Graph, new: Graph, tasks: list[Part]) -> Iterator[Loosening]:
    for id, part in new.parts.items():
        was, now = _texts(old.parts[id].tests) if id in old.parts else None, _texts(part.tests)
        if was is None or sorted(was) == sorted(now):
            continue
        later = next((each for each in new.following([id]).values() if any(each is t for t in tasks)), None)
        what = f"at '{part.name}'" + (
            f", before '{later.name}'," if later and later.name != part.name else ""
        )
        change = f"from {_listed(added(now, was))} to {_listed(added(was, now))}"
        yield Loosening("approval" if later else "rule", f"The condition {what} changes {change}.", False, id)


def _calls(old: dict[str, Part], new: Graph) -> Iterator[Loosening]:
    for id, part in new.parts.items():
        was, work = old.get(id), part.work
        if part.calls and (was is None or was.calls != part.calls):
            yield Loosening("tool", f"'{part.name}' now calls {part.calls}.", False, id)
        if isinstance(work, JobWork):
            yield from _job(part, was.work if was and isinstance(was.work, JobWork) else None, work)
        elif was and not isinstance(work, HumanWork) and told(was.work) != told(work):
            yield Loosening("rule", f"What '{part.name}' works out changes.", False, id)
        if was and told(was.mappings) != told(part.mappings):
            yield Loosening("rule", f"The variables that '{part.name}' sets change.", False, id)


def _job(part: Part, old: JobWork | None, new: JobWork) -> Iterator[Loosening]:
    def inputs(work: JobWork) -> dict[str, str]:
        return {each.name: each.expression.text for each in work.inputs}

    def target(work: JobWork) -> str:
        return inputs(work).get("connection") or inputs(work).get("agentRef") or work.type

    if old is None or (old.type, target(old)) != (new.type, target(new)):
        needs = "" if new.approvals else ", and needs no approval"
        yield Loosening(
            "tool", f"'{part.name}' now calls {target(new)}{needs}.", target(new) != new.type, part.id
        )
        return
    was, now = inputs(old), inputs(new)
    for name in (name for name in was | now if was.get(name) != now.get(name)):
        change = f"from {_listed([was.get(name, '')])} to {_listed([now.get(name, '')])}"
        yield Loosening("rule", f"The {name} of '{part.name}' changes {change}.", False, part.id)
    if old.outputs != new.outputs:
        yield Loosening("rule", f"The variables that '{part.name}' sets change.", False, part.id)


def _settings(old: CaseSettings, new: CaseSettings) -> Iterator[Loosening]:
    if old.startable_by and (more := added(old.startable_by, new.startable_by or ["any participant"])):
        yield Loosening("access", f"It can now be started by {', '.join(more)}.")
    if old.tasks_only and not new.tasks_only:
        yield Loosening("access", "Participants can now read the whole case.")
    if old.unique and old.unique != new.unique and new.unique != "always":
        yield Loosening("rule", "A business key can now be used for a second case.")
