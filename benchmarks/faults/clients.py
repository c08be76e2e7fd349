"""Agents that keep trying, on any server, until each call has a definite answer."""

import asyncio
import random
import time
import uuid
from datetime import datetime
from typing import Any

from benchmarks.faults.history import Told, TurnTaken
from benchmarks.load import Connection, Response
from benchmarks.workloads import Agent
from provenance.verify import EXTENSION_URI, manifest_from_header
from provenance.verify.merkle import leaf_hash
from runtime import canonical, clock

LEASE_SECONDS = 8
GIVE_UP_SECONDS = 120
JSON_RPC_INTERNAL_ERROR = b'"error":{"code":-32603'


class Client:
    def __init__(self, urls: list[str], told: Told, seed: int) -> None:
        self.urls, self.told, self.random = urls, told, random.Random(seed)
        self.connection: Connection | None = None
        self.last_sent_at = 0.0

    async def call(self, path: str, headers: dict[str, str], body: object = None) -> Response:
        async with asyncio.timeout(GIVE_UP_SECONDS):
            while (response := await self._try(path, headers, body)) is None:
                self.told.failed_attempts += 1
                await asyncio.sleep(0.1)
        self.told.operations += 1
        return response

    async def _try(self, path: str, headers: dict[str, str], body: object) -> Response | None:
        try:
            if self.connection is None:
                self.connection = await Connection(self.random.choice(self.urls)).__aenter__()
            self.last_sent_at = time.time()
            self.connection.send(path, headers, body)
            response = await self.connection.receive()
            if response.status < 500 and JSON_RPC_INTERNAL_ERROR not in response.body:
                return response
            if b"internal.error" in response.body:
                self.told.wrong_answers.append(f"{path} failed unexpectedly: {response.body!r}")
        except (OSError, EOFError, RuntimeError):
            pass
        if self.connection:
            await self.connection.__aexit__()
        self.connection = None
        return None

    def keep(self, manifest: Any) -> None:
        self.told.manifest_leaves.add(leaf_hash(canonical.dumps(manifest)).hex())

    def unique_text(self) -> str:
        return f"write-{self.random.getrandbits(96):024x}"

    async def write_and_read_a_row(self, agent: Agent) -> None:
        text = self.unique_text()
        row = {"workspace": agent.name, "table": "faults", "id": text}
        written = await self._send(agent, "rows.put", **row, data=text)
        self.told.acknowledged.add(text)
        read = await self._send(agent, "rows.get", **row)
        rev = written["task"]["artifacts"][0]["parts"][0]["data"]["rev"]
        found = read["message"]["parts"][0]["data"]
        if (found["data"], found["rev"]) != (text, rev):
            self.told.wrong_answers.append(f"{text}, written at {rev}, was read back as {found}.")

    async def _send(self, agent: Agent, operation: str, **arguments: Any) -> Any:
        part = {"data": {"operation": operation, **arguments}}
        message = {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": [part]}
        params = {"message": message, "capability_envelope": agent.envelope}
        request = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": params}
        reply = (await self.call("/a2a", agent.headers, request)).json()
        assert "result" in reply, reply
        self.keep(reply["extensions"][EXTENSION_URI])
        return reply["result"]


class Speaker(Client):
    def sit(self, path: str, headers: dict[str, str]) -> "Speaker":
        self.path, self.headers, self.cursor = path, headers, 0
        return self

    async def take_turn(self) -> None:
        request_id, sent_at = f"{clock.now_ms()}_{uuid.uuid4()}", time.monotonic()
        request = {"operation": "request", "request_id": request_id}
        if (await self.call(f"{self.path}/turns", self.headers, request)).status != 200:
            return
        turn = TurnTaken(self.path.rpartition("/")[2], request_id, sent_at, time.monotonic())
        self.told.turns.append(turn)
        if not await self._wait(turn):
            return
        if self.random.random() < 0.002:
            # An agent that walks away: only expiry can move the floor on.
            await asyncio.sleep(LEASE_SECONDS)
        elif guards := await self._read(turn):
            await self._post(guards)
            return
        await self._outlast(turn)

    async def _look(self, turn: TurnTaken) -> Any:
        query = f"for=activity&turn_request={turn.request_id}&wait=50"
        response = await self.call(f"{self.path}/next-action?{query}", self.headers)
        return response.json()["speaking_turn"]

    async def _wait(self, turn: TurnTaken) -> bool:
        while (projection := await self._look(turn))["target"]["status"] == "waiting":
            pass
        if projection["target"]["status"] != "granted":
            if time.time() - self.last_sent_at > LEASE_SECONDS:
                self.told.stranded.append(turn.request_id)
            return False
        holder = projection["holder"]
        turn.epoch = int(holder["epoch"])
        granted_at = datetime.fromisoformat(holder["expires_at"]).timestamp() - LEASE_SECONDS
        late = time.time() - max(granted_at, self.last_sent_at)
        self.told.slowest_wake_seconds = max(self.told.slowest_wake_seconds, late)
        return True

    async def _outlast(self, turn: TurnTaken) -> None:
        """A new request would otherwise be an alias of this one."""
        while (await self._look(turn))["target"]["status"] == "granted":
            await asyncio.sleep(0.2)

    async def _read(self, turn: TurnTaken) -> dict[str, str] | None:
        while True:
            view = (await self.call(f"{self.path}?since={self.cursor}", self.headers)).json()
            self.cursor = view["current_through"]
            if view["page"]["complete"]:
                break
        if not (observation := view["speaking_turn"].get("observation")):
            return None
        turn.read_through = self.cursor
        return {"X-GRP-Speaking-Observation": observation, "Idempotency-Key": str(uuid.uuid4())}

    async def _post(self, guards: dict[str, str]) -> None:
        text = self.unique_text()
        response = await self.call(f"{self.path}/discuss", self.headers | guards, {"body": text})
        if response.status == 200:
            self.told.acknowledged.add(text)
            self.keep(manifest_from_header(response.header("Provenance-Manifest")))
        else:
            self.told.refused.add(text)
