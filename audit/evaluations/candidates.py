"""What changed files make of the agent steps that people review."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.db.models import F, QuerySet

from audit.backtest.drafts import Draft as Overlay
from audit.scorecards.figures import scores_of
from audit.scorecards.models import Score
from audit.scorecards.steps import Step, step_of
from kirto.engine import Models, Reference, Refused, read_document
from kirto.engine.agent.tools import allowed_names, connections
from kirto.engine.reviews.versions import agent_of, agent_version, plannable_files, reviewed_steps
from kirto.engine.step import family
from kirto.engine.work import HumanWork
from modeler.drafting import published_together
from modeler.models import Draft
from modeler.pinning import latest_definitions, pins_for, source, usable_pins

Files = list[tuple[str, bytes]]


class Candidate(NamedTuple):
    """A step as it would be with `files` published, and as it is `today`."""

    step: Step
    today: Models
    models: Models
    files: Files
    agent: str
    version: str

    @property
    def model(self) -> str:
        return str(self.models.model("agent", self.agent).model)


def published_steps() -> Iterator[Step]:
    for reference, definition in latest_definitions("process", "case").items():
        works = family(reference.kind).works(definition.model).values()
        for element in sorted({name for work in works if (name := getattr(work, "reviews", ""))}):
            if (step := step_of(reference.key, element)).agent:
                yield step


def reviewed_answers(step: Step) -> QuerySet[Score]:
    """The live answers that people have judged, newest first."""
    judged = scores_of(step.definition, step.element).filter(counted_at__isnull=False, proposed__isnull=False)
    return judged.order_by("-review__proposed_at")


def parts_of(step: Step) -> set[Reference]:
    """The definitions that make up the step's agent version."""
    definition, pins = pins_for(step.definition, retired=True)
    models = Models(pins, source)
    agent = models.model("agent", step.agent)
    used = (Reference("connection", each.name) for each in connections(models) if allowed_names(agent, each))
    parts = {definition, Reference("agent", step.agent), *used}
    if agent.case_mode and definition.kind == "case":
        parts |= plannable_files(models, models.model("case", definition.key))
    return parts


def changed_drafts(step: Step) -> list[Draft]:
    parts, changed = parts_of(step), Draft.objects.exclude(digest=F("published_digest")).defer("content")
    return [each for each in changed.order_by("id") if parts & {Reference(*one) for one in each.defines}]


def files_of(drafts: Sequence[Draft]) -> Files:
    return [each.file for each in reversed(published_together(*drafts))] if drafts else []


def defined_in(files: Files) -> set[Reference]:
    """Raises `Refused` for a file that could not be published."""
    defined: set[Reference] = set()
    for name, content in files:
        document = read_document(name, content)
        if document.errors:
            raise Refused(f"{name} has a problem to mend first: {document.errors[0].message}")
        defined |= {each.reference for each in document.definitions}
    return defined


def version_with(step: Step, drafts: Sequence[Draft], model: str = "") -> str | None:
    """None if the drafts could not be published."""
    try:
        defined_in(files := files_of(drafts))
        return candidate_of(step, files, model).version
    except Refused:
        return None


def with_autonomy_of(models: Models, step: Step) -> Step:
    """The step with the autonomy that these models give it. Their first pin is its definition."""
    kind, key = models.pins[0].kind, models.pins[0].key
    tasks = (
        work for work in family(kind).works(models.model(kind, key)).values() if isinstance(work, HumanWork)
    )
    granted = (task.autonomy for task in tasks if task.reviews == step.element and task.autonomy)
    return step._replace(autonomy=next(granted, None))


def candidate_of(step: Step, files: Files, model: str = "") -> Candidate:
    """With `model`, the agent asks that one in place of its own. Raises `Refused`."""
    definition, pins = pins_for(step.definition, retired=True)
    overlay = Overlay(files, usable_pins(), source)
    models = Models(overlay.over(pins), overlay.beside(source))
    where = f"the step '{step.element}' of '{step.definition}'"
    if step.element not in reviewed_steps(models, definition):
        raise Refused(f"with these files, no task reviews {where}")
    agent = agent_of(
        family(definition.kind).works(models.model(definition.kind, definition.key))[step.element]
    )
    pin = next((pin for pin in models.pins if pin.reference == Reference("agent", agent)), None)
    if pin is None:
        raise Refused(f"{where} needs the agent '{agent}', which is neither published nor among the files")
    if model:
        changed = json.dumps(json.loads(models.sources(pin.hash)) | {"model": model}).encode()
        return candidate_of(step, [*files, (pin.filename, changed)])
    hashes = {pin.hash for pin in models.pins}
    used = {hash: content for hash, content in overlay.library.contents.items() if hash in hashes}
    version = agent_version(models, definition, step.element)
    kept = [(name, content) for name, content in files if content in used.values()]
    return Candidate(step, Models(pins, source), models, kept, agent, version)
