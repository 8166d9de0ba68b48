"""A case's fields, worked out from the record itself and the last version that the case ran on."""

from kirto.engine.entries import VariablesSet
from kirto.engine.fields import values_of
from kirto.record import Record


def by_label(record: Record) -> dict[str, list[object]]:
    entries = (entry for step in record.steps for entry in step.entries)
    changes = (entry.values for entry in entries if isinstance(entry, VariablesSet) and entry.node == 0)
    variables = {name: value for values in changes for name, value in values.items()}
    own = record.start.definition
    declared = record.versions[-1].models.definition(own.kind, own.key).settings.fields
    values = values_of(declared, variables)
    told: dict[str, list[object]] = {}
    for field in declared:
        if typed := values.get(field.name):
            value = f"{typed.value:f} {typed.currency}" if typed.currency else typed.value
            told.setdefault(field.label, []).append(value)
    return told
