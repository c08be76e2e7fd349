"""The MCP endpoints: the checks that every GRP route makes, then a hand-over to the event loop."""

from django.http.response import HttpResponseBase
from rest_framework.request import Request

from rooms.rest.views import GrpView, caller_of
from runtime import canonical
from runtime.errors import Invalid, Refusal
from runtime.http.responses import Parked, json_response
from runtime.http.views import json_body

PARSE_ERROR = -32700


class McpView(GrpView):
    def post(self, request: Request, catalog: str) -> HttpResponseBase:
        """Use rooms through MCP tools, over Streamable HTTP."""
        # The `mcp` package takes about a second to import, which every command would pay.
        from rooms.mcp.servers import ENDPOINTS

        try:
            if not (message := json_body(request)):
                raise Invalid("Send one JSON-RPC message, as Content-Type: application/json.")
        except Refusal as refusal:
            error = {"code": PARSE_ERROR, "message": refusal.message}
            return json_response({"jsonrpc": "2.0", "id": None, "error": error}, refusal.status)
        scope, caller = request._request.scope, caller_of(request)  # type: ignore[attr-defined]
        body = canonical.dumps(message)
        return Parked(lambda: ENDPOINTS[catalog].exchange(scope, body, caller))
