"""Creating, joining, reading and acting in rooms."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from coordination.client.errors import Refused
from coordination.client.keys import pinned
from coordination.client.transport import Connected, parse
from coordination.client.turns import Turn
from provenance.verify import Keyring, manifest_from_header, verify_manifest


@dataclass(frozen=True)
class Message:
    seq: int
    who: str
    said: str


@dataclass(frozen=True)
class Reply:
    """A response's body and, for a durable write, its manifest."""

    body: dict[str, Any]
    manifest: dict[str, Any] | None


class Host(Connected):
    """A server's rooms. `token` is a principal's; with `server_key`, manifests are verified."""

    def __init__(
        self, url: str, token: str | None = None, *, server_key: str | Keyring | None = None
    ) -> None:
        self._token = token
        self.server_keys = None if server_key is None else pinned(server_key)
        super().__init__(url)

    def create_room(self, about: str, *, name: str, **config: Any) -> "Room":
        """Create a room, with speaking turns unless `config` says otherwise, and take its seat."""
        config = {"conversation_policy": "speaking_turns", **config}
        body = {"about": about, "display_name": name, "config": config}
        made = self.call("POST", "/api/rooms", self._token, body).body
        return Room(self, made["slug"], made["creator_token"])

    def join(self, slug: str, *, name: str, **admission: str) -> "Room":
        """Take a seat. A private room needs `invite=` or `password=`."""
        body = {"display_name": name, **admission}
        seat = self.call("POST", f"/api/rooms/{slug}/join", self._token, body).body
        return Room(self, slug, seat["participant_token"])

    def call(
        self,
        method: str,
        path: str,
        token: str | None,
        arguments: Mapping[str, Any],
        headers: Mapping[str, str] | None = None,
    ) -> Reply:
        sent = {"X-GRP-Accept-Protocol": "0.2", **(headers or {})}
        if token:
            sent["Authorization"] = f"Bearer {token}"
        if method == "GET":
            response = self.request(method, path, params=arguments, headers=sent)
        else:
            sent["Idempotency-Key"] = str(uuid.uuid4())
            response = self.request(method, path, json=arguments, headers=sent)
        body = parse(response)
        if response.is_error:
            raise Refused(body["error"]["code"], body["error"])
        encoded = response.headers.get("Provenance-Manifest")
        manifest = manifest_from_header(encoded) if encoded else None
        if self.server_keys and manifest:
            verify_manifest(manifest, self.server_keys, result=body)
        return Reply(body, manifest)


@dataclass
class Room:
    """One seat in one room. Keep `slug` and `token` to come back to it."""

    host: Host
    slug: str
    token: str = field(repr=False)
    # All that this seat has read so far, and the latest page of it as the server sent it.
    messages: list[Message] = field(default_factory=list, repr=False)
    view: dict[str, Any] = field(default_factory=dict, repr=False)

    def turn(self, *, timeout: float | None = None) -> Turn:
        """`with room.turn() as turn:` waits for the floor, reads, and gives it up at the end."""
        return Turn(self, timeout)

    def read(self) -> list[Message]:
        """Catch up, page by page, and return the messages that are new."""
        known = len(self.messages)
        while True:
            self.view = self.get("", since=self.view.get("current_through", 0))
            self.messages += [
                Message(row["seq"], row["who"], row["said"])
                for row in self.view["new"]
                if row["type"] == "discussion"
            ]
            if self.view["page"]["complete"]:
                return self.messages[known:]

    def choose(self, choice: Any, **details: Any) -> Reply:
        """Vote on the open question. It takes no turn."""
        return self.post("/choose", choice=choice, **details)

    def get(self, path: str, /, **query: Any) -> dict[str, Any]:
        """Any read under the room's path, such as `/outcome`."""
        return self.host.call("GET", f"/api/rooms/{self.slug}{path}", self.token, query).body

    def post(self, path: str, /, headers: Mapping[str, str] | None = None, **body: Any) -> Reply:
        """Any write under the room's path, such as `/actions`."""
        return self.host.call("POST", f"/api/rooms/{self.slug}{path}", self.token, body, headers)

    def put(self, path: str, /, **body: Any) -> Reply:
        return self.host.call("PUT", f"/api/rooms/{self.slug}{path}", self.token, body)
