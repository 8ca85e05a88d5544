"""Offers the tools through the MCP SDK, whatever the transport."""

import json
from collections.abc import Awaitable, Callable
from importlib.metadata import version

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from pydantic import ValidationError

from meno.api_client import ApiError, Document
from meno.mcp.tools import INSTRUCTIONS, TOOLS

# Makes one request of the HTTP API as the learner: its method, path and fields.
Ask = Callable[[str, str, Document], Awaitable[Document]]

_VERSION = version("meno-tutor")
_LISTED = [
    types.Tool(
        name=name,
        title=tool.title,
        description=tool.description,
        input_schema=tool.arguments.model_json_schema() | {"title": tool.title},
        annotations=types.ToolAnnotations(
            read_only_hint=tool.only_reads,
            destructive_hint=False,
            idempotent_hint=tool.only_reads,
            open_world_hint=False,
        ),
    )
    for name, tool in TOOLS.items()
]


def _failed(reason: str) -> types.CallToolResult:
    """As a result, not an error of the protocol, so that the assistant reads it and can try again."""
    return types.CallToolResult(content=[types.TextContent(text=reason)], is_error=True)


def _faults(error: ValidationError) -> str:
    """By the arguments' own names, which an assistant needs and a learner's page does without."""
    return "; ".join(f"{str(fault['loc'][0])[:60]}: {fault['msg']}" for fault in error.errors()[:5])


async def _list_tools(*_: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=_LISTED)


def server_for(ask: Ask) -> Server:
    async def call_tool(_: ServerRequestContext, call: types.CallToolRequestParams) -> types.CallToolResult:
        if (tool := TOOLS.get(call.name)) is None:
            raise MCPError(types.INVALID_PARAMS, f"There is no such tool. Meno has {', '.join(TOOLS)}.")
        try:
            fields = tool.arguments.model_validate(call.arguments or {}).model_dump()
            result = tool.result(await ask(tool.method, tool.path, fields))
        except ValidationError as error:
            return _failed(_faults(error))
        except ApiError as error:
            return _failed(str(error))
        text = types.TextContent(text=json.dumps(result, ensure_ascii=False))
        return types.CallToolResult(content=[text], structured_content=result)

    return Server(
        "meno",
        version=_VERSION,
        title="Meno",
        instructions=INSTRUCTIONS,
        on_list_tools=_list_tools,
        on_call_tool=call_tool,
    )
