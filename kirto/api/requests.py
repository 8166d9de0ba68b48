"""Bodies and query strings as typed objects.

A request is declared once, as a class with annotations:

    class NewToken(TypedRequest):
        name: str = field(max_length=100)
        days: int | None = field(default=None, min_value=1)

Each annotation chooses a DRF field, and `field` gives that field's options. `NewToken.serializer` is made
from them, and describes the request in the OpenAPI schema. `validated(NewToken, request.data)` checks what
was sent and returns a `NewToken`. A rule about several fields goes in `__post_init__`.

A body may hold no other field. `queried` reads a query string, whose names `known_parameters` checks.

A field with a default may be left out. `X | None` with the default None is None when it is left out; a null
that is sent is refused unless the field says `allow_null=True`.
"""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    ClassVar,
    Literal,
    TypeVar,
    Union,
    dataclass_transform,
    get_args,
    get_origin,
)
from uuid import UUID

from django.http import QueryDict
from rest_framework import serializers

from kirto.api.fields import Shape
from kirto.engine.unknown_names import advice, nearest

_FIELDS: dict[object, type[serializers.Field[Any, Any, Any, Any]]] = {
    str: serializers.CharField,
    int: serializers.IntegerField,
    bool: serializers.BooleanField,
    datetime: serializers.DateTimeField,
    UUID: serializers.UUIDField,
}

_REQUIRED: Any = dataclasses.MISSING

T = TypeVar("T")


def field(
    *,
    default: T = _REQUIRED,
    default_factory: Callable[[], T] | None = None,
    each: dict[str, Any] | None = None,
    **options: Any,
) -> T:
    """`options` are those of the DRF field, and `each` those of the items of a list."""
    metadata = options | ({"each": each} if each else {})
    if default_factory:
        return dataclasses.field(default_factory=default_factory, metadata=metadata)
    return dataclasses.field(default=default, metadata=metadata)


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(field,))
class _Declared:
    """Makes each subclass a frozen dataclass with a serializer."""

    serializer: ClassVar[type[Shape]]

    def __init_subclass__(cls) -> None:
        declared = dataclasses.fields(dataclasses.dataclass(frozen=True, kw_only=True)(cls))  # type: ignore[arg-type]
        fields = {each.name: _field_of(each) for each in declared}
        cls.serializer = type(
            cls.__name__, (_Reader,), {**fields, "gives": cls, "__module__": cls.__module__}
        )


def refuse_unknown(sent: Iterable[str], known: list[str]) -> None:
    """A limit or a value that is sent under a name which nothing reads must not seem to be taken."""

    def message(name: str) -> str:
        hint = advice(name, known)
        if "variables" in known and not nearest(name, known):
            return 'There is no such field. Put a variable inside "variables".'
        return f"There is no such field; {hint}" + ("" if hint.endswith("?") else ".")

    if unknown := [name for name in sent if name not in known][:20]:
        raise serializers.ValidationError({name: [message(name)] for name in unknown})


class DottedField(serializers.Field[Any, Any, Any, Any]):
    """An object in a body. A query string has `NAME.KEY=VALUE` for each of its keys, which gives a list."""

    def get_value(self, dictionary: Any) -> Any:
        if not isinstance(dictionary, QueryDict) or self.field_name in dictionary:
            return super().get_value(dictionary)
        prefix = f"{self.field_name}."
        found = {name[len(prefix) :]: each for name, each in dictionary.lists() if name.startswith(prefix)}
        return found or serializers.empty


class _Reader(Shape):
    gives: Callable[..., object]

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        if isinstance(data, Mapping) and not self.context.get("query"):
            refuse_unknown(data, list(self.fields))
        return dict(super().to_internal_value(data))

    def validate(self, attrs: dict[str, Any]) -> object:
        return self.gives(**attrs)


def _field_of(declared: dataclasses.Field[Any]) -> serializers.Field[Any, Any, Any, Any]:
    options = dict(declared.metadata)
    if options.get("allow_null") and not {NoneType, Any} & set(get_args(declared.type)):
        raise TypeError(f"'{declared.name}' allows null, so its type must allow None.")
    if declared.default is None:
        options["required"] = False
    elif declared.default is not dataclasses.MISSING:
        options["default"] = declared.default
    elif declared.default_factory is not dataclasses.MISSING:
        options["default"] = declared.default_factory
    return _field_for(declared.type, **options)


def _field_for(
    annotation: Any, each: dict[str, Any] | None = None, **options: Any
) -> serializers.Field[Any, Any, Any, Any]:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        (present,) = set(arguments) - {NoneType}
        return _field_for(present, each, **options)
    if origin is Annotated:
        named: type[serializers.Field[Any, Any, Any, Any]] = arguments[1]
        return named(**options)
    if origin is Literal or "choices" in options:
        return serializers.ChoiceField(**{"choices": arguments, **options})
    if origin in (list, dict):
        container = serializers.ListField if origin is list else serializers.DictField
        return container(child=_field_for(arguments[-1], **each or {}), **options)
    if annotation in _FIELDS:
        return _FIELDS[annotation](**options)
    if isinstance(annotation, type) and issubclass(annotation, _Declared):
        return annotation.serializer(**options)
    raise TypeError(f"No field reads {annotation!r}. Name one: Annotated[the type, the field's class].")


class TypedRequest(_Declared):
    def given(self) -> dict[str, Any]:
        """The fields that are not None, by name."""
        values = {name: getattr(self, name) for name in self.serializer._declared_fields}
        return {name: value for name, value in values.items() if value is not None}


Asked = TypeVar("Asked", bound=TypedRequest)


def validated(request: type[Asked], body: object) -> Asked:
    """Raises a 400 that names what is wrong."""
    asked: Asked = _checked(request.serializer(data=body))
    return asked


def queried(request: type[Asked], query: object) -> Asked:
    asked: Asked = _checked(request.serializer(data=query, context={"query": True}))
    return asked


def _checked(reader: Shape) -> Any:
    reader.is_valid(raise_exception=True)
    return reader.validated_data
