"""What A2A tells `provenance` about its live tables: how to check them and how to erase them."""

from collections.abc import Iterator
from typing import Any

import msgspec
from django.db.models import QuerySet

from coordination.a2a import tasks, wire
from coordination.a2a.gateway import agents
from coordination.models import GatewayAgent, PushTarget, Relay, TaskEntry
from provenance import keepers, live, paging
from provenance.keepers import Plan, Subject
from provenance.models import Record

TASKS = tasks.address("")


@keepers.live_check
def _check() -> Iterator[str]:
    yield from live.compare(TaskEntry.objects.all(), _entry, TASKS, "[^/]+", _snapshot)
    pushes = PushTarget.objects.all()
    yield from live.compare(pushes, lambda push: (push.address, {}), TASKS, "[^/]+/push#.+")
    served = GatewayAgent.objects.all()
    yield from live.compare(served, lambda each: (each.address, agents.describe(each)), "gateway:")


def _entry(entry: TaskEntry) -> tuple[str, dict[str, Any]]:
    # The snapshot of a task that is still running lags behind its updates.
    state = {"state": entry.state} if entry.state in wire.TERMINAL else {}
    return tasks.address(entry.task_id), {"owner": entry.owner, "agent": entry.agent, **state}


def _snapshot(content: dict[str, Any]) -> dict[str, Any]:
    snapshot = msgspec.convert(content, tasks.Snapshot)
    return {"owner": snapshot.owner, "agent": snapshot.agent, "state": snapshot.state.value}


@keepers.locker
def _lock(subject: Subject) -> None:
    if subject.kind == "person":
        list(Relay.objects.select_for_update(of=["self"]).filter(entry__owner=subject.name))


@keepers.follower
def _find(plan: Plan) -> None:
    """A task repeats the message that made it, so it goes with whatever that message wrote."""
    owned = TaskEntry.objects.filter(owner=plan.named("person") or "")
    task_ids = set(owned.values_list("task_id", flat=True))
    for revs in paging.batches(plan.revisions):
        task_ids.update(_task_ids(Record.objects.filter(keepers.under(TASKS), delta__in=revs)))
    for address in map(tasks.address, task_ids):
        plan.add_all(keepers.with_parts(address))


@keepers.eraser
def _erase(plan: Plan) -> None:
    """Without their rows, a relay and a delivery under way find nothing more to do."""
    # No index leads from a task's id to its entry, but retention reaches only the oldest.
    entries = TaskEntry.objects.filter(first_rev__lte=max(plan.revisions, default=0))
    for task_ids in plan.names_under(TASKS):
        PushTarget.objects.filter(task_id__in=task_ids).delete()
        entries.filter(task_id__in=task_ids).delete()


@keepers.outlived
def _is_of_a_task_that_ended(record: Record, cutoff_ms: int) -> bool:
    if not record.address.startswith(TASKS):
        return False
    snapshots = Record.objects.filter(address=record.address.partition("/")[0])
    last = snapshots.select_related("delta").order_by("delta", "pk").last()
    return last is None or (
        last.delta.at_ms < cutoff_ms and last.content["task"]["status"]["state"] in wire.TERMINAL
    )


def _task_ids(records: QuerySet[Record]) -> Iterator[str]:
    for address in records.values_list("address", flat=True):
        yield address.removeprefix(TASKS).partition("/")[0]
