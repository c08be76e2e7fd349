"""Push configurations. Their addresses and secrets stay out of the log."""

from typing import Any
from urllib.parse import urlsplit

from msgspec.structs import replace

from coordination.a2a import tasks, wire
from coordination.a2a.errors import A2AError, Reason
from coordination.a2a.exchange import Exchange
from coordination.a2a.gateway import journal
from coordination.a2a.tasks import Snapshot
from coordination.models import PushTarget
from provenance import records
from provenance.calls import Call
from runtime import canonical, outbound
from runtime.errors import Conflict, Invalid

MAX_PER_TASK = 10


def register(
    call: Call, snapshot: Snapshot, config: wire.PushConfig, *, is_news: bool = False
) -> wire.PushConfig:
    """Deliver the updates that follow `snapshot` or, with `is_news`, the finished task itself."""
    outbound.check(config.url)
    task_id = snapshot.task.id
    config = replace(config, task_id=task_id, id=config.id or _key(config.url))
    targets = {target.key: target for target in PushTarget.objects.filter(task_id=task_id)}
    target = targets.get(key := _key(config.id))
    if target is None:
        if len(targets) >= MAX_PER_TASK:
            raise Conflict("push.too_many", f"A task takes {MAX_PER_TASK} push configurations.")
        target = PushTarget(task_id=task_id, key=key, owner=snapshot.owner, agent=snapshot.agent)
        target.delivered, target.wanted = snapshot.updates, snapshot.updates + is_news
    elif target.config == config:
        return _shown(call, target)
    target.config = config
    target.save()
    call.put(target.address, {"host": urlsplit(config.url).hostname})
    return _without_credentials(config)


def create(exchange: Exchange, config: wire.PushConfig) -> wire.PushConfig:
    if not config.task_id:
        raise Invalid("Object missing required field `taskId`")
    return register(exchange.call, _for_change(exchange, config.task_id), config)


def delete(exchange: Exchange, query: wire.PushConfigQuery) -> dict[str, Any]:
    _for_change(exchange, query.task_id)
    if target := PushTarget.objects.filter(task_id=query.task_id, key=_key(query.id)).first():
        target.delete()
        exchange.call.put(target.address, None)
    return {}


def get(exchange: Exchange, query: wire.PushConfigQuery) -> wire.PushConfig:
    _authorised(exchange, query.task_id)
    target = PushTarget.objects.filter(task_id=query.task_id, key=_key(query.id)).first()
    if target is None:
        raise A2AError(Reason.TASK_NOT_FOUND, "The task has no push configuration with this id.")
    return _shown(exchange.call, target)


def page(exchange: Exchange, query: wire.PushConfigFilter) -> dict[str, Any]:
    _authorised(exchange, query.task_id)
    targets = PushTarget.objects.filter(task_id=query.task_id).order_by("pk")
    return {"configs": [_shown(exchange.call, target) for target in targets], "nextPageToken": ""}


def _authorised(exchange: Exchange, task_id: str) -> Snapshot:
    snapshot, _ = tasks.find(exchange.call, exchange.agent_name, task_id)
    exchange.call.require(snapshot.reading)
    return snapshot


def _for_change(exchange: Exchange, task_id: str) -> Snapshot:
    snapshot = _authorised(exchange, task_id)
    if not snapshot.agent:
        # The server's own tasks have no row to lock, and no other writer.
        exchange.call.revision()
        return snapshot
    journal.lock(task_id)
    return tasks.load(task_id)[0]


def _shown(call: Call, target: PushTarget) -> wire.PushConfig:
    if record := records.at(target.address):
        call.read_rev = max(call.read_rev, record.rev)
        call.cite(record)
    return _without_credentials(target.config)


def _without_credentials(config: wire.PushConfig) -> wire.PushConfig:
    scheme = config.authentication and wire.Authentication(config.authentication.scheme)
    return replace(config, authentication=scheme)


def _key(text: str) -> str:
    return canonical.sha(text)[:32]
