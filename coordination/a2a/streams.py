"""Waiting on a gateway task. Everything is read from the log, so any worker can serve it."""

import time
from collections.abc import AsyncGenerator, Callable
from dataclasses import dataclass

from django.http.response import HttpResponseBase

from coordination.a2a import tasks, wire
from coordination.a2a.errors import A2AError, Reason, task_not_found
from coordination.a2a.exchange import Exchange
from coordination.a2a.gateway import journal
from coordination.a2a.tasks import Snapshot
from coordination.models import Relay
from provenance import log, signing
from provenance.log import Answer
from provenance.models import Manifest
from runtime import canonical, db, pool, wakeups
from runtime.http.responses import EventStream, Parked, as_refusal, json_response, sse
from runtime.wakeups import Sleep

# A send stream holds its first frame this long, to see if the agent answers with a bare message.
FIRST_FRAME_SECONDS = 3
FRAMES_PER_CHECK = 50
# Without Redis, no wake-up announces what a command did, such as removing the agent.
RECHECK_SECONDS = 5
# Proxies refuse long headers, and the trail of a busy task can be long.
MAX_HEADER_MANIFEST_BYTES = 2048


def when_settled(exchange: Exchange, task_id: str, history_length: int | None) -> Parked:
    def check() -> HttpResponseBase | Sleep:
        try:
            snapshot = tasks.read(exchange.renew(), exchange.agent_name, task_id)
            if snapshot.state in wire.SETTLED or wakeups.is_closing():
                return json_response(exchange.attest(snapshot.as_answer(history_length)))
        except Exception as error:
            return exchange.refuse(error)
        return Sleep([journal.settled_topic(task_id)], RECHECK_SECONDS)

    return Parked(lambda: wakeups.until(check))


def of_send(exchange: Exchange, snapshot: Snapshot, reply: bytes) -> EventStream:
    feed = _Feed(exchange, snapshot.task.id, snapshot.updates, wire.SETTLED, exchange.attest)
    give_up_at = time.monotonic() + FIRST_FRAME_SECONDS

    def opening() -> list[bytes] | Sleep:
        current = tasks.read(exchange.renew(), exchange.agent_name, feed.task_id)
        if current.is_message:
            feed.has_ended = True
            return [exchange.attest(current.as_answer(None))]
        is_named = Relay.objects.filter(pk=feed.task_id).exclude(upstream_task_id="").exists()
        if is_named or current.state in wire.TERMINAL:
            return [reply]
        seconds = give_up_at - time.monotonic()
        return Sleep([snapshot.address], seconds) if seconds > 0 else [reply]

    return EventStream(feed.frames(opening))


def subscribe(exchange: Exchange, request: wire.TaskQuery) -> EventStream:
    call = exchange.call
    snapshot = tasks.read(call, exchange.agent_name, request.id)
    if snapshot.state in wire.TERMINAL:
        raise A2AError(Reason.UNSUPPORTED_OPERATION, f"The task is already {snapshot.state}.")
    opening = wire.Frame(task=snapshot.task)
    own_manifest = log.attest(call, opening).manifest
    # A2A promises all subscribers equal frames, so theirs leave out the id that tells them apart.
    call.request_sha = canonical.sha({k: v for k, v in exchange.request.items() if k != "id"})
    call.read_rev = max(step.rev or 0 for step in call.trail)

    def sign(frame: wire.Frame) -> bytes:
        return exchange.framed(_shared_answer(exchange, request.id, frame))

    first = sign(opening)
    feed = _Feed(exchange, request.id, snapshot.updates, wire.TERMINAL, sign)
    stream = EventStream(feed.frames(lambda: [first]))
    if len(own_manifest) <= MAX_HEADER_MANIFEST_BYTES:
        stream["Provenance-Manifest"] = signing.encode_base64url(own_manifest)
    return stream


def _shared_answer(exchange: Exchange, task_id: str, frame: wire.Frame) -> Answer[wire.Frame]:
    """The first subscriber to need a frame has it signed; the others get the same manifest."""
    call, body = exchange.call, canonical.dumps(frame)
    stored = Manifest.objects.filter(result_sha=canonical.sha256_hex(body), rev=call.read_rev)
    with db.writing():
        journal.lock(task_id)
        for manifest in stored.filter(operation=call.operation):
            signed = manifest.document or {}
            bound_to = (signed.get("request_sha"), signed.get("capability_envelope_sha"))
            if manifest.body and bound_to == (call.request_sha, call.envelope_sha):
                return Answer(frame, body, bytes(manifest.body))
        return log.attest(call, frame)


@dataclass
class _Feed:
    exchange: Exchange
    task_id: str
    sent: int
    final_states: frozenset[wire.State]
    sign: Callable[[wire.Frame], bytes]
    has_ended: bool = False

    async def frames(
        self, opening: Callable[[], list[bytes] | Sleep]
    ) -> AsyncGenerator[bytes, None]:
        check = opening
        try:
            while True:
                yield b"".join(map(sse, await wakeups.until(check)))
                if self.has_ended:
                    return
                check = self._next
        except Exception as error:
            yield sse(await pool.run(self.exchange.refusal, as_refusal(error)))

    def _next(self) -> list[bytes] | Sleep:
        call = self.exchange.renew()
        replies = []
        for record, frame in tasks.updates_after(
            self.task_id, self.sent, call.read_rev, FRAMES_PER_CHECK
        ):
            call.trail.clear()
            call.read_rev = record.rev
            tasks.show(call, call.capability, [record])
            replies.append(self.sign(frame))
            self.sent += 1
            if frame.status_update and frame.status_update.status.state in self.final_states:
                self.has_ended = True
                break
        self.has_ended |= wakeups.is_closing()
        if replies or self.has_ended:
            return replies
        if not Relay.objects.filter(pk=self.task_id).exists():
            raise task_not_found()
        return Sleep([tasks.address(self.task_id)], RECHECK_SECONDS)
