"""The fields that a model names for notices. They are read as a message leaves, so no notice stores them."""

from collections.abc import Iterable
from decimal import Decimal
from functools import cache
from uuid import UUID

from cases import access
from cases.fields.reading import fields_of
from kirto.accounts.models import User
from kirto.engine.documents import Field
from kirto.engine.fields import Typed, as_text
from kirto.engine.models import definition_of
from modeler.models import Version
from modeler.pinning import source


def lines_for(user: User, cases: Iterable[UUID]) -> dict[UUID, list[str]]:
    """Of those cases whose fields this person would also see in a list."""
    readable = access.readable_cases(user).filter(id__in=set(cases))
    named_in = cache(_named_in)
    versions = readable.values_list("id", "kind", "definition", "version")
    named = {id: fields for id, *version in versions if (fields := named_in(*version))}
    values = fields_of(named)
    return {
        case: [
            f"{each.label}: {_words(values[case][each.name])}" for each in fields if each.name in values[case]
        ]
        for case, fields in named.items()
    }


def _named_in(kind: str, key: str, number: int) -> list[Field]:
    """A plan's case has no published version."""
    version = Version.objects.filter(kind=kind, key=key, number=number).first()
    if version is None:
        return []
    settings = definition_of(version.pin, source).settings
    return [field for field in settings.fields if field.name in settings.in_notices]


def _words(field: Typed) -> str:
    if isinstance(field.value, bool):
        return "Yes" if field.value else "No"
    text = as_text(field.value)
    if field.type == "money" and isinstance(field.value, Decimal) and text[-2:-1] == ".":
        text += "0"
    return f"{text} {field.currency}".strip()
