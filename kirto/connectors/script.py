"""`script:run`: Python in pydantic-monty, which has no files, sockets or environment."""

from __future__ import annotations

import asyncio
import atexit
import os
from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING, Any

from kirto.connectors.calls import Call, CallError, Connector, describe, take
from kirto.engine.values import Value, normalize, plain

if TYPE_CHECKING:
    from pydantic_monty import Monty

    from kirto.connectors.wire import Wire

SECONDS = 5
MEMORY_BYTES = 64 * 2**20
PRINTED_BYTES = 100_000


@cache
def _pool() -> Monty:
    from pydantic_monty import Monty

    pool = Monty(min_processes=0, max_processes=os.cpu_count()).__enter__()
    atexit.register(pool.__exit__, None, None, None)
    return pool


def _pythonic(value: Any) -> Any:
    """Whole numbers as int, so that they index and count; other numbers stay exact."""
    if isinstance(value, Decimal):
        return int(value) if value.as_tuple().exponent == 0 else value
    if isinstance(value, list):
        return [_pythonic(item) for item in value]
    if isinstance(value, dict):
        return {key: _pythonic(item) for key, item in value.items()}
    return value


def _execute(code: str, variables: dict[str, Any], seconds: float) -> Value:
    from pydantic_monty import CollectString, MontyError, MontyRuntimeError, MontySyntaxError, ResourceLimits

    printed = CollectString(PRINTED_BYTES)
    limits = ResourceLimits(
        max_feed_duration_secs=seconds, max_memory=MEMORY_BYTES, max_total_sleep_secs=seconds
    )
    try:
        with _pool().checkout(script_name="script", limits=limits) as session:
            result = session.feed_run(code, inputs={"Decimal": Decimal, **variables}, print_callback=printed)
    except (MontyRuntimeError, MontySyntaxError) as error:
        if isinstance(error.exception(), TimeoutError | MemoryError):
            raise CallError("LIMIT_EXCEEDED", f"The script was stopped: {error.display('msg')}") from None
        where = "".join(f" (line {frame.line})" for frame in error.traceback()[-1:])
        raise CallError("TOOL_ERROR", error.display("type-msg") + where) from None
    except MontyError as error:
        raise CallError("LIMIT_EXCEEDED", f"The script was stopped: {error}") from None
    try:
        return {"result": normalize(result), "printed": printed.output}
    except (TypeError, ValueError) as error:
        raise CallError("TOOL_ERROR", f"The script's result is not data: {error}") from None


async def run(call: Call, wire: Wire) -> Value:
    code = take(call.inputs, "code", str)
    others = {name: value for name, value in call.inputs.items() if name not in NOT_VARIABLES}
    arguments = _pythonic(plain({**others, **take(call.inputs, "arguments", dict, {})}))
    variables = {name: value for name, value in arguments.items() if name.isidentifier()}
    seconds = (call.connection.timeout_seconds if call.connection else None) or SECONDS
    return await asyncio.to_thread(_execute, code, {**variables, "arguments": arguments}, seconds)


NOT_VARIABLES = ("code", "arguments", "errors", "connection", "tool")

CONNECTOR = Connector(
    task_type="script:run",
    title="Python script",
    description="Runs Python in a sandbox. The value of its last expression is the result.",
    inputs={
        "properties": {
            "code": describe("string", "Code", format="multiline"),
            "arguments": describe("object", "Arguments", "Each entry becomes a variable of the script."),
        },
        "required": ["code"],
    },
    result=("result", "printed"),
    run=run,
    writes=lambda inputs: False,
    expand=lambda _, tool, arguments: {"code": tool.code, "arguments": dict(arguments)},
    needs_connection=False,
    timeout=SECONDS,
    slack=60,
)
