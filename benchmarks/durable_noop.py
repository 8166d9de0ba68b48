"""A connector that does nothing, installed by entry point as anyone's would be."""

import os
from pathlib import Path

from kirto.connectors import Call, Connector
from kirto.engine.values import Value


async def _run(call: Call, wire: object) -> Value:
    return {}


CONNECTOR = Connector("noop:call", "Nothing", "Does nothing.", {}, _run, needs_connection=False)


def install(folder: Path) -> str:
    """Gives the PYTHONPATH under which a process finds the connector."""
    distribution = folder / "noop-1.dist-info"
    distribution.mkdir()
    (distribution / "METADATA").write_text("Metadata-Version: 2.1\nName: noop\nVersion: 1\n")
    (distribution / "entry_points.txt").write_text(f"[kirto.connectors]\nnoop = {__name__}:CONNECTOR\n")
    return os.pathsep.join([str(folder), str(Path(__file__).parents[1])])
