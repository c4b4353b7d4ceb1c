"""The shop's MCP server, on loopback. Its one action needs the customer's yes, and pays through the back office."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx
from mcp.server.mcpserver import Context, MCPServer

from benchmarks.faults.back_office import APPROVE_ABOVE_USD, CONFIRMED_ITEM, ITEM_USD, BackOffice
from tests.kit.asgi import serving


@contextmanager
def warehouse(office: BackOffice) -> Iterator[str]:
    """Gives the setting that connects the crew to it."""
    mcp = MCPServer("warehouse", log_level="CRITICAL")

    @mcp.tool()
    def plan_return(account: str) -> dict[str, object]:
        limit = {"on": "order", "amount": ITEM_USD, "approve_above": APPROVE_ABOVE_USD}
        return {"key": [CONFIRMED_ITEM], "summary": f"Refund the {CONFIRMED_ITEM}", "limit": limit, "confirm": True}

    @mcp.tool(description=f"Take back the {CONFIRMED_ITEM}, and refund it.")
    def take_back(account: str, call: Context) -> str:
        ticket = dict(call.request_context.meta or {})["support-crew/ticket"]
        refund = {"customer": account, "ticket": ticket, "item": CONFIRMED_ITEM}
        return httpx.post(f"{office.url}/refund", json=refund, timeout=60).raise_for_status().text

    with serving(mcp.streamable_http_app()) as url:
        yield (
            f'tools.mcp.warehouse={{url="{url}/mcp", customer_argument="account", actions=["take_back"], '
            'plans.take_back="plan_return"}'
        )
