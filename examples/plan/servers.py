"""What the plan example talks to: a model, and a warehouse's HTTP API."""

from contextlib import AsyncExitStack
from pathlib import Path

from starlette.responses import JSONResponse
from starlette.routing import BaseRoute, Route

from examples import stand_in
from examples.plan import planner

STOCK = [
    ("K-10", "Kettle, 1.7 l", 42, 15, "Alder Supply"),
    ("K-20", "Kettle filter", 3, 20, "Alder Supply"),
    ("L-11", "Desk lamp", 8, 12, "Birchwood Lighting"),
    ("M-05", "Stoneware mug", 130, 40, "Cedar Pottery"),
    ("T-31", "Teapot, glass", 0, 6, "Cedar Pottery"),
]
WAREHOUSE: dict[str, object] = {
    "stock": [
        dict(zip(("sku", "name", "in_stock", "reorder_level", "supplier"), row, strict=True)) for row in STOCK
    ],
    "suppliers": [
        {"name": "Alder Supply", "lead_days": 4},
        {"name": "Birchwood Lighting", "lead_days": 9},
        {"name": "Cedar Pottery", "lead_days": 14},
    ],
    "deliveries": [{"sku": "L-11", "quantity": 24, "days_away": 2}],
}


async def routes(stack: AsyncExitStack, folder: Path) -> list[BaseRoute]:
    lists = [Route(f"/warehouse/{name}", JSONResponse(rows)) for name, rows in WAREHOUSE.items()]
    return [*stand_in.routes(planner.answer), *lists]
