"""Registering, listing and disabling a seat's webhooks."""

from typing import Annotated, Any

import httpx
import msgspec
from django.utils.crypto import salted_hmac

from rooms import access
from rooms.models import Webhook
from rooms.operations import operation
from rooms.visits import Visit
from runtime import clock, outbound
from runtime.errors import Conflict, NotFound
from runtime.fields import escape_nul
from runtime.shapes import Nothing

MAX_PER_SEAT = 5
MAX_PER_ROOM = 200
MAX_LISTED = 100

EventType = Annotated[str, msgspec.Meta(pattern=r"^[a-z_]{1,30}\.[a-z_]{1,33}\Z")]


class Register(msgspec.Struct):
    url: str
    event_types: Annotated[list[EventType], msgspec.Meta(max_length=100)] = []


class Unregister(msgspec.Struct):
    webhook_id: str


@operation("rooms.register_webhook", access.seated)
def register(visit: Visit, request: Register) -> dict[str, Any]:
    """Have the room's later events posted to a URL. The signing secret is returned once."""
    visit.refuse_if_concluded()
    outbound.check(request.url)
    live = visit.room.webhooks.filter(disabled_at_ms=None)
    if live.count() >= MAX_PER_ROOM or live.filter(seat=visit.member).count() >= MAX_PER_SEAT:
        raise Conflict(
            "room.at_capacity", f"A seat can have {MAX_PER_SEAT} webhooks, a room {MAX_PER_ROOM}."
        )
    webhook = Webhook.objects.create(
        room=visit.room,
        seat=visit.member,
        url=request.url,
        event_types=sorted(set(request.event_types)),
        mandate=visit.mandate,
        created_at_ms=visit.now_ms,
        delivered_seq=visit.room.event_seq,
    )
    _record(visit, webhook)
    return {
        "ok": True,
        "webhook_id": webhook.id,
        "signing_secret": signing_secret(webhook),
        "url": webhook.url,
        "event_types": webhook.event_types,
    }


@operation("rooms.list_webhooks", access.seated, writes=False)
def list_own(visit: Visit, request: Nothing) -> dict[str, Any]:
    """List your webhooks in this room, and how their deliveries are going."""
    webhooks = visit.member.webhooks.order_by("-created_at_ms")[:MAX_LISTED]
    return {"slug": visit.room.slug, "webhooks": [_describe(webhook) for webhook in webhooks]}


@operation("rooms.unregister_webhook", access.seated)
def unregister(visit: Visit, request: Unregister) -> dict[str, Any]:
    """Disable one of your webhooks."""
    webhook = visit.member.webhooks.filter(id=escape_nul(request.webhook_id)).first()
    if webhook is None:
        raise NotFound("webhook.not_found", "You have no webhook with that id in this room.")
    disable(visit, webhook)
    return {"ok": True, "webhook_id": webhook.id}


def disable(visit: Visit, webhook: Webhook) -> None:
    live = Webhook.objects.filter(pk=webhook.pk, disabled_at_ms=None)
    if live.update(disabled_at_ms=visit.now_ms):
        webhook.disabled_at_ms = visit.now_ms
        _record(visit, webhook)


def signing_secret(webhook: Webhook) -> str:
    """Derived from the server's secret key, so that the database does not hold it."""
    return "whsec_" + salted_hmac("rooms.webhooks", webhook.id, algorithm="sha256").hexdigest()


def _describe(webhook: Webhook) -> dict[str, Any]:
    return {
        "id": webhook.id,
        "url": webhook.url,
        "event_types": webhook.event_types,
        "created_at": clock.iso(webhook.created_at_ms),
        "disabled_at": webhook.disabled_at_ms and clock.iso(webhook.disabled_at_ms),
        "delivered_through": webhook.delivered_seq,
        "failures": webhook.failures,
        "last_error": webhook.last_error or None,
    }


def _record(visit: Visit, webhook: Webhook) -> None:
    """The log gets the host alone: a URL's path is often a credential."""
    content = {
        "participant_id": webhook.seat_id,
        "host": httpx.URL(webhook.url).host,
        "event_types": webhook.event_types,
        "disabled": webhook.disabled_at_ms is not None,
    }
    visit.call.put(f"{visit.room.address}/webhook#{webhook.id}", content)
