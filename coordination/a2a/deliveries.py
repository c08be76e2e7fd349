"""Posting a task's updates to its push configurations: in order, and at least once."""

import asyncio
import logging
from contextlib import suppress

import httpx
from django.db.models import F

from coordination.a2a import tasks, wire
from coordination.models import PushTarget
from provenance import authority, log, signing
from provenance.calls import Call
from provenance.log import Answer
from runtime import clock, db, jobs, outbound
from runtime.errors import Internal, Refusal

logger = logging.getLogger(__name__)

TARGETS_PER_ROUND = 50
FRAMES_PER_ROUND = 20
ROUND_SECONDS = 10
CLAIM_MS = 60_000
# The pause doubles from a second, so the last attempt comes after about 17 minutes.
MAX_FAILURES = 10

Frames = list[Answer[wire.Frame]]


@jobs.every(1, "a2a-push", may_stall=True)
def deliver_due() -> None:
    while targets := _claim():
        batches = []
        for target in targets:
            with jobs.contained(target.address):
                batches.append((target, _signed_frames(target)))
        for (target, frames), sent in zip(batches, asyncio.run(_post_all(batches)), strict=True):
            _note_progress(target, len(frames), sent)


def _claim() -> list[PushTarget]:
    now_ms = clock.now_ms()
    due = PushTarget.objects.filter(delivered__lt=F("wanted"), not_before_ms__lte=now_ms)
    if not due.exists():
        return []
    with db.writing():
        oldest = due.select_for_update(skip_locked=True).order_by("not_before_ms")
        targets = list(oldest[:TARGETS_PER_ROUND])
        due.filter(pk__in=[each.pk for each in targets]).update(not_before_ms=now_ms + CLAIM_MS)
    return targets


def _signed_frames(target: PushTarget) -> Frames:
    """Nothing, if the owner may no longer read the task."""
    try:
        actor = authority.now().authority.actor(target.owner)
        call = Call.begin(actor, "a2a.push", target.address)
        if not target.agent:
            return [log.attest(call, tasks.read(call, "", target.task_id).as_answer(None))]
        call.require(f"delegate:agent/{target.agent}")
    except Internal:
        raise
    except Refusal:
        return []
    frames, limit = [], 1 if target.failures else FRAMES_PER_ROUND
    for record, frame in tasks.updates_after(
        target.task_id, target.delivered, call.read_rev, limit
    ):
        call.trail.clear()
        tasks.show(call, call.capability, [record])
        frames.append(log.attest(call, frame))
    return frames


async def _post_all(batches: list[tuple[PushTarget, Frames]]) -> list[int]:
    async with outbound.async_client() as client:
        return await asyncio.gather(
            *(_post(client, each.config, frames) for each, frames in batches)
        )


async def _post(client: httpx.AsyncClient, config: wire.PushConfig, frames: Frames) -> int:
    """How many frames the receiver accepted."""
    headers = {"Content-Type": "application/json"}
    if config.token:
        headers["X-A2A-Notification-Token"] = config.token
    if auth := config.authentication:
        headers["Authorization"] = f"{auth.scheme} {auth.credentials}".strip()
    sent = 0
    with suppress(*outbound.FAILURES):
        async with asyncio.timeout(ROUND_SECONDS):
            for frame in frames:
                headers["Provenance-Manifest"] = signing.encode_base64url(frame.manifest)
                async with client.stream(
                    "POST", config.url, content=frame.body, headers=headers
                ) as response:
                    response.raise_for_status()
                sent += 1
    return sent


def _note_progress(target: PushTarget, offered: int, sent: int) -> None:
    delivered, failures, not_before_ms = target.delivered + sent, 0, 0
    if offered and not sent and target.failures < MAX_FAILURES:
        failures = target.failures + 1
        not_before_ms = clock.now_ms() + 1000 * 2**target.failures
    elif not sent:
        logger.warning("Gave up the pending push deliveries of %s", target.address)
        delivered = target.wanted
    with db.writing():
        PushTarget.objects.filter(pk=target.pk).update(
            delivered=delivered, failures=failures, not_before_ms=not_before_ms
        )
