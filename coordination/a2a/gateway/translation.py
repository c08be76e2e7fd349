"""The agent sees one caller, the gateway. This keeps each principal's ids apart from its."""

from collections.abc import Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from coordination.a2a import tasks, updates, wire
from coordination.a2a.tasks import Snapshot
from coordination.models import Relay


@dataclass
class Translation:
    task_id: str
    context_id: str
    # Our id to the agent's, for the tasks that this one's messages refer to.
    references: dict[str, str]

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Translation":
        task = snapshot.task
        named = {each for message in task.history for each in message.reference_task_ids}
        known = Relay.objects.filter(pk__in=named).exclude(upstream_task_id="")
        return cls(task.id, task.context_id, dict(known.values_list("pk", "upstream_task_id")))

    def outgoing(self, snapshot: Snapshot, relay: Relay) -> wire.Send:
        message = snapshot.task.history[-1]
        translated = replace(
            message,
            # An agent that de-duplicates by this id must not take one caller's for another's.
            message_id=f"{message.message_id}.{self.task_id}",
            task_id=relay.upstream_task_id,
            context_id=relay.upstream_context_id or _context_so_far(snapshot),
            reference_task_ids=_mapped(message.reference_task_ids, self.references),
        )
        # A polled agent must name its task at once. Asked that on a later message, it might
        # answer with the state that the message is about to change.
        at_once = not (relay.agent.card.capabilities.streaming or relay.upstream_task_id)
        configuration = wire.SendConfiguration(snapshot.output_modes, return_immediately=at_once)
        return wire.Send(translated, configuration, snapshot.metadata)

    def incoming(self, known: wire.Task, frame: wire.Frame) -> Iterator[wire.Frame]:
        """The updates to our task that one of the agent's frames amounts to."""
        ours = {"task_id": self.task_id, "context_id": self.context_id}
        if task := frame.task:
            said = [self.message(each) for each in task.history if each.role == "ROLE_AGENT"]
            seen = replace(task, status=self._status(task.status), history=said)
            yield from updates.between(known, seen)
        elif update := frame.status_update:
            yield wire.Frame(
                status_update=replace(update, status=self._status(update.status), **ours)
            )
        elif chunk := frame.artifact_update:
            yield wire.Frame(artifact_update=replace(chunk, **ours))
        elif message := frame.message:
            yield updates.status_frame(
                known, wire.Status(wire.State.WORKING, self.message(message))
            )

    def message(self, message: wire.Message) -> wire.Message:
        ours = {theirs: own for own, theirs in self.references.items()}
        return replace(
            message,
            task_id=self.task_id,
            context_id=self.context_id,
            reference_task_ids=_mapped(message.reference_task_ids, ours),
        )

    def _status(self, status: wire.Status) -> wire.Status:
        return replace(status, message=status.message and self.message(status.message))


def ids_in(frame: wire.Frame) -> tuple[str, str]:
    """The agent's task id and context id; either may be blank."""
    if frame.task:
        return frame.task.id, frame.task.context_id
    if update := frame.status_update or frame.artifact_update:
        return update.task_id, update.context_id
    return "", frame.message.context_id if frame.message else ""


def _mapped(ids: list[str], mapping: dict[str, str]) -> list[str]:
    return [mapping[each] for each in ids if each in mapping]


def _context_so_far(snapshot: Snapshot) -> str:
    sha = tasks.context_sha(snapshot.owner, snapshot.agent, snapshot.task.context_id)
    earlier = Relay.objects.filter(entry__context_sha=sha).exclude(upstream_context_id="")
    return earlier.order_by("-entry").values_list("upstream_context_id", flat=True).first() or ""
