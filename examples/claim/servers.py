"""What the claim example talks to: a model, and the insurer's MCP server."""

from contextlib import AsyncExitStack
from pathlib import Path

from starlette.routing import BaseRoute, Mount

from examples import stand_in
from examples.claim import insurer, investigator


async def routes(stack: AsyncExitStack, folder: Path) -> list[BaseRoute]:
    server = insurer.server()
    app = server.streamable_http_app(stateless_http=True, json_response=True)
    await stack.enter_async_context(server.session_manager.run())
    return [*stand_in.routes(investigator.investigate), Mount("/insurer", app)]
