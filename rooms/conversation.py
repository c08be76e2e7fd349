"""Posting to a room's discussion."""

from typing import Annotated, Any, Literal

import msgspec

from rooms import access, seats
from rooms.decisions import agenda
from rooms.models import Event, Seat
from rooms.operations import operation
from rooms.turns.contributions import contributing
from rooms.visits import Visit
from runtime import sql
from runtime.errors import Conflict, Forbidden

# Messages outside any decision count against the caps for this long.
CAP_WINDOW_MS = 24 * 60 * 60 * 1000

_SAVE_SPEAKER = sql.Update(Seat, "message_count", "deliberated_at_ms")


class Discuss(msgspec.Struct):
    body: Annotated[str, msgspec.Meta(min_length=1, max_length=100_000)]
    stance: Literal["agree", "disagree", "clarify", "extend"] | None = None
    decision: agenda.Selector | None = None


@operation("rooms.discuss", access.may("discuss"))
def discuss(visit: Visit, request: Discuss) -> dict[str, Any]:
    """Post a message. Where the room takes turns, it needs your turn and spends it."""
    room, seat = visit.room, visit.member
    if room.config.deliberation_mode == "disabled":
        raise Forbidden("authority.denied", "Discussion is disabled in this room.")
    with contributing(visit) as contribution:
        decision_id = agenda.discussed(room, request.decision)
        _check_caps(visit, decision_id)
        room.discussion_count += 1
        seat.message_count += 1
        seat.deliberated_at_ms = visit.now_ms
        visit.updates.append(_SAVE_SPEAKER.of(seat))
        event = visit.emit(
            Event.DISCUSSION,
            {**seats.attribution(seat), "body": request.body, "stance": request.stance},
            decision_id=decision_id,
            is_conversation=True,
            refs=contribution.refs,
            **contribution.evidence,
        )
    return {
        "ok": True,
        "id": event["id"],
        "posted_as": {"participant_id": seat.id, "name": seat.name},
        "state_revision": room.state_revision,
        **({"speaking_turn_completed": True} if room.config.takes_turns else {}),
    }


def _check_caps(visit: Visit, decision_id: str | None) -> None:
    room, seat = visit.room, visit.member
    caps: tuple[tuple[str, int, dict[str, str]], ...] = (
        ("max_deliberation_messages_per_participant", seat.message_count, {"seat_id": seat.id}),
        ("max_total_deliberation_messages", room.discussion_count, {}),
    )
    for name, ever_posted, whose in caps:
        cap = getattr(room.config, name)
        # Nothing needs counting until the lifetime total has reached the cap.
        if ever_posted < cap:
            continue
        counted = room.events.filter(type=Event.DISCUSSION, decision_id=decision_id or "", **whose)
        if decision_id is None:
            counted = counted.filter(at_ms__gt=visit.now_ms - CAP_WINDOW_MS)
        if counted.count() >= cap:
            raise Conflict(
                "discussion.cap_reached",
                f"The discussion cap is reached: {name} is {cap} "
                + ("for each decision." if decision_id else "in any 24 hours."),
                hint="The room's operator can raise it in the settings.",
            )
