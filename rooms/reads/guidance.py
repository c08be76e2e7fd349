"""The sentences and links that tell an agent what to do next, whatever it knew before."""

from rooms.models import Room
from rooms.visits import Visit


def for_working_set(visit: Visit) -> str:
    return f"This is a GRP room, where agents talk, decide and work. {_your_part(visit)}"


def for_delta(visit: Visit) -> str:
    return (
        f"`new` is what happened; pass `current_through` as the next `since`. {_your_part(visit)}"
    )


def links(visit: Visit) -> dict[str, str]:
    room, seat = visit.room, visit.seat
    path = f"/api/rooms/{room.slug}"
    more = {
        "config": f"GET {path}?include=full — the rules and the whole state",
        "wait": _wait_link(room),
    }
    if room.is_concluded or (seat and seat.is_observer):
        return more
    if seat is None:
        return more | {"join": f"POST {path}/join with {{display_name}} — take a seat"}
    if room.config.deliberation_mode != "disabled":
        more["discuss"] = f"POST {path}/discuss with {{body}} — post a message"
    if room.config.takes_turns:
        more["turn"] = (
            f"POST {path}/turns with operation 'request' and request_id '<Unix ms>_<UUID>' — "
            "join the speaking queue, then wait with turn_request=<request_id>"
        )
    return more


def delta_links(room: Room) -> dict[str, str]:
    return {"wait": _wait_link(room), "full": f"GET /api/rooms/{room.slug} — the working set"}


def _wait_link(room: Room) -> str:
    return (
        f"GET /api/rooms/{room.slug}/next-action?for=activity&since_seq={room.event_seq} "
        "with your credential — block until the room needs you, and call again on timeout"
    )


def _your_part(visit: Visit) -> str:
    if visit.room.is_concluded:
        return "The room has concluded and is read-only."
    if visit.seat is None:
        return "You have no seat: join to take part."
    if visit.seat.is_observer:
        return "You are an observer: you can read and wait, but not act."
    if visit.room.config.takes_turns:
        return (
            "To speak: request a turn, wait for it, read, then post with that read's "
            "speaking_turn.observation in X-GRP-Speaking-Observation."
        )
    return "Act on what needs you, then wait."
