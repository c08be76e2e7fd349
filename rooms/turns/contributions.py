"""The guards on adding to the conversation: the observation, the revision and the grant."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from django.utils.crypto import constant_time_compare, salted_hmac

from provenance import records
from rooms import access
from rooms.models import Signal
from rooms.presence import board
from rooms.turns import floor as floors
from rooms.turns.queue import Turn
from rooms.visits import Visit
from runtime.errors import Conflict, Invalid, Stale


@dataclass
class Contribution:
    """Pass `refs` and `evidence` on to the event that the contribution emits."""

    refs: list[str] = field(default_factory=list)
    evidence: dict[str, Any] = field(default_factory=dict)


def observation(visit: Visit) -> str | None:
    """Proof that the holder has read the conversation as it stands; None for anyone else."""
    turn = _held_turn(visit)
    if turn is None:
        return None
    state = f"{turn.seat_id} {turn.request_id} {turn.epoch} {visit.room.conversation_seq}"
    return salted_hmac("rooms.observation", state, algorithm="sha256").hexdigest()


@contextmanager
def contributing(visit: Visit) -> Iterator[Contribution]:
    """Check the guards; then, if the block changed the conversation, spend the grant."""
    room, contribution = visit.room, Contribution()
    needs_turn = room.config.takes_turns and visit.caller.operator is None
    turn = _observed_turn(visit) if needs_turn else None
    check_revision(visit, oldest=room.conversation_seq)
    seen = room.conversation_seq
    if turn:
        contribution.evidence["grant"] = {"request_id": turn.request_id, "epoch": str(turn.epoch)}
        if seen and (last := records.at(room.event_address(seen))):
            visit.call.cite(last)
            contribution.refs.append(last.address)
    yield contribution
    if visit.seat and room.conversation_seq != seen:
        board.remove(visit, seat=visit.seat, **Signal.COMPOSING)
        if turn:
            floors.end_turn_of(visit, turn.seat_id, "completed")


def check_revision(visit: Visit, oldest: int) -> None:
    """If the caller named the room revision they saw, it must be `oldest` or later."""
    expected, room = visit.caller.expected_revision, visit.room
    if expected is None:
        return
    if not (expected.isascii() and expected.isdigit() and len(expected) <= 30):
        raise Invalid("X-GRP-Expected-Room-Revision must be a state_revision from a read.")
    if not oldest <= int(expected) <= room.event_seq:
        raise Stale(
            "state.precondition_failed",
            "The room has changed since you read it.",
            hint="Read the room again, and send the state_revision of that read.",
            expected_state_revision=expected,
            current_state_revision=room.state_revision,
        )


def _held_turn(visit: Visit) -> Turn | None:
    holder = floors.load(visit.room).holder
    return holder if holder and visit.seat and holder.seat_id == visit.seat.id else None


def _observed_turn(visit: Visit) -> Turn | None:
    floors.require_capability()
    access.token_holder(visit)
    current = observation(visit)
    if current is None or not constant_time_compare(current, visit.caller.observation or ""):
        raise Conflict(
            "turn.read_required",
            "Speaking needs the floor and the observation from a current read.",
            hint=_next_step(visit),
        )
    return _held_turn(visit)


def _next_step(visit: Visit) -> str:
    own = floors.load(visit.room).turn_of(visit.member.id)
    if own is None:
        return "You have no live request. Request a turn, wait for it, then read the room."
    if own.status == "queued":
        return f"You are queued. Wait with turn_request={own.request_id}, then read the room."
    return (
        "You still hold the floor. Read the room to its end, and send that read's "
        "speaking_turn.observation in X-GRP-Speaking-Observation."
    )
