"""What the refund example talks to: a model, an MCP server for orders, and a payments API."""

from contextlib import AsyncExitStack
from pathlib import Path

from starlette.routing import BaseRoute, Mount

from examples import stand_in
from examples.refund import assessor, orders, payments
from examples.tutorial import checker


def _answer(talk: stand_in.Conversation) -> stand_in.Reply:
    """The demo's Gate sends every model call here, so the tutorial's agent is answered too."""
    return checker.check(talk) if talk.offered(checker.TOOL) else assessor.assess(talk)


async def routes(stack: AsyncExitStack, folder: Path) -> list[BaseRoute]:
    server = orders.server()
    app = server.streamable_http_app(stateless_http=True, json_response=True)
    await stack.enter_async_context(server.session_manager.run())
    return [
        *stand_in.routes(_answer),
        *payments.routes(folder / "payments.sqlite3"),
        Mount("/orders", app),
    ]
