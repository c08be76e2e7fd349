"""Who may speak, and who is next. Imports no Django; times are Unix milliseconds passed in."""

import re
from dataclasses import dataclass, field
from typing import Literal

from runtime.errors import Conflict, Invalid

Ending = Literal["completed", "released", "expired", "removed", "concluded"]
Status = Literal["queued", "held"] | Ending

MAX_REQUEST_AGE_MS = 24 * 60 * 60 * 1000
MAX_CLOCK_LEAD_MS = 5 * 60 * 1000

_NEW_REQUEST_ID = re.compile(r"([0-9]{13})_[0-9a-f-]{36}")
_NEW_REQUEST_HINT = "Make one from the current Unix time in milliseconds, '_' and a lowercase UUID."


@dataclass(frozen=True, slots=True)
class Limits:
    lease_ms: int
    max_tenure_ms: int
    queue_ms: int


@dataclass(eq=False, slots=True)
class Turn:
    """One seat's request to speak. It gets an `epoch` and `max_until_ms` when it is granted."""

    seat_id: str
    request_id: str
    status: Status
    epoch: int | None
    expires_at_ms: int
    max_until_ms: int | None
    granted_at_ms: int | None = None

    @property
    def is_live(self) -> bool:
        return self.status in ("queued", "held")


@dataclass(slots=True)
class Floor:
    """A room's live turns in the order they were accepted, and the last epoch granted.

    The holder, if any turn is live, is the first. Every turn that a method touches is collected
    once in `changed`, for the caller to save. Call `reconcile` before looking at a loaded floor.
    """

    live: list[Turn]
    epoch: int
    limits: Limits
    changed: list[Turn] = field(default_factory=list)

    @property
    def holder(self) -> Turn | None:
        return self.live[0] if self.live and self.live[0].status == "held" else None

    @property
    def next_deadline_ms(self) -> int | None:
        return min((turn.expires_at_ms for turn in self.live), default=None)

    def turn_of(self, seat_id: str) -> Turn | None:
        return next((turn for turn in self.live if turn.seat_id == seat_id), None)

    def position(self, turn: Turn) -> int | None:
        """1 for the turn that is granted next; None unless the turn is queued."""
        if turn.status != "queued":
            return None
        return self.live.index(turn) + (self.holder is None)

    def reconcile(self, now: int) -> None:
        """End what has expired, then give a free floor to the first turn still waiting."""
        for turn in [turn for turn in self.live if turn.expires_at_ms <= now]:
            self._close(turn, "expired")
        if self.live and self.holder is None:
            self._grant(self.live[0], now)

    def enqueue(self, seat_id: str, request_id: str, now: int) -> Turn:
        """Return the seat's live turn, making one if it has none."""
        self.reconcile(now)
        if turn := self.turn_of(seat_id):
            return turn
        turn = Turn(seat_id, request_id, "queued", None, now + self.limits.queue_ms, None)
        self.live.append(turn)
        self._touch(turn)
        self.reconcile(now)
        return turn

    def renew(self, turn: Turn, now: int) -> None:
        if turn.max_until_ms is None:
            turn.expires_at_ms = now + self.limits.queue_ms
        else:
            turn.expires_at_ms = min(now + self.limits.lease_ms, turn.max_until_ms)
        self._touch(turn)

    def end(self, turn: Turn, status: Ending, now: int) -> None:
        self._close(turn, status)
        self.reconcile(now)

    def end_all(self, status: Ending) -> None:
        for turn in self.live.copy():
            self._close(turn, status)

    def _grant(self, turn: Turn, now: int) -> None:
        self.epoch += 1
        turn.status = "held"
        turn.epoch = self.epoch
        turn.granted_at_ms = now
        turn.max_until_ms = now + self.limits.max_tenure_ms
        self.renew(turn, now)

    def _close(self, turn: Turn, status: Ending) -> None:
        self.live.remove(turn)
        turn.status = status
        self._touch(turn)

    def _touch(self, turn: Turn) -> None:
        if turn not in self.changed:
            self.changed.append(turn)


def check_new_request_id(request_id: str, now: int) -> None:
    """Refuse an unknown id unless it is recent: an older one may have ended and been forgotten."""
    match = _NEW_REQUEST_ID.fullmatch(request_id)
    if match is None:
        raise Invalid(
            "A new request_id must be 13 digits, '_' and 36 lowercase hex digits or hyphens.",
            hint=_NEW_REQUEST_HINT,
            field="request_id",
        )
    if not now - MAX_REQUEST_AGE_MS <= int(match[1]) <= now + MAX_CLOCK_LEAD_MS:
        raise Conflict(
            "turn.request_id_expired",
            "The time in this request_id is over 24 hours ago or over 5 minutes ahead.",
            hint=_NEW_REQUEST_HINT,
        )
