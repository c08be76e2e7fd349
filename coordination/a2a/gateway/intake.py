"""Accepting a caller's message. It is in the log before the agent hears of it."""

import uuid

from msgspec.structs import replace

from coordination.a2a import push, tasks, updates, wire
from coordination.a2a.exchange import Exchange
from coordination.a2a.gateway import agents, dispatch, journal
from coordination.a2a.tasks import Snapshot
from coordination.models import GatewayAgent, Relay
from runtime import canonical, clock
from runtime.errors import TooLarge


def accept(exchange: Exchange, request: wire.Send) -> Snapshot:
    assert exchange.agent
    call, message = exchange.call, request.message
    for task_id in message.reference_task_ids:
        call.cite(tasks.find(call, exchange.agent_name, task_id)[1][0])
    if message.task_id:
        relay, snapshot = _continued(exchange, request)
    else:
        relay, snapshot = _started(exchange, exchange.agent, request)
    relay.request_sha, relay.envelope_sha = call.request_sha, call.envelope_sha
    relay.schedule(Relay.Step.SEND, call.now_ms)
    relay.save()
    # Asked under the revision counter, so that no message slips in after a removal.
    call.revision()
    agents.active(agents.named(call.authority, exchange.agent_name))
    call.after_commit.append(dispatch.nudge)
    return snapshot


def _started(exchange: Exchange, agent: GatewayAgent, request: wire.Send) -> tuple[Relay, Snapshot]:
    call, task_id = exchange.call, str(uuid.uuid4())
    status = wire.Status(wire.State.SUBMITTED, timestamp=clock.iso(call.now_ms))
    task = wire.Task(task_id, status, request.message.context_id or str(uuid.uuid4()))
    snapshot = _carrying(
        exchange, Snapshot(exchange.owner, agent.capability, task, agent.name), request
    )
    size = tasks.create(call, snapshot)
    return Relay(task_id=task_id, entry_id=call.revision(), agent=agent, size=size), snapshot


def _continued(exchange: Exchange, request: wire.Send) -> tuple[Relay, Snapshot]:
    call, task_id = exchange.call, request.message.task_id
    tasks.find(call, exchange.agent_name, task_id)
    relay = journal.lock(task_id)
    snapshot, _ = tasks.load(task_id)
    tasks.require_open(snapshot, request.message)
    working = updates.status_frame(snapshot.task, wire.Status(wire.State.WORKING))
    snapshot = journal.append(call, relay, _carrying(exchange, snapshot, request), working)
    # So that the caller's messages and the agent's updates share one limit.
    relay.size = journal.save(call, snapshot)
    if relay.size > journal.MAX_TASK_BYTES:
        why = f"The task would grow past {journal.MAX_TASK_BYTES} bytes; start a new one."
        raise TooLarge("task.too_large", why)
    return relay, replace(snapshot, task=_encoded(snapshot.task))


def _encoded(task: wire.Task) -> wire.Task:
    """The answer repeats the whole task, and is encoded while all other writers wait."""
    history = [canonical.encoded(message) for message in task.history]
    artifacts = [canonical.encoded(artifact) for artifact in task.artifacts]
    return replace(task, history=history, artifacts=artifacts)


def _carrying(exchange: Exchange, snapshot: Snapshot, request: wire.Send) -> Snapshot:
    """The task with this request's message as its last."""
    task, configuration = snapshot.task, request.configuration
    if config := configuration.task_push_notification_config:
        push.register(exchange.call, snapshot, config)
    message = wire.placed(request.message, task.id, task.context_id)
    return replace(
        snapshot,
        task=replace(task, history=[*task.history, message]),
        output_modes=configuration.accepted_output_modes,
        metadata=request.metadata or None,
    )
