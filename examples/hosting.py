"""Serves every example's own servers on one loopback port. Alone: `python -m examples.hosting`."""

import socket
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount

PORT = 8701


def server(folder: Path) -> uvicorn.Server:
    """`examples/NAME/servers.py` answers under /NAME, and keeps any state in `folder`."""

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for file in sorted(Path(__file__).parent.glob("*/servers.py")):
                routes = await import_module(f"examples.{file.parent.name}.servers").routes(stack, folder)
                app.router.routes.append(Mount(f"/{file.parent.name}", routes=routes))
            yield

    return uvicorn.Server(uvicorn.Config(Starlette(lifespan=lifespan), log_config=None, ws="none"))


def main() -> None:
    try:
        listener = socket.create_server(("127.0.0.1", PORT))
    except OSError as error:
        raise SystemExit(
            f"Cannot listen on 127.0.0.1:{PORT}: {error.strerror}. A running demo serves the examples there."
        ) from None
    with tempfile.TemporaryDirectory() as temporary:
        print(f"The examples' servers listen on http://127.0.0.1:{PORT}")
        server(Path(temporary)).run([listener])


if __name__ == "__main__":
    main()
