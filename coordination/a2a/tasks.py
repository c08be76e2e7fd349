"""Tasks as the log holds them.

`task:ID` is a snapshot, written when a message arrives and when the task settles. Each change to
a gateway task is also a record, `task:ID/update#N`. Streams and push deliveries are fed from
those, and a read folds in the ones that are newer than the snapshot.
"""

from dataclasses import replace as replace_fields
from typing import Any

import msgspec
from msgspec.structs import replace

from coordination.a2a import errors, updates, wire
from coordination.models import TaskEntry
from provenance import capabilities, erased, records
from provenance.actors import Actor
from provenance.calls import Call
from provenance.models import Record
from provenance.records import LATEST
from runtime import canonical, sql

_ENTRIES = sql.Insert(TaskEntry, *(field.name for field in TaskEntry._meta.fields))


class Snapshot(msgspec.Struct, omit_defaults=True, frozen=True):
    owner: str
    # What the send exercised.
    capability: str
    task: wire.Task
    agent: str = ""
    # How many updates `task` includes.
    updates: int = 0
    # The agent answered with a message instead of a task; it is the final status's message.
    is_message: bool = False
    # What goes to the agent along with the last message.
    output_modes: list[str] = []
    metadata: dict[str, Any] | None = None

    @property
    def address(self) -> str:
        return address(self.task.id)

    @property
    def state(self) -> wire.State:
        return self.task.status.state

    @property
    def reading(self) -> str:
        """The capability that reading this task exercises."""
        return self.capability if self.agent else f"read:{capabilities.scope_of(self.capability)}"

    def after(self, frame: wire.Frame) -> "Snapshot":
        return replace(self, task=updates.apply(self.task, frame), updates=self.updates + 1)

    def as_answer(self, history_length: int | None) -> wire.Frame:
        """The result of the send that made this task."""
        if self.is_message and (message := self.task.status.message):
            return wire.Frame(message=replace(message, task_id=""))
        return wire.Frame(task=updates.with_history(self.task, history_length))


def address(task_id: str) -> str:
    return f"task:{task_id}"


def update_address(task_id: str, number: int) -> str:
    return f"{address(task_id)}/update#{number:09}"


def context_sha(owner: str, agent: str, context_id: str) -> str:
    return canonical.sha256_hex(f"{owner} {agent} {context_id}".encode())


def create(call: Call, snapshot: Snapshot) -> int:
    """Returns the size of its record."""
    task = snapshot.task
    refs = references(task.history[-1]) if snapshot.agent else ()
    size = call.put(snapshot.address, snapshot, refs)
    call.insert(
        _ENTRIES,
        call.revision(),
        task.id,
        snapshot.owner,
        snapshot.agent,
        snapshot.reading,
        context_sha(snapshot.owner, snapshot.agent, task.context_id),
        snapshot.state.value,
        call.now_ms,
    )
    return size


def references(message: wire.Message) -> list[str]:
    return [address(task_id) for task_id in message.reference_task_ids]


def load(task_id: str, rev: int = LATEST) -> tuple[Snapshot, list[Record]]:
    """The task as it stood at a revision, and the records that make it up."""
    record = _snapshot_record(task_id, rev)
    if record is None:
        raise errors.task_not_found()
    snapshot, sources = msgspec.convert(record.content, Snapshot), [record]
    if snapshot.state not in wire.TERMINAL:
        for update, frame in updates_after(task_id, snapshot.updates, rev):
            snapshot = snapshot.after(frame)
            sources.append(update)
    return snapshot, sources


def updates_after(
    task_id: str, number: int, rev: int, limit: int | None = None
) -> list[tuple[Record, wire.Frame]]:
    bounds = (update_address(task_id, number + 1), update_address(task_id, 10**9 - 1))
    found = Record.objects.filter(address__range=bounds, delta__lte=rev).order_by("address")
    return [(record, msgspec.convert(record.content, wire.Frame)) for record in found[:limit]]


def find(call: Call, agent: str, task_id: str, rev: int = LATEST) -> tuple[Snapshot, list[Record]]:
    """`load` for a caller, to whom another's task looks like a missing one."""
    snapshot, sources = load(task_id, rev)
    if not _owns(call.actor, snapshot.owner) or snapshot.agent != agent:
        raise errors.task_not_found()
    return snapshot, sources


def read(call: Call, agent: str, task_id: str) -> Snapshot:
    """`find` for an answer that shows the task."""
    if call.is_replay:
        erased.refuse_replay(address(task_id), call.read_rev)
    snapshot, sources = find(call, agent, task_id, call.read_rev)
    call.require(snapshot.reading)
    show(call, snapshot.reading, sources)
    return snapshot


def show(call: Call, capability: str, sources: list[Record]) -> None:
    for record in sources:
        call.cite(record, capability)
    if capability.startswith("delegate:") and call.actor.origin != "ai":
        # Whoever asks, what an agent behind the gateway wrote is marked as AI output.
        call.actor = replace_fields(call.actor, origin="ai")


def require_open(snapshot: Snapshot, message: wire.Message) -> None:
    """Whether `message` may continue this task."""
    if message.context_id not in ("", snapshot.task.context_id):
        raise errors.RpcError(
            errors.INVALID_PARAMS, "task.context_mismatch", "The task is in another context."
        )
    if snapshot.state in wire.TERMINAL:
        why = f"The task is {snapshot.state} and takes no more messages."
        raise errors.A2AError(errors.Reason.UNSUPPORTED_OPERATION, why)
    if snapshot.state not in wire.INTERRUPTED:
        why = "The agent is still working on this task's last message."
        raise errors.A2AError(errors.Reason.UNSUPPORTED_OPERATION, why)


def _snapshot_record(task_id: str, rev: int) -> Record | None:
    return None if "/" in task_id else records.at(address(task_id), rev)


def _owns(actor: Actor, owner: str) -> bool:
    return actor.principal is not None and actor.principal.name == owner


@records.read_rule("task")
def _can_read(actor: Actor, task_address: str) -> str | None:
    record = _snapshot_record(task_address.removeprefix("task:").partition("/")[0], LATEST)
    if record is None:
        return None
    snapshot = msgspec.convert(record.content, Snapshot)
    is_open = _owns(actor, snapshot.owner) and actor.holds(snapshot.reading)
    return snapshot.reading if is_open else None
