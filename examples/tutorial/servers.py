"""The register of fictional suppliers that docs/tutorial.md connects to."""

from contextlib import AsyncExitStack
from pathlib import Path

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import BaseRoute, Route

SUPPLIERS = {
    "S-1": {"name": "Example Paper Ltd", "bankAccountChanged": False},
    "S-2": {"name": "Sample Freight Ltd", "bankAccountChanged": True},
}


async def _listing(request: Request) -> JSONResponse:
    return JSONResponse(list(SUPPLIERS))


async def _supplier(request: Request) -> JSONResponse:
    supplier = SUPPLIERS.get(request.path_params["id"])
    return JSONResponse(supplier or {"error": "There is no such supplier."}, 200 if supplier else 404)


async def routes(stack: AsyncExitStack, folder: Path) -> list[BaseRoute]:
    return [Route("/suppliers", _listing), Route("/suppliers/{id}", _supplier)]
