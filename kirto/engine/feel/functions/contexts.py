"""Context functions, and the tests for a missing value that Camunda 8 models use."""

from __future__ import annotations

from kirto.engine.feel.functions.registry import builtin
from kirto.engine.feel.run import spend
from kirto.engine.values import MAX_DEPTH, Value

Context = dict[str, Value]

builtin("get value(m: context, key: string)")(dict.get)
builtin("is defined(value: any)")(lambda value: value is not None)
builtin("get or else(value: any, default: any)")(lambda value, default: default if value is None else value)


@builtin("get entries(m: context)")
def _entries(context: Context) -> list[Context]:
    spend(2 * len(context))
    return [{"key": key, "value": value} for key, value in context.items()]


@builtin("context(entries: list)")
def _from_entries(entries: list[Value]) -> Context:
    spend(len(entries))
    context: Context = {}
    for entry in entries:
        if type(entry) is not dict or type(entry.get("key")) is not str or "value" not in entry:
            raise ValueError("each entry needs a 'key' that is a string, and a 'value'")
        if entry["key"] in context:
            raise ValueError(f"the key '{entry['key']}' occurs twice")
        context[entry["key"]] = entry["value"]
    return context


builtin("context put(context: context, key: string, value: any)")(lambda old, key, value: {**old, key: value})


@builtin("context put(context: context, keys: list, value: any)")
def _put(context: Value, keys: list[Value], value: Value) -> Context:
    if not 0 < len(keys) <= MAX_DEPTH or type(keys[0]) is not str or type(context) is not dict:
        raise ValueError("the keys must be strings that lead through contexts")
    spend(len(context) >> 3)
    return {**context, keys[0]: _put(context.get(keys[0]), keys[1:], value) if keys[1:] else value}


@builtin("context merge(contexts: list)")
def _merge(contexts: list[Value]) -> Context:
    merged: Context = {}
    for context in contexts:
        if type(context) is not dict:
            raise ValueError("expected a list of contexts")
        spend(1 + (len(context) >> 3))
        merged |= context
    return merged
