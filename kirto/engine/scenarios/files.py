"""Reading scenario files."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from kirto.engine import yaml
from kirto.engine.documents import Problem, Unreadable, suffix_of
from kirto.engine.models import Library
from kirto.engine.scenarios.errors import ScenarioError
from kirto.engine.timers import moment
from kirto.engine.unknown_names import unknown_fields
from kirto.engine.values import Value, normalize

SUFFIX = ".scenario.yaml"
DEFAULT_START = datetime(2030, 1, 1, tzinfo=UTC)


class Scenario(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    name: str = ""
    source: Any = None
    models: list[str] = []
    start: str
    start_event: str | None = None
    by: str | None = None
    variables: dict[str, Value] = {}
    at: datetime = DEFAULT_START
    steps: list[dict[str, Any]] = []
    # What elements are called, by id, so that a failure can name one that has since been deleted.
    names: dict[str, str] = {}


def parse(text: str | bytes) -> list[Scenario]:
    """One scenario for each YAML document. Raises `ScenarioError`."""
    try:
        documents = [document.data for document in yaml.read_all(text, dates=True)]
    except Unreadable as error:
        raise ScenarioError(f"line {error.line}: {error}" if error.line else str(error)) from error
    if not documents:
        raise ScenarioError("the file holds no scenario")
    return [_scenario(document, number) for number, document in enumerate(documents, 1)]


def _scenario(document: Any, number: int) -> Scenario:
    try:
        fields = normalize(document)
        if not isinstance(fields, dict):
            raise ValueError("expected keys such as 'name', 'models', 'start' and 'steps'")
        for unknown in unknown_fields(fields, Scenario):
            raise ValueError(str(unknown))
        fields = {key: value for key, value in fields.items() if value is not None}
        fields |= {key: str(fields[key]) for key in ("name", "start") if key in fields}
        if "at" in fields:
            fields["at"] = moment(fields["at"], DEFAULT_START)
        if isinstance(fields.get("models"), str):
            fields["models"] = [fields["models"]]
        return msgspec.convert(fields, Scenario)
    except (ValueError, msgspec.ValidationError) as error:
        raise ScenarioError(f"scenario {number} cannot be read: {error}") from error


def model_file_of(filename: str) -> str | None:
    """`refund.bpmn`, for a scenario that is named for its model as `refund.bpmn.small.scenario.yaml` is."""
    parts = filename.removesuffix(SUFFIX).split(".") if filename.endswith(SUFFIX) else []
    beginnings = (".".join(parts[:length]) for length in range(len(parts) - 1, 1, -1))
    return next((each for each in beginnings if suffix_of(each)), None)


def library_for(scenario: Scenario, folder: Path) -> tuple[Library, list[tuple[str, Problem]]]:
    """The scenario's models, and the errors in them, which matter only if a token gets that far."""
    library = Library()
    errors: list[tuple[str, Problem]] = []
    for name in scenario.models:
        try:
            document = library.add(Path(name).name, (folder / name).read_bytes())
        except OSError as error:
            raise ScenarioError(f"the model {name} cannot be read: {error.strerror}") from error
        if not document.read:
            raise ScenarioError(f"the model {name} cannot be read: {document.problems[0].message}")
        errors += ((name, problem) for problem in document.errors)
    return library, errors
