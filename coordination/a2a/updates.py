"""How a task changes: folding updates into it, and finding the updates between two snapshots."""

from collections.abc import Iterator

from msgspec.structs import replace

from coordination.a2a.wire import (
    TERMINAL,
    Artifact,
    ArtifactUpdate,
    Frame,
    Message,
    State,
    Status,
    StatusUpdate,
    Task,
)


class UnknownArtifact(ValueError):
    """A chunk was to be appended to an artifact that the task does not have."""


def apply(task: Task, frame: Frame) -> Task:
    """The task after one status or artifact update. A terminal state is final."""
    if task.status.state in TERMINAL:
        return task
    if update := frame.status_update:
        metadata = {**(task.metadata or {}), **(update.metadata or {})} or None
        task = replace(task, status=update.status, metadata=metadata)
        return with_message(task, update.status.message) if update.status.message else task
    if chunk := frame.artifact_update:
        return replace(task, artifacts=_merge(task.artifacts, chunk))
    return task


def with_message(task: Task, message: Message) -> Task:
    if task.history[-1:] == [message]:
        return task
    return replace(task, history=[*task.history, message])


def with_history(task: Task, length: int | None) -> Task:
    """Keep the last `length` messages; None keeps them all."""
    if length is None:
        return task
    return replace(task, history=task.history[-length:] if length else [])


def status_frame(task: Task, status: Status) -> Frame:
    return Frame(status_update=StatusUpdate(task.id, status, task.context_id))


def between(known: Task, seen: Task) -> Iterator[Frame]:
    """The updates that bring `known` level with a later snapshot, the status last."""
    artifacts = {artifact.artifact_id: artifact for artifact in known.artifacts}
    for artifact in seen.artifacts:
        before = artifacts.get(artifact.artifact_id)
        if before == artifact:
            continue
        held = len(before.parts) if before else 0
        grew = held > 0 and before == replace(artifact, parts=artifact.parts[:held])
        news = replace(artifact, parts=artifact.parts[held:]) if grew else artifact
        yield Frame(artifact_update=ArtifactUpdate(known.id, news, known.context_id, append=grew))
    for message in seen.history:
        if message not in known.history and message != seen.status.message:
            yield status_frame(known, Status(State.WORKING, message))
    metadata = {
        name: value
        for name, value in (seen.metadata or {}).items()
        if (name, value) not in (known.metadata or {}).items()
    }
    if metadata or replace(seen.status, timestamp="") != replace(known.status, timestamp=""):
        yield Frame(
            status_update=StatusUpdate(known.id, seen.status, known.context_id, metadata or None)
        )


def _merge(artifacts: list[Artifact], chunk: ArtifactUpdate) -> list[Artifact]:
    new = chunk.artifact
    for index, old in enumerate(artifacts):
        if old.artifact_id == new.artifact_id:
            if chunk.append:
                metadata = {**(old.metadata or {}), **(new.metadata or {})} or None
                new = replace(old, parts=old.parts + new.parts, metadata=metadata)
            return [*artifacts[:index], new, *artifacts[index + 1 :]]
    if chunk.append:
        raise UnknownArtifact(f"a chunk was appended to the unknown artifact {new.artifact_id!r}")
    return [*artifacts, new]
