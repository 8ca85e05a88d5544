"""A learner's memory for an editor's assistant, over MCP."""

import json
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Blueprint, Response, current_app, request
from werkzeug.exceptions import Unauthorized

from meno.core.fields import storable
from meno.runtime import logs
from meno.web.context import bearer_token, json_body
from meno.web.failures import respond_to
from meno.web.limits import ALREADY_COUNTED

blueprint = Blueprint("mcp", __name__)

# JSON-RPC's codes for a body that is no JSON, and for a refusal of the server's own.
_PARSE_ERROR, _REFUSED = -32700, -32000
_NO_TOKEN = "Send a token from Meno's account page, as Authorization: Bearer. A revoked one no longer works."


def _app_for_tools() -> WSGIApplication:
    """The whole app, so that a tool meets the same checks as any other client of the API."""
    app = current_app.wsgi_app
    inherited = {
        "REMOTE_ADDR": request.remote_addr,
        "HTTP_X_REQUEST_ID": logs.request_id.get() or "",
        ALREADY_COUNTED: True,
    }

    def called_by_a_tool(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        return app(environ | inherited, start_response)

    return called_by_a_tool


@blueprint.post("/mcp", strict_slashes=False)
def serve() -> Response:
    """MCP over streamable HTTP, stateless. It takes a bearer token, and never a cookie."""
    if not (token := bearer_token()):
        raise Unauthorized
    # Read as every route reads it, since the SDK has no limit on JSON that swells, and refuses half an emoji.
    body = storable(json.dumps(json_body(), ensure_ascii=False)).encode()
    # The SDK takes memory that a server with no editors should not spend.
    from meno.mcp.over_http import answer

    answered = answer(_app_for_tools(), token, request.headers, body)
    return Response(answered.content, answered.status_code, mimetype="application/json")


@blueprint.errorhandler(Exception)
def _refuse(error: Exception) -> Response:
    """With the API's status and headers, but as JSON-RPC, whose message a client shows."""
    response = respond_to(error)
    if response.is_json:
        failure = response.get_json()
        code = _PARSE_ERROR if failure["status"] == 400 else _REFUSED
        message = _NO_TOKEN if failure["status"] == 401 else failure["detail"]
        refusal = {"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": message}}
        response.data, response.mimetype = json.dumps(refusal), "application/json"
    return response
