"""A start's variables, held to the types that the model declares for them. An input may be left out."""

from contextlib import suppress

from kirto.engine.documents import Definition
from kirto.engine.errors import Refused
from kirto.engine.extensions.case_settings import declared_inputs
from kirto.engine.feel.types import ContextType, ListType, Simple, Type, type_name
from kirto.engine.values import Temporal, Value
from kirto.engine.values.temporal import read_temporal


class WrongInputs(Refused):
    """`fields` says what is wrong with each value, by its path."""

    def __init__(self, fields: dict[str, str]) -> None:
        super().__init__(" ".join(f"{path}: {fault}" for path, fault in fields.items()).removesuffix("."))
        self.fields = fields


def as_declared(definition: Definition, variables: dict[str, Value]) -> dict[str, Value]:
    """JSON and forms write dates, times and durations as text, so such text is read. Raises `WrongInputs`."""
    if not definition.settings.inputs:
        return variables
    faults: dict[str, str] = {}
    taken = _fields(variables, declared_inputs(definition.settings.inputs), "", faults)
    if faults:
        raise WrongInputs(dict(list(faults.items())[:20]))
    return taken


def _fields(
    given: dict[str, Value], types: dict[str, Type], prefix: str, faults: dict[str, str]
) -> dict[str, Value]:
    return given | {
        name: _value(given[name], type, prefix + name, faults)
        for name, type in types.items()
        if name in given
    }


def _value(value: Value, type: Type, path: str, faults: dict[str, str]) -> Value:
    if isinstance(type, ContextType) and isinstance(value, dict):
        return _fields(value, type.fields, f"{path}.", faults)
    if isinstance(type, ListType) and isinstance(value, list):
        return [_value(each, type.item, f"{path}.{index}", faults) for index, each in enumerate(value)]
    if isinstance(type, Simple) and issubclass(type.python, Temporal) and isinstance(value, str):
        with suppress(ValueError):
            value = read_temporal(value) if value else None
    if not type.accepts(value):
        faults[path] = f"The model declares this input as {type.name}; found {type_name(value)}."
    return value
