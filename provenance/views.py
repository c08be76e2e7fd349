"""The public face of the log: its checkpoint, proofs and keys. Hashes only, so no credential."""

from typing import Annotated

import msgspec
from django.http import HttpResponse
from rest_framework.request import Request
from rest_framework.response import Response

from provenance import keys, transparency
from runtime import shapes
from runtime.http.responses import json_response
from runtime.http.views import ApiView

Size = Annotated[int, msgspec.Meta(ge=0, le=2**62)]


class InclusionQuery(msgspec.Struct):
    leaf_hash: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-fA-F]{64}\Z")]
    size: Size


class ConsistencyQuery(msgspec.Struct, rename={"old_size": "from", "new_size": "to"}):
    old_size: Size
    new_size: Size


class CheckpointView(ApiView):
    produces = "text/plain"

    def get(self, request: Request) -> HttpResponse:
        """The latest signed head of the log, as a C2SP checkpoint."""
        checkpoint = transparency.latest() or transparency.advance()
        headers = {"Cache-Control": "no-cache"}
        return HttpResponse(checkpoint.note, "text/plain; charset=utf-8", headers=headers)


class InclusionView(ApiView):
    accepts = InclusionQuery

    def get(self, request: Request) -> Response:
        """An RFC 9162 proof that a manifest is among the log's first `size` entries."""
        query = shapes.parse(request.query_params.dict(), InclusionQuery, from_text=True)
        index, proof = transparency.inclusion(bytes.fromhex(query.leaf_hash), query.size)
        return json_response({"index": index, "hashes": [node.hex() for node in proof]})


class ConsistencyView(ApiView):
    accepts = ConsistencyQuery

    def get(self, request: Request) -> Response:
        """An RFC 9162 proof that the log at one size extends the log at an earlier one."""
        query = shapes.parse(request.query_params.dict(), ConsistencyQuery, from_text=True)
        proof = transparency.consistency(query.old_size, query.new_size)
        return json_response({"hashes": [node.hex() for node in proof]})


class KeysView(ApiView):
    def get(self, request: Request) -> Response:
        """Every key that has signed for this server, oldest first."""
        return json_response(keys.history())
