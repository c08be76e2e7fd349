"""ListTasks: a principal's tasks at one endpoint, newest status first."""

from typing import Any

from django.db.models import Q, QuerySet
from msgspec.structs import replace

from coordination.a2a import tasks, updates, wire
from coordination.a2a.exchange import Exchange
from coordination.models import TaskEntry
from provenance import authority
from runtime import clock, db


def page(exchange: Exchange, request: wire.TaskFilter) -> dict[str, Any]:
    with db.snapshot():
        exchange.call.read_rev = authority.now().rev
        matching = _matching(exchange, request)
        entries = list(_after(matching, request.page_token)[: request.page_size + 1])
        shown = [_shown(exchange, entry, request) for entry in entries[: request.page_size]]
        total = matching.count()
    token = ""
    if len(entries) > request.page_size:
        token = f"{entries[-2].status_at_ms}-{entries[-2].first_rev}"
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


def _shown(exchange: Exchange, entry: TaskEntry, request: wire.TaskFilter) -> wire.Task:
    task = tasks.read(exchange.call, entry.agent, entry.task_id).task
    task = updates.with_history(task, request.history_length)
    return task if request.include_artifacts else replace(task, artifacts=[])
