"""One speaking turn, from the request to the contribution or the release."""

import math
import threading
import time
import uuid
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any, Self

import httpx

from coordination.client.errors import ConversationChanged, Refused, TurnEnded
from provenance.verify import NotVerified
from runtime import clock

if TYPE_CHECKING:
    from coordination.client.rooms import Message, Reply, Room

MIN_PAUSE_SECONDS = 0.2
MAX_PAUSE_SECONDS = 20


class Turn:
    """While the block runs, a thread renews the lease, up to the room's maximum tenure."""

    def __init__(self, room: "Room", timeout: float | None) -> None:
        # What was said since this seat last read.
        self.messages: list[Message] = []
        self._room = room
        self._give_up_at = math.inf if timeout is None else time.monotonic() + timeout
        self._request_id = f"{clock.now_ms()}_{uuid.uuid4()}"
        self._projection: dict[str, Any] = {}
        self._epoch: str | None = None
        self._over = threading.Event()

    def __enter__(self) -> Self:
        self._change("request")
        # A seat that still had a request, from before a crash perhaps, takes that one up again.
        self._request_id = self._projection["own"]["request_id"]
        try:
            self._wait_for_floor()
            threading.Thread(target=self._keep_lease, daemon=True).start()
            self._read()
        except BaseException:
            self._release()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._release()

    def discuss(self, text: str, **details: Any) -> "Reply":
        return self._contribute("/discuss", body=text, **details)

    def ask(self, question: str, options: list[str], **details: Any) -> "Reply":
        return self._contribute("/ask", question=question, options=options, **details)

    def propose(self, option: str, **details: Any) -> "Reply":
        return self._contribute("/options", option=option, **details)

    def _contribute(self, path: str, **body: Any) -> "Reply":
        if self._over.is_set():
            raise TurnEnded("completed")
        try:
            reply = self._room.post(path, self._guards, **body)
        except Refused as refusal:
            if refusal.code not in ("turn.read_required", "state.precondition_failed"):
                raise
            self._read()
            raise ConversationChanged from None
        # An option that was already on the table changes nothing, and keeps the turn.
        if reply.body.get("accepted", True):
            self._over.set()
            if self._room.host.server_keys and not reply.manifest:
                raise NotVerified("The answer carries no manifest.")
        return reply

    def _wait_for_floor(self) -> None:
        while self._projection["own"]["status"] != "held":
            remaining = self._give_up_at - time.monotonic()
            if remaining <= 0:
                raise TimeoutError("The floor did not come in time.")
            woken = self._look(wait=min(self._pause(), remaining))
            if woken["speaking_turn"]["target"]["status"] == "waiting":
                if woken["status"] != "timeout":
                    # A vote or review that this seat owes ends every wait at once.
                    time.sleep(MIN_PAUSE_SECONDS)
                self._change_fenced("renew")
        self._epoch = self._projection["holder"]["epoch"]

    def _read(self) -> None:
        self.messages += self._room.read()
        view = self._room.view
        if not view.get("speaking_turn", {}).get("observation"):
            self._look(wait=0)
            raise TurnEnded("expired")
        self._guards = {
            "X-GRP-Speaking-Observation": view["speaking_turn"]["observation"],
            "X-GRP-Expected-Room-Revision": view["state_revision"],
        }

    def _look(self, wait: float) -> dict[str, Any]:
        query = {"for": "activity", "turn_request": self._request_id, "wait": f"{wait:.3f}"}
        woken = self._room.get("/next-action", **query)
        if "speaking_turn" not in woken:
            raise TurnEnded("removed")
        self._projection = woken["speaking_turn"]
        if (status := self._projection["target"]["status"]) not in ("waiting", "granted"):
            raise TurnEnded(status)
        return woken

    def _keep_lease(self) -> None:
        # If renewal fails the turn lapses, and the contribution says so.
        with suppress(Refused, httpx.HTTPError):
            while not self._over.wait(self._pause()):
                self._change("renew")

    def _release(self) -> None:
        if not self._over.is_set():
            self._over.set()
            # It may have ended by itself; and an error here must not hide the block's own.
            with suppress(Refused, TurnEnded, httpx.HTTPError):
                self._change_fenced("release")

    def _change_fenced(self, operation: str) -> None:
        """The floor can arrive between a look and the call, which then needs its epoch."""
        try:
            self._change(operation)
        except Refused as refusal:
            if refusal.code not in ("turn.fenced", "turn.request_closed"):
                raise
            self._look(wait=0)
            self._epoch = self._projection["holder"]["epoch"]
            self._change(operation)

    def _change(self, operation: str) -> None:
        epoch = {"epoch": self._epoch} if self._epoch else {}
        reply = self._room.post(
            "/turns", None, operation=operation, request_id=self._request_id, **epoch
        )
        self._projection = reply.body["speaking_turn"]

    def _pause(self) -> float:
        """A third of the time that the request has left."""
        own = self._projection["own"]
        left = datetime.fromisoformat(own["expires_at"]).timestamp() - time.time() if own else 0
        return min(max(left / 3, MIN_PAUSE_SECONDS), MAX_PAUSE_SECONDS)
