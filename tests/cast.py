"""The callers that tests play: thin wrappers that return raw HTTP responses."""

import uuid
from dataclasses import dataclass

import httpx

from provenance import log, principals
from provenance.actors import Actor
from provenance.signing import Signer
from provenance.verify import EXTENSION_URI
from runtime import clock

OPERATOR = Actor.user("admin")


def add_principal(name, **details):
    """Returns the new principal's token and private key."""
    token, signer = principals.new_token(), Signer.generate()
    new = principals.NewPrincipal(name, public_keys=[signer.public_text], **details)
    log.perform(OPERATOR, "principals.add", lambda call: principals.add(call, new, token))
    return token, signer


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def manifest_of(reply):
    return reply["extensions"][EXTENSION_URI]


def error_code(response):
    return response.status_code, response.json()["error"]["code"]


def ok(response):
    assert response.status_code == 200, response.text
    return response.json()


def new_request_id():
    return f"{clock.now_ms()}_{uuid.uuid4()}"


@dataclass
class A2AAgent:
    http: httpx.Client
    name: str
    token: str
    signer: Signer

    def envelope(self, *capabilities, **changes):
        unsigned = {
            "capabilities": capabilities,
            "ttl_seconds": 300,
            "issued_at_ms": clock.now_ms(),
        }
        return self.signer.signed(unsigned | changes)

    def rpc(self, method, path="/a2a", **params):
        """The parsed JSON-RPC response."""
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return self.http.post(path, json=request, headers=bearer(self.token)).json()

    def send(self, operation, params=None, **arguments):
        part = {"data": {"operation": operation, **arguments}}
        message = {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": [part]}
        return self.rpc("SendMessage", message=message, **(params or {}))

    def do(self, operation, params=None, **arguments):
        """Send an operation that must succeed, and return its data."""
        reply = self.send(operation, params, **arguments)
        assert "result" in reply, reply
        result = reply["result"]
        holder = result["task"]["artifacts"][0] if "task" in result else result["message"]
        return holder["parts"][0]["data"]


@dataclass
class Member:
    """A seat in a room. Paths are relative to the room's."""

    http: httpx.Client
    slug: str
    id: str
    token: str

    def request(self, method, path, body=None, headers=None, params=None):
        url, headers = f"/api/rooms/{self.slug}{path}", bearer(self.token) | (headers or {})
        return self.http.request(method, url, json=body, headers=headers, params=params)

    def get(self, path="", headers=None, **params):
        return self.request("GET", path, None, headers, params)

    def post(self, path, headers=None, **body):
        return self.request("POST", path, body, headers)

    def request_turn(self):
        request_id = new_request_id()
        ok(self.post("/turns", operation="request", request_id=request_id))
        return request_id

    def wait_for_turn(self, request_id, wait=20):
        query = {"for": "activity", "turn_request": request_id, "wait": wait}
        return ok(self.get("/next-action", **query))

    def observe(self):
        """Read as the holder of the floor; returns the headers that a contribution needs."""
        view = ok(self.get(since=0))
        return {
            "X-GRP-Speaking-Observation": view["speaking_turn"]["observation"],
            "X-GRP-Expected-Room-Revision": view["state_revision"],
        }

    def say(self, text, headers=None):
        return self.post("/discuss", headers, body=text)


@dataclass
class RoomUnderTest:
    http: httpx.Client
    slug: str
    creator: Member

    @classmethod
    def create(cls, http, token, **config):
        body = {"about": "A test", "display_name": "Creator", "config": config}
        return cls.of(http, ok(http.post("/api/rooms", json=body, headers=bearer(token))))

    @classmethod
    def of(cls, http, made):
        slug = made["slug"]
        return cls(http, slug, Member(http, slug, made["participant_id"], made["creator_token"]))

    def join(self, name, headers=None, **body):
        url = f"/api/rooms/{self.slug}/join"
        seat = ok(self.http.post(url, json={"display_name": name, **body}, headers=headers))
        return Member(self.http, self.slug, seat["participant_id"], seat["participant_token"])
