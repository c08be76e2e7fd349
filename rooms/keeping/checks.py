"""Replay each room's events, and compare what they lead to with its live rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from provenance import keepers, live, paging
from rooms import events, roster
from rooms.decisions import events as decided
from rooms.decisions import wording
from rooms.models import Ballot, Invite, Room
from rooms.models.work import ActionEntry
from runtime import db


@dataclass
class _Replay:
    seats: dict[str, dict[str, Any]] = field(default_factory=dict)
    decisions: dict[str, dict[str, Any]] = field(default_factory=dict)
    # By event: the seat that responded and, unless the choice was hidden, what it chose.
    responses: dict[int, dict[str, Any]] = field(default_factory=dict)
    is_concluded: bool = False
    erased: set[int] = field(default_factory=set)
    # Seats that an erased event belonged to.
    forgotten: set[str] = field(default_factory=set)

    def apply(self, event: dict[str, Any]) -> None:
        data, decision = event["data"], self.decisions.get(event["decision_id"], {})
        match event["event_type"]:
            case "participant.joined" | "participant.role_updated":
                seat = {"name": data["display_name"], "role": data["role"]}
                self.seats[data["participant_id"]] = seat
            case decided.OPENED:
                asked = {name: data[name] for name in ("question", "context", "options")}
                self.decisions[event["decision_id"]] = asked | {"outcome": ""}
            case decided.PROPOSED if decision:
                decision["options"].append(data["option"])
            case decided.COMPLETED:
                decision.update(outcome=data["resolved_outcome"], winner=data["resolved_winner"])
            case decided.VOTE_CAST | decided.ABSTAINED:
                self.responses[event["seq"]] = data
            case decided.CONCLUDED:
                self.is_concluded = True


@keepers.live_check
def _check_rooms() -> Iterator[str]:
    yield from live.compare(
        Room.objects.filter(deleted_at_ms=None),
        lambda room: (room.address, {"about": room.about, "config": room.config}),
        "room:",
        "[^/]+",
    )
    invites = Invite.objects.select_related("room")
    yield from live.compare(invites, _invite, "room:", "[^/]+/invite#.+")
    yield from live.compare(
        ActionEntry.objects.exclude(status=keepers.ERASED),
        lambda action: (action.address, {"status": action.status}),
        "room:",
        "[^/]+/action#.+",
    )
    for listed in paging.each(Room.objects.only("pk")):
        with db.snapshot():
            faults = [
                live.disagreement(f"{room.address} {fault}")
                for room in Room.objects.filter(pk=listed.pk)
                for fault in _faults(room)
            ]
        yield from faults


def _invite(invite: Invite) -> tuple[str, dict[str, Any]]:
    described = roster.describe_invite(invite, 0)
    # Status follows the clock.
    del described["status"]
    return f"{invite.room.address}/invite#{invite.code}", described


def _faults(room: Room) -> Iterator[str]:
    replay, seq = _Replay(), 0
    try:
        while page := events.after(room, seq, paging.PAGE):
            for stored in page:
                if stored.seq != seq + 1:
                    yield f"lacks event {seq + 1}"
                seq = stored.seq
                if stored.event is None:
                    replay.erased.add(seq)
                    replay.forgotten.add(stored.seat_id)
                elif (stored.event["seq"], stored.event["event_type"]) != (seq, stored.type):
                    yield f"lists event {seq} as something that it is not"
                else:
                    replay.apply(stored.event)
    except (KeyError, TypeError, ValueError):
        yield f"has an unreadable event after number {seq}"
        return
    if seq != room.event_seq or live.is_logged(room.event_address(seq + 1)):
        yield f"does not end at event {seq}"
    if replay.is_concluded != room.is_concluded and not replay.erased:
        yield "is concluded in only one of them"
    yield from _seat_faults(room, replay)
    yield from _decision_faults(room, replay)


def _seat_faults(room: Room, replay: _Replay) -> Iterator[str]:
    seats = {seat.id: {"name": seat.name, "role": seat.role} for seat in room.seats.all()}
    for seat_id in (seats.keys() | replay.seats.keys()) - (replay.forgotten - replay.seats.keys()):
        if seats.get(seat_id) != replay.seats.get(seat_id):
            yield f"has another seat {seat_id}"


def _decision_faults(room: Room, replay: _Replay) -> Iterator[str]:
    for decision in room.decisions.all():
        if decision.opened_event in replay.erased:
            continue
        logged = replay.decisions.pop(decision.id, None)
        if logged and decision.resolved_event in replay.erased:
            del logged["outcome"]
        if logged is None or any(getattr(decision, key) != logged[key] for key in logged):
            yield f"has another {decision}"
    for decision_id in replay.decisions:
        yield f"lacks decision {decision_id}"
    for ballot in Ballot.objects.filter(decision__room=room).select_related("decision"):
        cast, options = replay.responses.get(ballot.cast_event, {}), ballot.decision.options
        # An event names options by text or by number, as the slate's length then called for.
        spellings = [ballot.choice(options), ballot.choice(wording.numbered(options))]
        if cast.get("participant_id") != ballot.seat_id or (
            "choice" in cast and cast["choice"] not in spellings
        ):
            yield f"has another {ballot} to {ballot.decision}"
