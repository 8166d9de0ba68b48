"""`{$file: PATH}` in what a command reads, which stands for the value that uploading that file would give."""

from collections.abc import Callable
from pathlib import Path
from typing import IO

from msgspec.structs import replace

from kirto.engine.scenarios import Scenario, ScenarioError
from kirto.engine.values import Value
from kirto.engine.values.files import File
from kirto.files.errors import FileError
from kirto.files.incoming import describe

KEY = "$file"


def resolved(value: Value, folder: Path, read: Callable[[str, IO[bytes]], File] = describe) -> Value:
    """Paths are relative to `folder`. Raises ValueError."""
    if isinstance(value, list):
        return [resolved(item, folder, read) for item in value]
    if not isinstance(value, dict):
        return value
    if value.keys() != {KEY}:
        return {name: resolved(item, folder, read) for name, item in value.items()}
    path = folder / str(value[KEY])
    try:
        with path.open("rb") as content:
            return read(path.name, content).value
    except (OSError, FileError) as error:
        why = getattr(error, "strerror", None) or error
        raise ValueError(f"the file {value[KEY]} cannot be read: {why}") from error


def with_files(scenario: Scenario, folder: Path) -> Scenario:
    try:
        variables, steps = resolved([scenario.variables, scenario.steps], folder)
    except ValueError as error:
        raise ScenarioError(str(error)) from error
    return replace(scenario, variables=variables, steps=steps)
