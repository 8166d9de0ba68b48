"""An MCP server over a few fictional home insurance policies."""

from typing import Annotated, Any, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

PolicyNumber = Annotated[str, Field(description="Such as H-2001.")]

POLICIES: dict[str, dict[str, Any]] = {
    "H-2001": {"cover": "Home and contents", "limit": 50000, "active": True},
    "H-2002": {"cover": "Contents", "limit": 15000, "active": True},
    "H-2003": {"cover": "Home and contents", "limit": 80000, "active": True},
    "H-2004": {"cover": "Contents", "limit": 10000, "active": False},
}
EARLIER_CLAIMS = {
    "H-2003": [{"cause": "Stolen bicycle", "amount": 640}, {"cause": "Stolen bicycle", "amount": 710}]
}


def server() -> MCPServer[Any]:
    insurer: MCPServer[Any] = MCPServer("insurer", log_level=None)

    @insurer.tool(
        name="getPolicy", description="Look up a policy: its cover, its limit and whether it is in force."
    )
    def get_policy(policyNumber: PolicyNumber) -> dict[str, Any]:
        return {"policyNumber": policyNumber, **POLICIES[_known(policyNumber)]}

    @insurer.tool(
        name="getClaimHistory", description="List the claims made on a policy in the last three years."
    )
    def get_claim_history(policyNumber: PolicyNumber) -> dict[str, Any]:
        return {"claims": EARLIER_CLAIMS.get(_known(policyNumber), [])}

    @insurer.tool(name="bookInspection", description="Send an inspector to see the damage.")
    def book_inspection(
        policyNumber: PolicyNumber, visit: Literal["on site", "video"], reason: str
    ) -> dict[str, Any]:
        return {
            "booking": f"INS-{_known(policyNumber)}",
            "visit": visit,
            "inDays": 1 if visit == "video" else 4,
        }

    return insurer


def _known(number: str) -> str:
    number = number.strip().upper()
    if number not in POLICIES:
        raise ToolError(f"There is no policy {number}.")
    return number
