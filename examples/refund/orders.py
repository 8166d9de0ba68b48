"""An MCP server over a few fictional orders."""

from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

OrderId = Annotated[str, Field(description="Such as A-1001.")]

ORDERS = {
    id: {"orderId": id, "item": item, "total": total, "currency": "EUR", "status": status, "daysAgo": days}
    for id, item, total, status, days in (
        ("A-1001", "Espresso machine", 249.90, "delivered", 3),
        ("A-1002", "Ceramic mug, set of four", 19.99, "delivered", 6),
        ("A-1003", "Standing desk", 689.00, "in transit", 19),
        ("A-1004", "Wool blanket", 84.50, "delivered", 71),
        ("A-1005", "Noise-cancelling headphones", 179.00, "delivered", 2),
        ("A-1006", "Cast-iron pan", 42.00, "delivered", 9),
        ("A-1007", "Office chair", 329.00, "in transit", 4),
        ("A-1008", "Desk lamp", 36.40, "delivered", 12),
    )
}


def server() -> MCPServer[Any]:
    orders: MCPServer[Any] = MCPServer("orders", log_level=None)

    @orders.tool(name="getOrder", description="Look up an order: its item, total, status and age in days.")
    def get_order(orderId: OrderId) -> dict[str, Any]:
        return _find(orderId)

    @orders.tool(name="cancelOrder", description="Cancel an order that has not been delivered.")
    def cancel_order(orderId: OrderId) -> dict[str, Any]:
        order = _find(orderId)
        if order["status"] == "delivered":
            raise ToolError(f"Order {orderId} has already been delivered.")
        order["status"] = "cancelled"
        return order

    return orders


def _find(id: str) -> dict[str, Any]:
    order = ORDERS.get(id.strip().upper())
    if order is None:
        raise ToolError(f"There is no order {id}.")
    return order
