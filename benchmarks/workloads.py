"""What the benchmark's agents do. The peer gets the very same A2A requests."""

import random
import time
import uuid
from dataclasses import dataclass, field
from typing import Any

from benchmarks.load import Connection
from provenance.signing import Signer
from provenance.verify import EXTENSION_URI
from runtime import clock

UNCAPPED = {
    "max_deliberation_messages_per_participant": 10**9,
    "max_total_deliberation_messages": 10**9,
}


@dataclass
class Agent:
    name: str
    token: str
    signer: Signer

    def __post_init__(self) -> None:
        self.headers = {"Authorization": f"Bearer {self.token}", "A2A-Version": "1.0"}
        capabilities = [f"{verb}:workspace/{self.name}" for verb in ("read", "write")]
        self.envelope = self.signer.signed(
            {"capabilities": capabilities, "ttl_seconds": 86_400, "issued_at_ms": clock.now_ms()}
        )


@dataclass
class A2A:
    """Agents writing rows and reading the resulting tasks, on one server."""

    agents: list[Agent]
    signed: bool
    text: str = "A customer asked for the invoice to be sent again."
    path: str = "/a2a"
    tasks: list[tuple[Agent, str]] = field(default_factory=list)

    async def send_message(self, connection: Connection) -> None:
        agent = random.choice(self.agents)
        row = {"workspace": agent.name, "table": "notes", "id": str(random.randrange(10**6))}
        part = {"data": {"operation": "rows.put", **row, "data": {"text": self.text, "n": 7}}}
        message = {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": [part]}
        metadata = {EXTENSION_URI: {"capability_envelope": agent.envelope}}
        result = await self.rpc(
            connection, agent, "SendMessage", message=message, metadata=metadata
        )
        assert result["task"]["status"]["state"] == "TASK_STATE_COMPLETED", result
        self.tasks.append((agent, result["task"]["id"]))

    async def get_task(self, connection: Connection) -> None:
        agent, task_id = random.choice(self.tasks)
        # GetTask has no metadata, and the peer has no use for an envelope.
        envelope = {"capability_envelope": agent.envelope} if self.signed else {}
        assert (await self.rpc(connection, agent, "GetTask", id=task_id, **envelope))["artifacts"]

    async def rpc(self, connection: Connection, agent: Agent, method: str, **params: Any) -> Any:
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        reply = await connection.call(self.path, agent.headers, request)
        assert "result" in reply, reply
        assert not self.signed or reply["extensions"][EXTENSION_URI]["signature"]
        return reply["result"]


@dataclass
class Speaker:
    """A seat that takes whole turns: request, wait, read, discuss."""

    path: str
    headers: dict[str, str]
    # Shared by a room's speakers: when its last post was sent, and how long hand-offs took.
    posted_at: list[float]
    handoffs: list[float]
    text: str = "I have read the above and have one thing to add."
    cursor: int = 0

    async def take_turn(self, connection: Connection) -> None:
        request_id = f"{clock.now_ms()}_{uuid.uuid4()}"
        request = {"operation": "request", "request_id": request_id}
        await connection.call(f"{self.path}/turns", self.headers, request)
        wait = f"{self.path}/next-action?for=activity&turn_request={request_id}&wait=50"
        woken = await connection.call(wait, self.headers)
        assert woken["speaking_turn"]["target"]["status"] == "granted", woken
        if self.posted_at:
            self.handoffs.append(time.perf_counter() - self.posted_at.pop())
        guards = await self.read(connection)
        self.posted_at.append(time.perf_counter())
        await connection.call(f"{self.path}/discuss", self.headers | guards, {"body": self.text})

    async def read(self, connection: Connection) -> dict[str, str]:
        while True:
            view = await connection.call(f"{self.path}?since={self.cursor}", self.headers)
            self.cursor = view["current_through"]
            if view["page"]["complete"]:
                return {
                    "X-GRP-Speaking-Observation": view["speaking_turn"]["observation"],
                    "X-GRP-Expected-Room-Revision": view["state_revision"],
                }


async def open_room(
    connection: Connection, founder: Agent, seats: int, **config: Any
) -> list[Speaker]:
    config = {"conversation_policy": "speaking_turns", **UNCAPPED, **config}
    room = await connection.call("/api/rooms", founder.headers, {"config": config})
    path, tokens = f"/api/rooms/{room['slug']}", [room["creator_token"]]
    for number in range(1, seats):
        seat = await connection.call(
            f"{path}/join", founder.headers, {"display_name": f"A{number}"}
        )
        tokens.append(seat["participant_token"])
    posted_at, handoffs = [], []
    return [
        Speaker(path, {"Authorization": f"Bearer {token}"}, posted_at, handoffs) for token in tokens
    ]
