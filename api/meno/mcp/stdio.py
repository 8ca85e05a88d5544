"""Serves the tools on standard input and output, for an editor that starts its MCP servers itself."""

import asyncio

from mcp import stdio_server

from meno.api_client import ApiClient
from meno.mcp.server import server_for


async def _serve(api: ApiClient) -> None:
    server = server_for(lambda method, path, fields: asyncio.to_thread(api.request, method, path, fields))
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def serve(api: ApiClient) -> None:
    """Until standard input ends."""
    asyncio.run(_serve(api))
