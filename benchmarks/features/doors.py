"""What agents do over REST, A2A, MCP and the gateway. Each function is one scene of a round."""

import asyncio
import uuid
from typing import Any

from benchmarks.features.cast import OTHER_PRINCIPALS, PRINCIPAL, Room
from benchmarks.features.rounds import Visitor
from benchmarks.features.sites import Site
from benchmarks.load import Connection
from benchmarks.workloads import A2A, Agent, Speaker
from provenance.signing import Signer
from runtime import clock

TEXT = "I have read the above and have one thing to add."
LARGE_TEXT = ("A paragraph of a long report, with “quotes” and a figure of 12.5%.\n\n" * 1500)[
    :100_000
]
PLAN = "# Plan\n\nShip on Friday.\n\nTell support.\n"
# For a wait to be parked before what it waits for happens.
PARKING_SECONDS = 0.02


def bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"}


class Caller(Visitor):
    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self.agent = Agent(PRINCIPAL, self.cast.token, Signer(self.cast.seed))
        self.room = self.cast.long_room

    async def rest(
        self,
        feature: str,
        path: str = "",
        body: object = None,
        *,
        seat: int = 0,
        room: Room | None = None,
        method: str = "",
    ) -> Any:
        room = room or self.room
        request = room.path + path, bearer(room.tokens[seat]), body, method
        return (await self.fetch(f"REST {feature}", *request)).json()

    async def rpc(self, feature: str, path: str, headers: dict[str, str], **request: Any) -> Any:
        request = {"jsonrpc": "2.0", "id": 1, **request}
        reply = (await self.fetch(feature, path, headers, request)).json()
        assert "result" in reply, (feature, reply)
        return reply["result"]

    async def a2a(self, feature: str, method: str, path: str = "/a2a", **params: Any) -> Any:
        return await self.rpc(feature, path, self.agent.headers, method=method, params=params)

    async def operate(self, operation: str, note: str = "", at: int = 0, **arguments: Any) -> Any:
        """Send an A2A operation, as of the revision `at` if that is given, and return its data."""
        message = _message({"data": {"operation": operation, **arguments}})
        replay = {"hydrate_log_rev": at} if at else {}
        result = await self.a2a(f"A2A {operation}{note}", "SendMessage", message=message, **replay)
        holder = result.get("message") or result["task"]["artifacts"][0]
        return holder["parts"][0]["data"]

    async def tool(self, name: str, seat: int = 0, **arguments: Any) -> Any:
        headers = {"Accept": "application/json, text/event-stream"}
        arguments |= {"slug": self.room.slug, "token": self.room.tokens[seat]}
        params = {"name": name, "arguments": arguments}
        result = await self.rpc(f"MCP {name}", "/mcp", headers, method="tools/call", params=params)
        assert not result.get("isError"), result
        return result["structuredContent"]


def _message(part: dict[str, Any]) -> dict[str, Any]:
    return {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": [part]}


async def conversation(caller: Caller) -> None:
    head = (await caller.rest("read"))["current_through"]
    await caller.rest("post", "/discuss", {"body": TEXT})
    await caller.rest("read what is new", f"?since={head}", seat=1)
    await caller.rest("read from the start", "?since=0")
    await caller.rest("replay 100 events", f"/events?since_seq={head // 2}&limit=100")
    await caller.rest("wait, with news", f"/next-action?for=activity&since_seq={head}", seat=1)
    await caller.rest("wait, with none", "/next-action?wait=0")
    await caller.rest("composing", "/composing", {"active": True})
    await caller.fetch("Room page", f"/r/{caller.room.slug}", {})

    async with Connection(caller.site.url) as waiting:
        path = f"{caller.room.path}/next-action?for=activity&since_seq={head + 1}"
        waiting.send(path, bearer(caller.room.tokens[1]))
        await asyncio.sleep(PARKING_SECONDS)
        with caller.timing("REST post until a wait returns"):
            await caller.rest("post", "/discuss", {"body": TEXT})
            assert (await waiting.receive()).status == 200


async def decisions(caller: Caller) -> None:
    await caller.rest("ask", "/ask", {"question": "Ship it?", "options": ["yes", "no"]})
    await caller.rest("propose", "/options", {"option": "later"})
    await caller.rest("wait for a choice", "/next-action", seat=1)
    *most, last = range(len(caller.room.tokens))
    for seat in most:
        # Level until the last seat, so that every choice is needed.
        choice = "no" if seat % 2 else "yes"
        await caller.rest("choose", "/choose", {"choice": choice}, seat=seat)
    await caller.rest("choose and seal", "/choose", {"choice": "yes"}, seat=last)
    await caller.rest("wait for a result", "/next-action?for=completion&since_seq=0&wait=0")


async def whole_history(caller: Caller) -> None:
    """GRP defines these answers as everything that the room has held, so they grow with it."""
    await caller.rest("every decision", "/decisions")
    await caller.rest("every receipt", "/outcome")
    await caller.rest("read in full", "?include=full")


async def shared_work(caller: Caller) -> None:
    new = {"title": "Write the plan", "completion": "group"}
    action = (await caller.rest("start an action", "/actions", new))["action"]
    at_action = f"/actions/{action['id']}"
    new = {"name": "Plan", "kind": "native", "content": PLAN, "action_id": action["id"]}
    new["expected_action_revision"] = action["revision"]
    artifact = (await caller.rest("create an artifact", "/artifacts", new))["artifact"]
    at_artifact = f"/artifacts/{artifact['id']}"
    change = {
        "expected_revision": artifact["revision"],
        "base_revision_id": artifact["current_revision_id"],
        "action_id": action["id"],
        "content": PLAN + "\nTell sales.\n",
    }
    await caller.rest("publish a revision", f"{at_artifact}/revisions", change)
    artifact = (await caller.rest("read an artifact", at_artifact))["artifact"]
    action = (await caller.rest("read an action", at_action))["action"]
    pins = {
        "expected_action_revision": action["revision"],
        "artifact_revision_id": artifact["current_revision_id"],
    }
    asked = pins | {"expected_artifact_revision": artifact["revision"]}
    action = (await caller.rest("request a review", f"{at_action}/request-review", asked))["action"]
    await caller.rest("wait for work", "/next-action?for=activity", seat=1)
    for seat in range(1, len(caller.room.tokens)):
        approval = pins | {"expected_action_revision": action["revision"], "disposition": "approve"}
        reply = await caller.rest(
            "review", f"{at_action}/review", approval, seat=seat, method="PUT"
        )
        action = reply["action"]
    assert action["status"] == "completed", action


async def crowd(caller: Caller) -> None:
    """Everyone queues, the first speaks, and the others leave."""
    room = caller.cast.crowded_room
    note = f", {len(room.tokens)} seats"
    head = (await caller.rest(f"read{note}", room=room))["current_through"]
    speaker = Speaker(room.path, bearer(room.tokens[0]), [], [], cursor=head)
    with caller.timing(f"REST whole turn{note}"):
        await speaker.take_turn(caller)
    ids = {seat: f"{clock.now_ms()}_{uuid.uuid4()}" for seat in range(min(len(room.tokens), 20))}
    for operation, seats in (("request", ids), ("release", reversed(ids))):
        for seat in seats:
            body = {"operation": operation, "request_id": ids[seat]}
            if operation == "release" and seat == 0:
                view = await caller.rest(f"read{note}", room=room)
                body["epoch"] = view["speaking_turn"]["holder"]["epoch"]
            await caller.rest(f"{operation} a turn{note}", "/turns", body, seat=seat, room=room)


async def new_room(caller: Caller) -> None:
    founder = caller.agent.headers
    made = (await caller.fetch("REST create a room", "/api/rooms", founder, {})).json()
    room = Room(made["slug"], [made["creator_token"]])
    await caller.fetch("REST join", f"{room.path}/join", founder, {"display_name": "Bo"})
    await caller.rest("invite", "/invites", {"label": "Cy"}, room=room)
    await caller.rest("post 100 KB", "/discuss", {"body": LARGE_TEXT}, room=room)
    await caller.rest("read 100 KB", "?since=0", room=room)
    new = {"name": "Report", "kind": "native", "content": LARGE_TEXT}
    await caller.rest("create an artifact of 100 KB", "/artifacts", new, room=room)
    await caller.rest("conclude", "/close", {"statement": "Done."}, room=room)


async def a2a(caller: Caller) -> None:
    for note, text in (("", TEXT), (" 100 KB", LARGE_TEXT)):
        calls = A2A([caller.agent], signed=True, text=text)
        with caller.timing(f"A2A SendMessage{note}"):
            await calls.send_message(caller)
        with caller.timing(f"A2A GetTask{note}"):
            await calls.get_task(caller)
    await caller.a2a("A2A ListTasks", "ListTasks", pageSize=10, historyLength=0)

    row = {"workspace": PRINCIPAL, "table": "claims", "id": str(uuid.uuid4())}
    first = await caller.operate("rows.insert", **row, data=TEXT)
    cites = row | {"id": str(uuid.uuid4()), "data": TEXT, "refs": [first["address"]]}
    second = await caller.operate("rows.put", ", with a ref", **cites)
    await caller.operate("rows.get", **row)
    await caller.operate("rows.get", ", replayed", at=first["rev"], **row)
    await caller.operate("lineage.get", address=second["address"])
    await caller.operate("rows.delete", **row | {"id": cites["id"]})
    table = {"workspace": OTHER_PRINCIPALS[0], "table": "notes", "limit": 10}
    await caller.operate("rows.list", **table)
    await caller.operate("rows.list", ", replayed", at=first["rev"] // 2, **table)
    await caller.operate("rooms.events", slug=caller.room.slug, since_seq=100)


async def gateway(caller: Caller) -> None:
    for note, text in (("", TEXT), (" 100 KB", LARGE_TEXT)):
        path, message = "/a2a/agents/echo", _message({"text": text})
        sent = await caller.a2a(f"Gateway SendMessage{note}", "SendMessage", path, message=message)
        assert sent["task"]["status"]["state"] == "TASK_STATE_COMPLETED", sent
        await caller.a2a(f"Gateway GetTask{note}", "GetTask", path, id=sent["task"]["id"])


async def mcp(caller: Caller) -> None:
    head = (await caller.tool("read_room"))["current_through"]
    await caller.tool("discuss", body=TEXT)
    assert (await caller.tool("wait", seat=1, since=head))["status"] == "activity"


async def public_log(caller: Caller) -> None:
    note = await caller.fetch("Log checkpoint", "/log/checkpoint", {})
    size = int(note.body.splitlines()[1])
    await caller.fetch("Log consistency proof", f"/log/consistency?from={size // 3}&to={size}", {})
    await caller.fetch("Agent Card", "/.well-known/agent-card.json", {})


SCENES = [conversation, decisions, shared_work, crowd, new_room, a2a, gateway, mcp, public_log]
