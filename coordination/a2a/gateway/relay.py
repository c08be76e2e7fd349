"""Carrying out one relay's step: send a message and log what comes back, or pass on a cancel.

All waiting happens on the event loop. A thread and the relay's lock are taken only to write.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import replace as replace_fields

from msgspec.structs import replace

from coordination.a2a import tasks, updates, upstream, wire
from coordination.a2a.gateway import journal
from coordination.a2a.gateway.translation import Translation, ids_in
from coordination.a2a.upstream import Upstream, UpstreamFailure, UpstreamRefusal
from coordination.models import GatewayAgent, Relay
from provenance import log
from provenance.actors import Actor
from provenance.calls import Call
from runtime import clock, db, pool, wakeups

MAX_ATTEMPTS = 5
FIRST_POLL_SECONDS = 0.05
LONGEST_POLL_SECONDS = 2
# About three seconds of them, from the first pause.
MAX_FAILED_POLLS = 6
CANCEL_SECONDS = 10
# An agent may leave AUTH_REQUIRED without a further message, so that state is still watched.
DONE = wire.TERMINAL | {wire.State.INPUT_REQUIRED}

GATEWAY = Actor.system("gateway")
AGENT_OUTPUT = replace_fields(GATEWAY, origin="ai")


class Superseded(Exception):
    """The task was cancelled or continued, or another worker has taken it over."""


@asynccontextmanager
async def connect(agent: GatewayAgent) -> AsyncIterator[Upstream]:
    async with upstream.new_client() as client:
        yield Upstream(client, agent.endpoint, agent.tenant, agent.token)


class Run:
    # The task as this run last wrote it. While it holds the relay, no one else adds to it.
    snapshot: tasks.Snapshot
    translation: Translation

    def __init__(self, relay: Relay) -> None:
        self.relay = relay
        self.agent = relay.agent
        self.holder = relay.holder

    async def perform(self) -> None:
        async with connect(self.agent) as self.upstream:
            with suppress(Superseded):
                if self.relay.step != Relay.Step.CANCEL:
                    await self._relay_or_fail()
                if self.relay.step == Relay.Step.CANCEL and self.relay.holder:
                    await self._cancel()

    async def _relay_or_fail(self) -> None:
        await pool.run(self._load)
        try:
            async with asyncio.timeout(self.agent.timeout_seconds) as self.deadline:
                await self._relay()
        except TimeoutError:
            if self.snapshot.state == wire.State.AUTH_REQUIRED:
                await pool.run(self._release)
                return
            text = f"The agent made no progress for {self.agent.timeout_seconds} seconds."
            await pool.run(self._fail, UpstreamFailure("upstream.timeout", text))
        except UpstreamFailure as failure:
            await pool.run(self._fail, failure)

    async def _relay(self) -> None:
        if self.relay.step == Relay.Step.SEND:
            await self._send()
        elif not self.relay.upstream_task_id or self.relay.attempts > MAX_ATTEMPTS:
            text = "The server stopped during this task and cannot find it again at the agent."
            raise UpstreamFailure("gateway.interrupted", text)
        await self._poll()

    async def _send(self) -> None:
        request = await pool.run(self.translation.outgoing, self.snapshot, self.relay)
        streaming, heard = self.agent.card.capabilities.streaming, False
        try:
            async with aclosing(self.upstream.send(request, streaming=streaming)) as frames:
                async for frame in frames:
                    # A continued task's stream may open with the state from before the message.
                    is_stale = streaming and request.message.task_id and not heard
                    heard = True
                    if is_stale and frame.task and frame.task.status.state in wire.INTERRUPTED:
                        continue
                    await self._take(frame)
                    if not self._is_following:
                        return
        except UpstreamFailure as failure:
            # A stream that broke off is carried on by polling.
            if not heard or failure.reason != upstream.UNAVAILABLE:
                raise
        if not heard:
            raise upstream.nonsense("it is empty")

    async def _poll(self) -> None:
        pause, failures = FIRST_POLL_SECONDS, 0
        while self._is_following:
            await asyncio.sleep(pause)
            pause = min(2 * pause, LONGEST_POLL_SECONDS)
            try:
                task = await self.upstream.get(self.relay.upstream_task_id)
            except UpstreamFailure as failure:
                failures += 1
                if failure.reason != upstream.UNAVAILABLE or failures >= MAX_FAILED_POLLS:
                    raise
            else:
                failures = 0
                await self._take(wire.Frame(task=task))

    async def _cancel(self) -> None:
        try:
            if self.relay.upstream_task_id:
                async with asyncio.timeout(CANCEL_SECONDS):
                    await self.upstream.cancel(self.relay.upstream_task_id)
        except UpstreamRefusal:
            pass
        except (UpstreamFailure, TimeoutError):
            if self.relay.attempts < MAX_ATTEMPTS:
                # The lease runs out, and the step falls due again.
                return
        await pool.run(self._release)

    @property
    def _is_following(self) -> bool:
        return self.relay.step in (Relay.Step.SEND, Relay.Step.FOLLOW)

    async def _take(self, frame: wire.Frame) -> None:
        task_id, context_id = ids_in(frame)
        known = self.snapshot.task
        changes = list(self.translation.incoming(known, frame))
        if self.relay.upstream_task_id:
            if task_id not in ("", self.relay.upstream_task_id):
                raise upstream.nonsense("it is about another task")
        else:
            await pool.run(self._bind, task_id, context_id)
            if frame.message:
                self.snapshot = replace(self.snapshot, is_message=True)
                answer = wire.Status(wire.State.COMPLETED, self.translation.message(frame.message))
                changes = [updates.status_frame(known, answer)]
        for change in changes:
            if self._is_following:
                await pool.run(self._log, change)
                loop = asyncio.get_running_loop()
                self.deadline.reschedule(loop.time() + self.agent.timeout_seconds)

    def _load(self) -> None:
        self.snapshot, _ = tasks.load(self.relay.task_id)
        self.translation = Translation.of(self.snapshot)

    def _lock(self) -> Relay:
        current = journal.lock(self.relay.task_id)
        if current.holder != self.holder:
            raise Superseded
        self.relay = current
        return current

    def _bind(self, task_id: str, context_id: str) -> None:
        with db.writing():
            relay = self._lock()
            relay.upstream_task_id, relay.upstream_context_id = task_id, context_id
            relay.save()
        wakeups.wake([self.snapshot.address])

    def _log(self, frame: wire.Frame) -> None:
        call = self._begin(AGENT_OUTPUT, "gateway.update")

        def write() -> wire.Frame:
            relay = self._lock()
            if not self._is_following:
                return frame
            try:
                snapshot = journal.append(call, relay, self.snapshot, frame)
            except updates.UnknownArtifact as error:
                raise upstream.nonsense(error) from None
            if relay.size > journal.MAX_TASK_BYTES:
                text = f"The task has grown past {journal.MAX_TASK_BYTES} bytes."
                raise UpstreamFailure("upstream.too_large", text)
            if snapshot.state in wire.SETTLED:
                journal.save(call, snapshot)
            if snapshot.state in DONE:
                relay.schedule(Relay.Step.IDLE, call.now_ms)
            relay.attempts = 0
            relay.save()
            self.snapshot = snapshot
            return frame

        log.commit(call, write)

    def _fail(self, failure: UpstreamFailure) -> None:
        call = self._begin(GATEWAY, "gateway.fail")
        status = journal.explained(wire.State.FAILED, failure.reason, str(failure))
        log.commit(call, lambda: journal.end(call, self._lock(), status).task)

    def _release(self) -> None:
        with db.writing():
            relay = self._lock()
            relay.schedule(Relay.Step.IDLE, clock.now_ms())
            relay.save()

    def _begin(self, actor: Actor, operation: str) -> Call:
        call = Call.begin(actor, operation, sha=self.relay.request_sha)
        call.envelope_sha, call.capability = self.relay.envelope_sha, self.agent.capability
        return call
