"""The JSON-RPC endpoint and the Agent Card."""

import uuid
from typing import Any

from django.conf import settings
from rest_framework.request import Request
from rest_framework.response import Response

from coordination.a2a import wire
from coordination.a2a.operations import OPERATIONS
from provenance import authority, envelopes, log, records
from provenance.actors import ANONYMOUS
from provenance.calls import Call
from provenance.capabilities import NotPermitted
from provenance.log import Answer
from runtime import canonical, shapes
from runtime.errors import Invalid, NotFound, Refusal, Unauthenticated
from runtime.http.responses import json_response
from runtime.http.views import ApiView, bearer_token, json_body

_FRAME = b'{"jsonrpc":"2.0","id":%s,"%s":%s,"extensions":{"%s":%s}}'


class RpcView(ApiView):
    def post(self, request: Request) -> Response:
        rpc = json_body(request)
        call = Call.begin(ANONYMOUS, rpc["method"], sha=canonical.sha(rpc))
        try:
            call.actor = call.authority.authenticate(bearer_token(request) or "")
            envelopes.apply(call, rpc["params"].get("capability_envelope"))
            answer, member, status = _METHODS[rpc["method"]](call, rpc["params"]), b"result", 200
        except Refusal as refusal:
            code = -32005 if isinstance(refusal, NotPermitted) else -32602
            error = {"code": code, "message": refusal.message, "data": {"reason": refusal.code}}
            known = not isinstance(refusal, Unauthenticated)
            answer = log.attest_refusal(call, error, refusal.code, logged=known)
            member, status = b"error", 200 if known else 401
        rpc_id, uri = canonical.dumps(rpc.get("id")), wire.EXTENSION_URI.encode()
        return json_response(_FRAME % (rpc_id, member, answer.body, uri, answer.manifest), status)


def _send_message(call: Call, params: Any) -> Answer[Any]:
    message = wire.parse(params, wire.Send).message
    data = message.parts[0].data
    operation = OPERATIONS.get(data.get("operation", "")) if isinstance(data, dict) else None
    if operation is None:
        raise Invalid(f"Send a data part whose operation is one of {', '.join(OPERATIONS)}.")
    call.operation, arguments = data["operation"], shapes.parse(data, operation.request_type)
    if not operation.writes:
        part = wire.Part(data=operation.function(call, arguments))
        return log.attest(call, {"message": wire.Message("ROLE_AGENT", [part], str(uuid.uuid4()))})

    def write() -> dict[str, Any]:
        task_id = str(uuid.uuid4())
        result = wire.Part(data=operation.function(call, arguments))
        status = wire.Status(wire.State.COMPLETED, timestamp=wire.timestamp(call.now_ms))
        task = wire.Task(task_id, status, task_id, [wire.Artifact("result", [result])], [message])
        scope = call.capability.partition(":")[2]
        call.put(f"task:{task_id}", {"owner": call.actor.name, "scope": scope, "task": task})
        return {"task": task}

    return log.commit(call, write)


def _get_task(call: Call, params: Any) -> Answer[Any]:
    record = records.at(f"task:{wire.parse(params, wire.TaskQuery).id}", call.read_rev)
    if record is None or record.content["owner"] != call.actor.name:
        raise NotFound("task.not_found", "There is no such task.")
    call.require(f"read:{record.content['scope']}")
    call.cite(record)
    return log.attest(call, record.content["task"])


_METHODS = {"SendMessage": _send_message, "GetTask": _get_task}


class CardView(ApiView):
    def get(self, request: Request) -> Response:
        config = {"provenance_signer_pubkey": authority.now().authority.signer.public_text}
        return json_response(
            {
                "name": "Coordination",
                "service_endpoint": f"{settings.PUBLIC_URL}/a2a",
                "extensions": [{"uri": wire.EXTENSION_URI, "required": False, "config": config}],
            }
        )
