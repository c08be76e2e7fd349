"""ListTasks: a principal's tasks at one endpoint, newest status first."""

from typing import Any

from django.db.models import Q, QuerySet
from msgspec.structs import replace

from coordination.a2a import tasks, updates, wire
from coordination.a2a.exchange import Exchange
from coordination.a2a.tasks import Snapshot
from coordination.models import TaskEntry
from provenance import authority, records
from provenance.calls import Call
from provenance.models import Record
from runtime import clock, db


def page(exchange: Exchange, request: wire.TaskFilter) -> dict[str, Any]:
    call = exchange.call
    with db.snapshot():
        call.read_rev = authority.now().rev
        matching = _matching(exchange, request)
        entries = list(_after(matching, request.page_token)[: request.page_size + 1])
        found = (tasks.find(call, each.agent, each.task_id, call.read_rev) for each in entries)
        fitting, has_more = records.within_budget(found, request.page_size, _size)
        total = matching.count()
    shown = [_shown(call, snapshot, sources, request) for snapshot, sources in fitting]
    token = ""
    if has_more:
        last = entries[len(shown) - 1]
        token = f"{last.status_at_ms}-{last.first_rev}"
    return {
        "tasks": shown,
        "nextPageToken": token,
        "pageSize": request.page_size,
        "totalSize": total,
    }


def _matching(exchange: Exchange, request: wire.TaskFilter) -> QuerySet[TaskEntry]:
    grants = exchange.call.actor.grants
    granted = Q(capability__in=grants)
    for grant in grants:
        if grant.endswith("/*"):
            granted |= Q(capability__startswith=grant.removesuffix("*"))
    owner, agent = exchange.owner, exchange.agent_name
    entries = TaskEntry.objects.filter(granted, owner=owner, agent=agent)
    if request.context_id:
        entries = entries.filter(context_sha=tasks.context_sha(owner, agent, request.context_id))
    if request.status not in ("", wire.ANY_STATE):
        entries = entries.filter(state=request.status)
    if since := request.status_timestamp_after:
        entries = entries.filter(status_at_ms__gte=clock.from_datetime(since))
    return entries.order_by("-status_at_ms", "-first_rev")


def _after(entries: QuerySet[TaskEntry], token: str) -> QuerySet[TaskEntry]:
    if not token:
        return entries
    at_ms, rev = map(int, token.split("-"))
    return entries.filter(status_at_ms__lte=at_ms).exclude(status_at_ms=at_ms, first_rev__gte=rev)


def _size(found: tuple[Snapshot, list[Record]]) -> int:
    return sum(map(records.size, found[1]))


def _shown(
    call: Call, snapshot: Snapshot, sources: list[Record], request: wire.TaskFilter
) -> wire.Task:
    call.require(snapshot.reading)
    tasks.show(call, snapshot.reading, sources)
    task = updates.with_history(snapshot.task, request.history_length)
    return task if request.include_artifacts else replace(task, artifacts=[])
