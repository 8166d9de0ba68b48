"""A model's scenarios: writing one from a run in Play, and running them on changed files."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from kirto.engine import Library, Reference, yaml
from kirto.engine.models import definition_of, pin_closure
from kirto.engine.scenarios import Result, Scenario, coverable, parse, run, trace
from kirto.engine.scenarios.names import label_of, places
from kirto.engine.values import Value, plain
from modeler import playing
from modeler.answering import AnsweredPlay
from modeler.drafting import reachable
from modeler.failures import RealisticPlay
from modeler.files import ModelFile
from modeler.models import Draft, SavedScenario, Version
from modeler.pinning import STARTABLE


class Outcome(Struct, frozen=True):
    saved: SavedScenario
    failure: str | None
    # The ids of the elements and flows of its model that it reached.
    covered: set[str]
    start: Reference | None = None


def write(
    name: str,
    library: Library,
    start: str,
    variables: dict[str, Value],
    steps: list[dict[str, Value]],
    by: str = "",
    scripted: int | None = None,
) -> str:
    """The run as a scenario file that expects all that it did. Raises `StepFailed`."""
    play = AnsweredPlay(library, start, variables, scripted, name, by)
    for step in steps:
        play.do(step)
    expected = {
        "status": play.status,
        "waiting": [wait.element for wait in play.waiting()],
        "ends": [place[2] for place in trace.ends(play)],
        "path": [place[2] for place in trace.path(play)],
        "sent": [{"from": place[2], **content} for place, content in trace.sent(play)],
        "variables": {name: value for name, value in play.variables.items() if plain(value) == value},
    }
    incidents = [(each["element"], each["code"]) for each in playing.incidents(play)]
    # A scenario can expect only one incident at each element.
    if len(dict(incidents)) == len(incidents):
        expected["incidents"] = dict(incidents)
    models, reached = play.runs[0].case.models, {place for run in play.runs for place in run.reached}
    labels = ((place[2], label_of(models, place)) for place in places(models) if place in reached)
    scenario = {
        "name": name,
        "models": sorted({pin.filename for pin in library.latest.values()}),
        "start": start,
        **({"by": by} if by else {}),
        "variables": play.given,
        "steps": [*play.taken, {"expect": expected}],
        "names": {id: label for id, label in labels if label != id},
    }
    return yaml.write(plain(scenario))


def run_scenarios(files: Sequence[ModelFile], only: Draft | None = None) -> list[Outcome]:
    """Runs the saved scenarios of these files' models and of the published ones that reach them, as if the
    files were published. `only` keeps to those of one model."""
    contents = [(file.name, file.content) for file in files]
    defined = {each.reference for file in files for each in file.document.definitions}
    saved = SavedScenario.objects.select_related("draft").defer("draft__content").order_by("draft", "id")
    outcomes, libraries = [], dict[int, Library | None]()
    starts = dict(_starts(files))
    for each in saved.filter(draft=only) if only else saved.filter(draft__in=starts):
        start = starts.get(each.draft_id)
        if start and each.draft_id not in libraries:
            made = playing.library_with(contents, [start])
            reached = {pin.reference for pin in pin_closure(start, made.latest.get, made.source, False)}
            libraries[each.draft_id] = made if reached & defined else None
        if start and (library := libraries[each.draft_id]):
            outcomes.append(outcome_of(each, start, library))
        elif only:
            outcomes.append(Outcome(each, "the model cannot be read", set()))
    return outcomes


def _starts(files: Sequence[ModelFile]) -> Iterator[tuple[int, Reference]]:
    """What each model's scenarios start, by its draft. A later one counts."""
    for version in Version.objects.filter(latest=True, kind__in=STARTABLE).order_by("deployment", "-id"):
        yield version.draft_id, version.pin.reference
    for file in files:
        for definition in reversed(file.document.definitions):
            if file.draft and definition.reference.kind in STARTABLE:
                yield file.draft.id, definition.reference


def outcome_of(saved: SavedScenario, start: Reference, library: Library) -> Outcome:
    results = [_run(scenario, start, library) for scenario in parse(saved.text)]
    covered = {id for each in results if each.play for id in each.play.covered().get(start.key, ())}
    return Outcome(saved, next((each.failure for each in results if each.failure), None), covered, start)


def _run(scenario: Scenario, start: Reference, library: Library) -> Result:
    """A scenario stays with its model when that gets another id."""
    ours = library.latest[start].hash
    if not any(pin.key == scenario.start and pin.hash == ours for pin in library.latest.values()):
        scenario = replace(scenario, start=start.key)
    return run(scenario, library, checked=False, player=RealisticPlay)


def coverage(draft: Draft) -> dict[str, Any]:
    """Each of the model's scenarios on the drafts as they are now, and the elements that none reaches."""
    start, drafts = playing.start_of(draft), reachable(draft, unpublished_only=False)
    outcomes = run_scenarios([ModelFile.read(*each.file, each) for each in drafts], only=draft)
    library = Library([draft.file])
    pin = library.latest.get(start)
    elements = coverable(definition_of(pin, library.source)) if pin else []
    return {
        "scenarios": [_described(outcome) for outcome in outcomes],
        "elements": len(elements),
        "uncovered": [id for id in elements if not any(id in each.covered for each in outcomes)],
    }


def _described(outcome: Outcome) -> dict[str, Any]:
    saved, first = outcome.saved, parse(outcome.saved.text)[0]
    steps = [step for step in first.steps if "expect" not in step]
    run = {"variables": plain(first.variables), "steps": plain(steps), "by": first.by or ""}
    return {"id": saved.id, "name": saved.name, "text": saved.text, "failure": outcome.failure} | run
