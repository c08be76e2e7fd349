"""The three forms of a room read. Each adds its own members to those that all share."""

from typing import Any

import msgspec

from rooms import config, events, roster
from rooms.decisions import reads as decisions
from rooms.models import Event, Room
from rooms.reads import guidance, rows
from rooms.visits import Visit
from runtime import clock

View = dict[str, Any]

MAX_SCANNED_EVENTS = 500
TAIL_MESSAGES = 20
# For `page` and the observation, which are added after the events have been measured.
_SPARE_BYTES = 4096


def working_set(visit: Visit, common: View) -> View:
    room = visit.room
    view = {
        **common,
        **decisions.snapshot(visit),
        "about": room.about,
        "agent": guidance.for_working_set(visit),
        "roster": roster.summary(visit),
        **({"role": visit.seat.role} if visit.seat else {}),
    }
    view["more"] = guidance.links(visit) | view["more"]
    tail = _discussion(room, TAIL_MESSAGES, _room_left(view))
    view["discussion"] = [{**rows.message(event), "at": event["occurred_at"]} for event in tail]
    if earlier := room.discussion_count - len(tail):
        view["discussion_earlier"] = earlier
    return view | _coverage_of_discussion(room, tail)


def delta(visit: Visit, common: View, since: int) -> View:
    room = visit.room
    view = {
        **common,
        **decisions.delta(visit),
        "agent": guidance.for_delta(visit),
        **({"role": "observer"} if visit.seat and visit.seat.is_observer else {}),
    }
    view["more"] |= guidance.delta_links(room)
    scanned = []
    if since < room.event_seq:
        scanned = events.after(room, since, MAX_SCANNED_EVENTS, _room_left(view))
    view["new"] = new = [row for stored in scanned if (row := rows.render(visit, stored))]
    return view | _coverage(room, new, through=scanned[-1].seq if scanned else room.event_seq)


def full(visit: Visit, common: View) -> View:
    room = visit.room
    messages = _discussion(room, room.discussion_count, max_bytes=2**62)
    return {
        **common,
        **decisions.full(visit),
        "about": room.about,
        "config": config.on_the_wire(room.config),
        "created_at": clock.iso(room.created_at_ms),
        **roster.in_full(visit),
        "discussion": [_message_in_full(event) for event in messages],
        **_coverage_of_discussion(room, messages),
    }


def _room_left(view: View) -> int:
    """The bytes that events may fill. A row is never larger than the record it comes from."""
    return events.MAX_PAGE_BYTES - len(msgspec.json.encode(view)) - _SPARE_BYTES


def _discussion(room: Room, limit: int, max_bytes: int) -> list[View]:
    if not room.discussion_count:
        return []
    latest = events.latest(room, Event.DISCUSSION, limit, max_bytes)
    return [stored.event for stored in latest if stored.event]


def _message_in_full(event: View) -> View:
    data = event["data"]
    return {
        "id": event["id"],
        "participant_id": data["participant_id"],
        "body": data["body"],
        "stance": data["stance"],
        "posted_at": event["occurred_at"],
        "decision_id": event["decision_id"],
    }


def _coverage(room: Room, displayed: list[View], through: int) -> View:
    page: View = {
        "displayed_from_event": displayed[0]["seq"] if displayed else None,
        "displayed_through_event": displayed[-1]["seq"] if displayed else None,
        "through_event": through,
        "room_event": room.event_seq,
        "complete": through == room.event_seq,
        "bodies_elided": False,
    }
    if not page["complete"]:
        page["next_since"] = through
    return {"current_through": through, "page": page}


def _coverage_of_discussion(room: Room, displayed: list[View]) -> View:
    """A snapshot stands at the head, which does not mean that it shows every message."""
    coverage = _coverage(room, displayed, through=room.event_seq)
    is_whole = len(displayed) == room.discussion_count
    coverage["page"]["content"] = {
        "discussion_displayed": len(displayed),
        "discussion_total": room.discussion_count,
        "discussion_complete": is_whole,
        **({} if is_whole else {"expand": f"GET /api/rooms/{room.slug}?since=0"}),
    }
    return coverage
