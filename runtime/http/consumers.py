"""Sending responses, and the Channels consumer that finishes parked ones."""

import asyncio
from contextlib import aclosing
from typing import Any

from channels.consumer import AsyncConsumer
from django.http.response import HttpResponseBase

from runtime.http import observing
from runtime.http.responses import EventStream, Parked

# Shorter than the five seconds after which the official Python A2A client gives up.
KEEP_ALIVE_SECONDS = 3


async def send_whole(send: Any, response: HttpResponseBase) -> None:
    body = getattr(response, "content", b"")
    await _send_start(send, response, (b"content-length", b"%d" % len(body)))
    await send({"type": "http.response.body", "body": body})


async def _send_start(send: Any, response: HttpResponseBase, *extra: tuple[bytes, bytes]) -> None:
    headers = [(name.encode(), value.encode("latin-1")) for name, value in response.items()]
    headers += [(b"x-content-type-options", b"nosniff"), *extra]
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})


class ParkedConsumer(AsyncConsumer):
    """Waits for a parked answer or relays a stream, until it ends or the client leaves."""

    def __init__(self, response: Parked | EventStream) -> None:
        self.response: HttpResponseBase = response

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        # The process has one subscription (see `wakeups`), so no channel is opened per consumer.
        self.base_send, self._wants_body = send, scope["method"] != "HEAD"
        answering = asyncio.ensure_future(self._answer())
        disconnect = asyncio.ensure_future(receive())
        observing.PARKED.inc()
        try:
            await asyncio.wait((answering, disconnect), return_when=asyncio.FIRST_COMPLETED)
            if answering.done():
                answering.result()
        finally:
            observing.PARKED.dec()
            answering.cancel()
            disconnect.cancel()

    async def _answer(self) -> None:
        while isinstance(parked := self.response, Parked):
            self.response = await parked.resolve()
        if isinstance(self.response, EventStream) and self._wants_body:
            await self._relay(self.response)
        else:
            await send_whole(self.send, self.response)

    async def _relay(self, stream: EventStream) -> None:
        await _send_start(self.send, stream)
        keeping_alive = asyncio.ensure_future(self._keep_alive())
        try:
            async with aclosing(stream.frames) as frames:
                async for frame in frames:
                    await self._send_chunk(frame)
        finally:
            keeping_alive.cancel()
        await self.send({"type": "http.response.body"})

    async def _keep_alive(self) -> None:
        while True:
            await asyncio.sleep(KEEP_ALIVE_SECONDS)
            await self._send_chunk(b": keep-alive\n\n")

    async def _send_chunk(self, chunk: bytes) -> None:
        await self.send({"type": "http.response.body", "body": chunk, "more_body": True})
