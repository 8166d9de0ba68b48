"""Scenarios that are deployed with their models, under the names that `kirto pull` gives them.

They judge the deployment in place of those that they replace, and are saved only if it is published.
"""

from collections.abc import Iterator, Sequence

import msgspec
from django.db import transaction
from msgspec import Struct

from kirto.accounts import notices
from kirto.engine import Reference
from kirto.engine.models import content_hash
from kirto.engine.scenarios import ScenarioError, parse
from kirto.engine.scenarios.files import model_file_of
from modeler import playing
from modeler.checking import FileProblem
from modeler.files import ModelFile
from modeler.models import SavedScenario, Version
from modeler.ownership import same_name
from modeler.pinning import STARTABLE
from modeler.publishing import NotPublished
from modeler.saved_scenarios import Outcome, outcome_of, run_scenarios

Files = list[tuple[str, bytes]]


class Brought(Struct):
    """A proposal keeps these until it is closed. `id` is negative, and 0 for one that is saved already."""

    filename: str
    text: str
    name: str
    start: Reference
    # Of its model's file.
    hash: str
    id: int = 0
    # The id and the text of the saved scenario whose place it takes.
    replaces: int | None = None
    before: str = ""
    failure: str | None = None


def split(files: Files) -> tuple[Files, list[Brought], list[FileProblem]]:
    """The models, their scenarios, and a warning for each scenario that came without its model."""
    models, brought, warnings = [each for each in files if not model_file_of(each[0])], [], []
    for filename, content in (each for each in files if model_file_of(each[0])):
        try:
            text = content.decode("utf-8-sig")
            first = parse(text)[0]
        except (ScenarioError, UnicodeError) as error:
            raise NotPublished([FileProblem(filename, "error", None, None, str(error))]) from None
        starts = sorted(_starts(models, filename), key=lambda each: each[0].key != first.start)
        if starts:
            brought.append(Brought(filename, text, first.name or filename, *starts[0]))
        else:
            why = "it is not saved, since its process or case model is not among these files"
            warnings.append(FileProblem(filename, "warning" if models else "error", None, None, why))
    if warnings and not models:
        raise NotPublished(warnings)
    return models, _placed(brought), warnings


def _starts(models: Files, filename: str) -> Iterator[tuple[Reference, str]]:
    for name, content in models:
        if same_name(name, model_file_of(filename) or ""):
            defined = (each.reference for each in ModelFile.read(name, content).document.definitions)
            yield from ((each, content_hash(content)) for each in defined if each.kind in STARTABLE)


def _draft_of(scenario: Brought) -> int | None:
    versions = Version.objects.filter(kind=scenario.start.kind, key=scenario.start.key).order_by("id")
    version = versions.filter(source=scenario.hash).last() or versions.filter(latest=True).first()
    return version.draft_id if version else None


def _placed(brought: Sequence[Brought]) -> list[Brought]:
    """Each takes the place of its model's scenario that has the same name in its text."""
    placed: list[Brought] = []
    for number, each in enumerate(brought, 1):
        saved = dict(SavedScenario.objects.filter(draft=_draft_of(each) or 0).values_list("id", "text"))
        staying = {other.text for other in brought if other.hash == each.hash}
        taken, name = {other.replaces for other in placed}, parse(each.text)[0].name
        free = (id for id, text in saved.items() if text not in staying and id not in taken)
        is_new = each.text not in (*saved.values(), *(o.text for o in placed if o.hash == each.hash))
        old = next((id for id in free if is_new and parse(saved[id])[0].name == name), None)
        facts = {"id": -number * is_new, "replaces": old, "before": saved.get(old or 0, "")}
        placed.append(msgspec.structs.replace(each, **facts))
    return placed


def run_with(files: Sequence[ModelFile], brought: Sequence[Brought]) -> list[Outcome]:
    """As `run_scenarios`, as if these were saved. Each gets its `failure`."""
    replaced, contents = {each.replaces for each in brought}, [(file.name, file.content) for file in files]
    outcomes = [each for each in run_scenarios(files) if each.saved.id not in replaced]
    for each in (each for each in brought if each.id):
        unsaved = SavedScenario(id=each.id, name=each.name, text=each.text)
        outcomes.append(outcome_of(unsaved, each.start, playing.library_with(contents, [each.start])))
        each.failure = outcomes[-1].failure
    return outcomes


@transaction.atomic
def save(brought: Sequence[Brought]) -> list[tuple[Brought, int]]:
    """Once their models are published. Gives those that were new, each with its model's id."""
    new = [(each, draft) for each in _placed(brought) if each.id and (draft := _draft_of(each))]
    for each, draft in new:
        SavedScenario.objects.filter(id=each.replaces or 0).delete()
        SavedScenario.objects.create(draft_id=draft, name=each.name, text=each.text)
        notices.announce("scenarios")
    return new


def read_brought(content: bytes | memoryview) -> list[Brought]:
    return msgspec.json.decode(bytes(content) or b"[]", type=list[Brought])
