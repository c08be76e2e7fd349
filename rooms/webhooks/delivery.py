"""Posting events to webhooks: in order, at least once, and with growing pauses after a failure."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass

import httpx
from django.db.models import F, Q

from provenance import authority
from provenance.actors import Actor
from rooms import access, events
from rooms.mandates import trust
from rooms.models import Webhook
from rooms.operations import NoSuchRoom, operation
from rooms.visits import Caller, Visit
from rooms.webhooks import signature, subscriptions
from runtime import canonical, clock, db, jobs, outbound
from runtime.errors import Refusal, Unavailable

RETRY_SECONDS = (1, 5, 30, 120, 600, 3600, 6 * 3600, 16 * 3600)
WEBHOOKS_PER_RUN = 100
EVENTS_PER_BATCH = 200
BYTES_PER_BATCH = 512 * 1024
# A run starts no request after this long, so that it ends while its claims still hold.
RUN_SECONDS = 2
# Longer than any run. If a worker dies, another takes over after this.
CLAIM_MS = 60_000


@dataclass
class Batch:
    webhook: Webhook
    pending: list[events.Stored]
    error: str = ""


@jobs.every(1, "webhooks", may_stall=True)
def deliver_due() -> None:
    now_ms = clock.now_ms()
    due = Webhook.objects.filter(
        Q(delivered_seq__lt=F("room__event_seq")) | Q(room__concluded_at_ms__isnull=False),
        disabled_at_ms=None,
        next_attempt_at_ms__lte=now_ms,
    ).select_related("room", "seat")
    batches = []
    for webhook in due.order_by("next_attempt_at_ms")[:WEBHOOKS_PER_RUN]:
        with jobs.contained(f"webhook {webhook.pk}"):
            if _claim(webhook, now_ms) and (batch := _prepare(webhook, now_ms)):
                batches.append(batch)
    if batches:
        _deliver(batches)


def _claim(webhook: Webhook, now_ms: int) -> bool:
    unclaimed = Webhook.objects.filter(pk=webhook.pk, next_attempt_at_ms=webhook.next_attempt_at_ms)
    with db.writing():
        return bool(unclaimed.update(next_attempt_at_ms=now_ms + CLAIM_MS))


def _prepare(webhook: Webhook, now_ms: int) -> Batch | None:
    """A webhook is a standing read, so it ends with the credential that registered it."""
    in_force = authority.now().authority
    try:
        if webhook.seat.principal_name:
            in_force.actor(webhook.seat.principal_name)
        if webhook.mandate:
            trust.check_standing(webhook.mandate, in_force, now_ms)
    except Unavailable as refusal:
        return Batch(webhook, [], refusal.message)
    except Refusal as refusal:
        _end(webhook, refusal.message)
        return None
    pending = events.after(webhook.room, webhook.delivered_seq, EVENTS_PER_BATCH, BYTES_PER_BATCH)
    if not pending:
        _end(webhook, "")
        return None
    return Batch(webhook, pending)


def _deliver(batches: list[Batch]) -> None:
    """Each webhook is released as soon as its own receiver has answered."""
    stop_at = time.monotonic() + RUN_SECONDS
    with asyncio.Runner() as runner:
        sending = {runner.get_loop().create_task(_send(each, stop_at)): each for each in batches}
        while sending:
            # The loop stands still between these runs, which is when the ORM may be used.
            done, _ = runner.run(asyncio.wait(sending, return_when=asyncio.FIRST_COMPLETED))
            for task in done:
                batch = sending.pop(task)
                with jobs.contained(f"webhook {batch.webhook.pk}"):
                    task.result()
                    _conclude(batch)


async def _send(batch: Batch, stop_at: float) -> None:
    webhook = batch.webhook
    async with outbound.async_client() as client:
        for stored in batch.pending:
            if stored.event and (not webhook.event_types or stored.type in webhook.event_types):
                batch.error = await _post(client, webhook, stored.event)
                if batch.error:
                    return
            webhook.delivered_seq, webhook.failures = stored.seq, 0
            if time.monotonic() > stop_at:
                return


async def _post(client: httpx.AsyncClient, webhook: Webhook, event: dict[str, object]) -> str:
    """Why the event was not delivered; empty if it was. The receiver's body is never read."""
    body = canonical.dumps({**event, "slug": webhook.room.slug, "webhook_id": webhook.id})
    secret = subscriptions.signing_secret(webhook)
    headers = {
        "Content-Type": "application/json",
        "Webhook-Id": str(event["id"]),
        "Webhook-Signature": signature.sign(secret, body, clock.now_ms() // 1000),
    }
    try:
        async with (
            asyncio.timeout(outbound.TIMEOUT_SECONDS),
            client.stream("POST", webhook.url, content=body, headers=headers) as response,
        ):
            return "" if response.is_success else f"HTTP {response.status_code}"
    except outbound.FAILURES as error:
        return outbound.describe_failure(error)


def _conclude(batch: Batch) -> None:
    webhook = batch.webhook
    failures = webhook.failures + 1 if batch.error else 0
    pause_ms = 1000 * RETRY_SECONDS[min(failures, len(RETRY_SECONDS)) - 1] if failures else 0
    with db.writing():
        Webhook.objects.filter(pk=webhook.pk).update(
            delivered_seq=webhook.delivered_seq,
            failures=failures,
            last_error=batch.error,
            next_attempt_at_ms=clock.now_ms() + pause_ms,
        )
    if failures > len(RETRY_SECONDS):
        _end(webhook, batch.error)


def _end(webhook: Webhook, reason: str) -> None:
    caller = Caller(operator=Actor.system("webhooks"))
    with suppress(NoSuchRoom):
        _disable.run(caller, webhook.room.slug, _Ending(webhook.id, reason))


@dataclass
class _Ending:
    webhook_id: str
    reason: str


@operation("rooms.end_webhook", access.server_operator)
def _disable(visit: Visit, request: _Ending) -> dict[str, str]:
    webhook = visit.room.webhooks.get(id=request.webhook_id)
    webhook.last_error = request.reason
    webhook.save(update_fields=["last_error"])
    subscriptions.disable(visit, webhook)
    return {"webhook_id": webhook.id}
