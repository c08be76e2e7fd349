"""Writing a gateway task's changes to the log. Every function needs the task's relay locked."""

from functools import partial

from msgspec.structs import replace

from coordination.a2a import errors, tasks, updates, wire
from coordination.a2a.tasks import Snapshot
from coordination.models import PushTarget, Relay, TaskEntry
from provenance.calls import Call
from runtime import clock, wakeups

MAX_TASK_BYTES = 32 * 1024 * 1024


def lock(task_id: str) -> Relay:
    relays = Relay.objects.select_for_update(of=["self"])
    relay = relays.filter(pk=task_id).first()
    if relay is None:
        raise errors.task_not_found()
    return relay


def settled_topic(task_id: str) -> str:
    return f"{tasks.address(task_id)}/settled"


def append(call: Call, relay: Relay, before: Snapshot, frame: wire.Frame) -> Snapshot:
    """Log one update. The caller saves the relay."""
    if update := frame.status_update:
        # Lists are ordered by this time, so it comes from one clock and not from each agent's.
        status = replace(update.status, timestamp=clock.iso(call.now_ms))
        frame = wire.Frame(status_update=replace(update, status=status))
        TaskEntry.objects.filter(pk=relay.entry_id).update(
            state=status.state.value, status_at_ms=call.now_ms
        )
    after = before.after(frame)
    relay.size += call.put(tasks.update_address(relay.task_id, after.updates), frame)
    PushTarget.objects.filter(task_id=relay.task_id).update(wanted=after.updates)
    topics = [after.address]
    if after.state in wire.SETTLED:
        topics.append(settled_topic(relay.task_id))
    call.after_commit.append(partial(wakeups.wake, topics))
    return after


def save(call: Call, snapshot: Snapshot) -> int:
    """Log the whole task, so that reading it takes one record. Returns its size."""
    refs = {ref for message in snapshot.task.history for ref in tasks.references(message)}
    return call.put(snapshot.address, snapshot, sorted(refs))


def end(call: Call, relay: Relay, status: wire.Status, *, tell_agent: bool = True) -> Snapshot:
    """End a task from our side, unless it has ended already."""
    snapshot, _ = tasks.load(relay.task_id)
    if snapshot.state in wire.TERMINAL:
        return snapshot
    if status.message:
        message = wire.placed(status.message, relay.task_id, snapshot.task.context_id)
        status = replace(status, message=message)
    snapshot = append(call, relay, snapshot, updates.status_frame(snapshot.task, status))
    save(call, snapshot)
    if relay.upstream_task_id and tell_agent:
        relay.schedule(Relay.Step.CANCEL, call.now_ms)
    elif relay.step == Relay.Step.FOLLOW and not relay.upstream_task_id:
        # The message is on its way. Its sender stays on, to learn which task to cancel.
        relay.step = Relay.Step.CANCEL
    else:
        relay.schedule(Relay.Step.IDLE, call.now_ms)
    relay.save()
    return snapshot


def explained(state: wire.State, reason: str, text: str) -> wire.Status:
    parts = [wire.Part(text=f"{reason}: {text}"), wire.Part(data={"reason": reason})]
    return wire.Status(state, wire.Message("ROLE_AGENT", parts))
