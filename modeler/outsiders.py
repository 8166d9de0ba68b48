"""What is wrong with a public start form or a task link, which takes the forms around a model to tell."""

from collections.abc import Callable, Iterator

from kirto.engine import Definition, Problem, Reference
from kirto.engine.forms import field_paths
from kirto.engine.graphs import Part, graph_of_definition
from kirto.engine.guards.paths import target_of
from kirto.engine.step import family
from kirto.engine.verdicts import APPROVED
from kirto.engine.work import HumanWork, JobWork

Find = Callable[[Reference], Definition | None]


def faults(definition: Definition, find: Find) -> Iterator[Problem]:
    if definition.reference.kind not in ("process", "case"):
        return
    graph = graph_of_definition(definition)
    if definition.settings.public:
        forms = [start.form for start in definition.starts if start.trigger == "none" and start.form]
        if not forms:
            yield _error(graph.root, "a public start needs a start form, which is all that the outsider sees")
        elif _approves(forms[0], find):
            yield _error(graph.root, f"a public form can never give an approval; take '{APPROVED}' out of it")
    mailed = set()
    for part in graph.parts.values():
        if isinstance(part.work, JobWork) and part.work.link_to:
            tasks = family(definition.reference.kind).tasks_named(definition.model, part.work.link_to)
            mailed.update(tasks)
            yield from _of_mail(definition, part, part.work.link_to, [graph.parts[id] for id in tasks])
    for part in graph.parts.values():
        if isinstance(part.work, HumanWork) and part.work.link:
            outputs = part.mappings.outputs if part.mappings else ()
            if _approves(part.work.form, find) or any(target_of(each)[0] == APPROVED for each in outputs):
                yield _error(part, f"a link can never give an approval, and this task sets '{APPROVED}'")
            elif part.id not in mailed:
                message = "no mail carries this task's link, so someone must make one by hand each time"
                yield Problem("warning", part.id, None, message)


def _approves(key: str | None, find: Find) -> bool:
    form = find(Reference("form", key)) if key else None
    return form is not None and any(path[0] == APPROVED for path in field_paths(form.model))


def _of_mail(definition: Definition, mail: Part, named: str, tasks: list[Part]) -> Iterator[Problem]:
    if len(tasks) != 1 or not isinstance(tasks[0].work, HumanWork):
        yield _error(mail, f"expected link to be the id of one person's task; found '{named[:80]}'")
        return
    task, work = tasks[0], tasks[0].work
    if not work.link:
        yield _error(mail, f"'{task.name}' takes no link; say there how long its link lasts")
    elif definition.reference.kind == "process" and definition.model.elements[task.id].loop:
        advice = "put both in a sub-process, and repeat that"
        yield _error(mail, f"'{task.name}' is repeated, so the link could open the wrong one; {advice}")
    elif task.parent not in graph_of_definition(definition).around(mail.id):
        yield _error(
            mail, f"a mail with the link of '{task.name}' must be in that task's sub-process or stage"
        )


def _error(part: Part, message: str) -> Problem:
    return Problem("error", part.id, None, message)
