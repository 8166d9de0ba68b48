"""Reading scenario files."""

import re
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import msgspec
import yaml
from msgspec import Struct

from kirto.engine.documents import Problem
from kirto.engine.models import Library
from kirto.engine.scenarios.errors import ScenarioError
from kirto.engine.timers import moment
from kirto.engine.values import Value, normalize

SUFFIX = ".scenario.yaml"
DEFAULT_START = datetime(2030, 1, 1, tzinfo=UTC)
MAX_VALUES = 500_000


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


class _Loader(yaml.SafeLoader):
    """Plain scalars as YAML 1.2 reads them: `no`, `007` and `12:30` are text, and numbers are exact."""

    yaml_implicit_resolvers = {
        first: [(tag, form) for tag, form in forms if not tag.endswith((":bool", ":int", ":float", ":value"))]
        for first, forms in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise ScenarioError(f"line {key.start_mark.line + 1}: '{key.value}' is given twice")
            seen.add(key.value if isinstance(key, yaml.ScalarNode) else None)
        return super().construct_mapping(node, deep)


_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?$", re.ASCII)
_Loader.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile("(?i:true|false)$"), "tTfF")
_Loader.add_implicit_resolver("!number", _NUMBER, "-+.0123456789")
_Loader.add_constructor("!number", lambda loader, node: Decimal(node.value))


class _Dumper(yaml.SafeDumper):
    yaml_implicit_resolvers = _Loader.yaml_implicit_resolvers

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(Decimal, lambda dumper, number: dumper.represent_scalar("!number", str(number)))


def dump(scenario: dict[str, Any]) -> str:
    """The text of a scenario whose values are in their plain form."""
    return yaml.dump(scenario, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None)


def parse(text: str | bytes) -> list[Scenario]:
    """One scenario for each YAML document. Raises `ScenarioError`."""
    try:
        documents = [document for document in yaml.load_all(text, _Loader) if document is not None]
    except (yaml.YAMLError, ValueError, ArithmeticError, RecursionError) as error:
        raise ScenarioError(f"the file is not valid YAML: {' '.join(str(error).split())}") from error
    if not documents:
        raise ScenarioError("the file holds no scenario")
    return [_scenario(document, number) for number, document in enumerate(documents, 1)]


def _scenario(document: Any, number: int) -> Scenario:
    try:
        _check_size(document)
        fields = normalize(document)
        if not isinstance(fields, dict):
            raise ValueError("expected keys such as 'name', 'models', 'start' and 'steps'")
        fields = {key: value for key, value in fields.items() if value is not None}
        fields |= {key: str(fields[key]) for key in ("name", "start") if key in fields}
        if "at" in fields:
            fields["at"] = moment(fields["at"], DEFAULT_START)
        if isinstance(fields.get("models"), str):
            fields["models"] = [fields["models"]]
        return msgspec.convert(fields, Scenario)
    except (ValueError, msgspec.ValidationError) as error:
        raise ScenarioError(f"scenario {number} cannot be read: {error}") from error


def _check_size(document: Any) -> None:
    """Aliases can make a few lines stand for an enormous value."""
    queue = [document]
    for item in queue:
        if isinstance(item, dict | list):
            queue += item.values() if isinstance(item, dict) else item
        if len(queue) > MAX_VALUES:
            raise ValueError(f"it holds more than the limit of {MAX_VALUES:,} values")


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
