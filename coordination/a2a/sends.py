"""SendMessage and SendStreamingMessage, and how a resend finds its first task."""

import uuid
from collections.abc import Callable
from typing import Any

from django.http.response import HttpResponseBase
from msgspec import UNSET
from msgspec.structs import replace

from coordination.a2a import admission, push, streams, tasks, wire
from coordination.a2a.errors import A2AError, Reason
from coordination.a2a.exchange import Exchange, one_frame
from coordination.a2a.gateway import intake
from coordination.a2a.operations import OPERATIONS, Operation
from coordination.a2a.tasks import Snapshot
from provenance.capabilities import NotPermitted
from provenance.models import Delta, Manifest
from runtime import canonical, clock, shapes
from runtime.errors import Gone, Invalid, Refusal
from runtime.http.responses import json_response

NOTES_TABLE = "notes"


def send(exchange: Exchange, request: wire.Send) -> HttpResponseBase:
    if exchange.agent is None:
        return json_response(_operate(exchange, request))
    reply, snapshot = _write_once(exchange, request, intake.accept)
    if request.configuration.return_immediately or snapshot.state in wire.SETTLED:
        return json_response(reply)
    return streams.when_settled(exchange, snapshot.task.id, request.configuration.history_length)


def send_streaming(exchange: Exchange, request: wire.Send) -> HttpResponseBase:
    if exchange.agent is None:
        return one_frame(_operate(exchange, request))
    reply, snapshot = _write_once(exchange, request, intake.accept)
    if snapshot.state in wire.SETTLED:
        return one_frame(reply)
    return streams.of_send(exchange, snapshot, reply)


def _operate(exchange: Exchange, request: wire.Send) -> bytes:
    """Answer a message sent to the server itself."""
    call, message, task_id = exchange.call, request.message, str(uuid.uuid4())
    if message.task_id:
        tasks.require_open(tasks.find(call, "", message.task_id)[0], message)
    name, data = _asked_for(message) or _note(message, exchange.owner, task_id)
    operation = OPERATIONS[name]
    call.operation = name
    arguments: Any = shapes.parse(data, operation.request_type)
    if not operation.writes:
        return _read(exchange, message, operation, arguments)

    def write(exchange: Exchange, request: wire.Send) -> Snapshot:
        context_id = message.context_id or str(uuid.uuid4())
        result = wire.Artifact("result", [wire.Part(data=operation.function(call, arguments))])
        status = wire.Status(wire.State.COMPLETED, timestamp=clock.iso(call.now_ms))
        history = [wire.placed(request.message, task_id, context_id)]
        task = wire.Task(task_id, status, context_id, [result], history)
        snapshot = Snapshot(exchange.owner, call.capability, task)
        tasks.create(call, snapshot)
        if config := request.configuration.task_push_notification_config:
            push.register(call, snapshot, config, is_news=True)
        return snapshot

    return _write_once(exchange, request, write)[0]


def _asked_for(message: wire.Message) -> tuple[str, dict[str, Any]] | None:
    if any(part.raw is not UNSET or part.url is not UNSET for part in message.parts):
        raise A2AError(Reason.CONTENT_TYPE_NOT_SUPPORTED, "Send text or data parts, not files.")
    match [part.data for part in message.parts if part.data is not UNSET]:
        case []:
            return None
        case [{"operation": str(name)} as data] if name in OPERATIONS:
            return name, {key: value for key, value in data.items() if key != "operation"}
    raise Invalid(f"Send one data part, whose operation is one of {', '.join(OPERATIONS)}.")


def _note(message: wire.Message, workspace: str, task_id: str) -> tuple[str, dict[str, Any]]:
    data = {"text": "\n".join(str(part.text) for part in message.parts)}
    return "rows.put", {"workspace": workspace, "table": NOTES_TABLE, "id": task_id, "data": data}


def _read(exchange: Exchange, message: wire.Message, operation: Operation, arguments: Any) -> bytes:
    call = exchange.call
    part = wire.Part(data=operation.function(call, arguments))
    # Nothing here may vary between a read and its replay.
    message_id = canonical.sha([call.operation, arguments, call.read_rev])[:32]
    answer = wire.Message("ROLE_AGENT", [part], message_id, message.context_id or message_id)
    return exchange.attest(wire.Frame(message=answer))


def _write_once(
    exchange: Exchange, request: wire.Send, write: Callable[[Exchange, wire.Send], Snapshot]
) -> tuple[bytes, Snapshot]:
    """Write first, and look for an earlier send only if refused: new sends pay no query."""
    call, history_length = exchange.call, request.configuration.history_length
    admission.refuse_replay(call)
    request = replace(request, message=_encoded(request.message))
    if request.message.message_id:
        call.once_key = canonical.sha([exchange.owner, exchange.agent_name, request.message])
    written: list[Snapshot] = []

    def answer() -> wire.Frame:
        written.append(write(exchange, request))
        return written[0].as_answer(history_length)

    try:
        return exchange.commit(answer), written[0]
    except NotPermitted:
        raise
    except Refusal:
        first = Delta.objects.filter(once_key=call.once_key).first() if call.once_key else None
        if first is None:
            raise
    snapshot = _first_task(exchange, first)
    return exchange.attest(snapshot.as_answer(history_length)), snapshot


def _encoded(message: wire.Message) -> wire.Message:
    """The task and the answer repeat the message, and are encoded while all other writers wait."""
    metadata = message.metadata and canonical.encoded(message.metadata)
    return replace(message, parts=canonical.encoded(message.parts), metadata=metadata)


def _first_task(exchange: Exchange, first: Delta) -> Snapshot:
    call = exchange.renew()
    record = first.records.filter(address__startswith="task:").first()
    if record is None:
        raise Gone("record.erased", "This message was sent before, and its task has been erased.")
    task_id = record.address.removeprefix("task:").partition("/")[0]
    snapshot, sources = tasks.find(call, exchange.agent_name, task_id, call.read_rev)
    call.require(snapshot.capability)
    tasks.show(call, snapshot.capability, sources)
    manifest = Manifest.objects.get(rev=first.rev, is_write=True).document or {}
    call.witnesses += (
        (each["invariant"], each["witness_row"]) for each in manifest.get("cohort_witnesses", ())
    )
    return snapshot
