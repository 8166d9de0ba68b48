"""`agent:cite`: looks in each cited file for the words that an agent quoted from it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kirto.connectors.calls import Call, CallError, Connector
from kirto.documents.child_process import SECONDS, in_child
from kirto.documents.quotations import judge_all
from kirto.engine.agent.citing import JOB
from kirto.engine.values import Value
from kirto.engine.values.files import File, files_in
from kirto.files.errors import NotAvailable, Unreadable

if TYPE_CHECKING:
    from kirto.connectors.wire import Wire


async def run(call: Call, wire: Wire) -> Value:
    quotations = call.inputs["quotations"]
    findings: dict[int, Value] = {}
    for file in files_in(quotations):
        own = {
            index: (each["page"] and int(each["page"]), each["words"])
            for index, each in enumerate(quotations)
            if File.of(each["file"]) == file
        }
        findings |= dict(zip(own, await _judged(file, list(own.values()), wire), strict=True))
    return [findings[index] for index in range(len(quotations))]


async def _judged(file: File, quotations: list[tuple[int | None, str]], wire: Wire) -> list[Value]:
    try:
        with await wire.files.open(file) as content:
            return await in_child(judge_all, content, file.type, quotations, name=file.name)
    except (Unreadable, CallError) as error:
        if isinstance(error, CallError) and error.failure.code != NotAvailable.code:
            raise
        return [{"verdict": "unchecked"} for _ in quotations]


CONNECTOR = Connector(
    JOB,
    "Check citations",
    "",
    {},
    run,
    writes=lambda inputs: False,
    needs_connection=False,
    timeout=10 * SECONDS,
)
