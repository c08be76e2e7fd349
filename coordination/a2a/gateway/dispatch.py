"""Handing due relays to this process's event loop. The database is the queue.

A worker holds a relay by postponing its due time. If the worker dies the relay falls due again,
and any other worker, or this one restarted, takes it up.
"""

import asyncio
import logging
import secrets
import threading
from collections import Counter

from django.conf import settings
from django.db.models import Q

from coordination.a2a.gateway.relay import Run
from coordination.models import Relay
from runtime import background, clock, db, pool

logger = logging.getLogger(__name__)

LEASE_MS = 12_000
RENEW_SECONDS = 2
CLAIMS_PER_SWEEP = 100
# A claim passes over a relay that is locked for a moment, as by a subscriber to its task.
CLAIM_PAUSES_SECONDS = (0, 0.01, 0.05, 0.25, 1)

# The relays that this process holds, each with a connection: holder to agent.
_held: dict[str, int] = {}
_claiming = threading.Lock()


def nudge() -> None:
    """Look for due work now. Outside a server process, the next sweep finds it."""
    if background.loop():
        background.spawn(_sweep())


@background.service
async def sweep_periodically() -> None:
    while seconds := settings.GATEWAY_SWEEP_SECONDS:
        try:
            await _sweep()
        except Exception as error:
            logger.warning("Cannot look for gateway tasks (%r)", error)
        await asyncio.sleep(seconds)


async def _sweep() -> None:
    for pause in CLAIM_PAUSES_SECONDS:
        await asyncio.sleep(pause)
        claimed = await pool.run(_claim)
        if claimed is None:
            return
        for relay in claimed:
            background.spawn(_hold(relay))


def _claim() -> list[Relay] | None:
    """None if nothing is due.

    The relays come back with the step that was due, and are stored with the one to resume.
    """
    now_ms, limit = clock.now_ms(), settings.GATEWAY_TASKS_PER_AGENT
    with _claiming:
        busy = Counter(_held.copy().values())
        full = [agent for agent, count in busy.items() if count >= limit]
        # A cancel never queues behind the work that it is to end.
        has_room = Q(step=Relay.Step.CANCEL) | ~Q(agent__in=full)
        due = Relay.objects.filter(has_room, due_at_ms__lte=now_ms)
        if not due.exists():
            return None
        claimed = []
        with db.writing():
            free = due.select_for_update(skip_locked=True, of=["self"]).select_related("agent")
            for relay in free.order_by("due_at_ms")[:CLAIMS_PER_SWEEP]:
                busy[relay.agent_id] += 1
                if relay.step == Relay.Step.CANCEL or busy[relay.agent_id] <= limit:
                    claimed.append(_leased(relay, now_ms))
        _held.update((relay.holder, relay.agent_id) for relay in claimed)
    return claimed


def _leased(relay: Relay, now_ms: int) -> Relay:
    relay.holder, relay.attempts = secrets.token_hex(16), relay.attempts + 1
    Relay.objects.filter(pk=relay.pk).update(
        # A message goes out at most once: an agent's work may not be safe to repeat.
        step=Relay.Step.FOLLOW if relay.step == Relay.Step.SEND else relay.step,
        holder=relay.holder,
        attempts=relay.attempts,
        due_at_ms=now_ms + LEASE_MS,
    )
    return relay


async def _hold(relay: Relay) -> None:
    work = asyncio.ensure_future(Run(relay).perform())
    try:
        while not (await asyncio.wait([work], timeout=RENEW_SECONDS))[0]:
            if not await pool.run(_renew, relay):
                break
        else:
            work.result()
    finally:
        work.cancel()
        del _held[relay.holder]
    # Another task may be waiting for the place, and a failure leaves a cancel to pass on.
    await _sweep()


def _renew(relay: Relay) -> bool:
    with db.writing():
        held = Relay.objects.filter(pk=relay.pk, holder=relay.holder)
        return bool(held.update(due_at_ms=clock.now_ms() + LEASE_MS))
