"""A load generator lean enough to share two cores with what it measures."""

import asyncio
import statistics
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import msgspec

WARM_UP_SECONDS = 2


class Response(NamedTuple):
    status: int
    head: bytes
    body: bytes

    def json(self) -> Any:
        return msgspec.json.decode(self.body)

    def header(self, name: str) -> str:
        lines = (line.partition(": ") for line in self.head.decode().splitlines())
        return next((value for key, _, value in lines if key.lower() == name.lower()), "")


class Connection:
    """One keep-alive HTTP/1.1 connection, for responses that state their length."""

    def __init__(self, url: str) -> None:
        self.address = urlsplit(url)

    async def __aenter__(self) -> "Connection":
        self.reader, self.writer = await asyncio.open_connection(
            self.address.hostname, self.address.port
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        self.writer.close()

    def send(
        self, path: str, headers: dict[str, str], body: object = None, method: str = ""
    ) -> None:
        content = b"" if body is None else msgspec.json.encode(body)
        method = method or ("GET" if body is None else "POST")
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        head = (
            f"{method} {path} HTTP/1.1\r\nHost: {self.address.netloc}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(content)}\r\n{lines}\r\n"
        )
        self.writer.write(head.encode() + content)

    async def receive(self) -> Response:
        head = await self.reader.readuntil(b"\r\n\r\n")
        length = head.lower().partition(b"content-length:")[2].partition(b"\r")[0]
        return Response(int(head[9:12]), head, await self.reader.readexactly(int(length)))

    async def call(self, path: str, headers: dict[str, str], body: object = None) -> Any:
        """The parsed body. Anything but a 200 fails the run."""
        self.send(path, headers, body)
        response = await self.receive()
        if response.status != 200:
            raise RuntimeError(f"{path}: {response.status} {response.body[:500]!r}")
        return response.json()


Step = Callable[[Connection], Awaitable[object]]


@dataclass(frozen=True)
class Round:
    per_second: float
    median_ms: float


async def closed_loop(url: str, steps: Sequence[Step], seconds: float) -> Round:
    """Repeat each step on a connection of its own, counting those that end within the time.

    The clock starts after a warm-up, when the work that the end cuts off is also under way.
    """
    latencies: list[float] = []

    async def repeat(number: int, step: Step) -> None:
        # Connections that arrive in one burst are all accepted by the same worker.
        await asyncio.sleep(number / len(steps) * WARM_UP_SECONDS / 2)
        async with Connection(url) as connection:
            while (began := time.perf_counter()) < stop_at:
                await step(connection)
                if stop_at - seconds <= (ended := time.perf_counter()) <= stop_at:
                    latencies.append(ended - began)

    stop_at = time.perf_counter() + WARM_UP_SECONDS + seconds
    await asyncio.gather(*(repeat(number, step) for number, step in enumerate(steps)))
    return Round(len(latencies) / seconds, statistics.median(latencies) * 1000)
