"""A connector that does nothing, which the durable benchmark installs by entry point as anyone would."""

from kirto.connectors import Call, Connector
from kirto.engine.values import Value


async def _run(call: Call, wire: object) -> Value:
    return {}


CONNECTOR = Connector("noop:call", "Nothing", "Does nothing.", {}, _run, needs_connection=False)
