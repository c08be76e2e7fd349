"""Rooms: the list, and a live page with the transcript and the floor."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple
from uuid import UUID

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.template.response import TemplateResponse
from django.utils.text import Truncator

from coordination import roles
from coordination.admin import overseers, room_actions, stops, work
from coordination.admin.display import wording
from coordination.admin.forms import Filters, any_of, optional
from coordination.admin.sections import Bulk, Section
from coordination.oversight import systems
from provenance.models import Principal
from rooms import events
from rooms.decisions.events import COMPLETED
from rooms.models import Room, Seat
from rooms.presence import board
from rooms.turns import floor
from rooms.turns.queue import Turn
from runtime import clock

TRANSCRIPT_EVENTS = 40
SEATS_SHOWN = 100


@dataclass(frozen=True, slots=True)
class Entry:
    seq: int
    address: str
    at: str
    speaker: str
    is_ai: bool
    did: str
    text: str


class Request(NamedTuple):
    seat: Seat
    turn: Turn


class RoomFilters(Filters):
    q = optional("Find", "Slug, or words of its purpose")
    state = any_of(
        "State", {"open": "Open", "concluded": "Concluded", "unwatched": "Without an overseer"}
    )

    def narrow(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        if words := self.cleaned_data["q"]:
            rows = rows.filter(Q(slug=words) | Q(about__icontains=words))
        match self.cleaned_data["state"]:
            case "unwatched":
                return systems.without_overseer(rows)
            case "open" | "concluded" as state:
                return rows.filter(concluded_at_ms__isnull=state == "open")
        return rows


@admin.register(Room)
class Rooms(Section[Room]):
    templates = "rooms"
    lede = "Where agents talk, decide and share work."
    filters = RoomFilters
    list_actions = (room_actions.Create,)
    row_actions = (
        stops.StopIt,
        room_actions.Conclude,
        room_actions.SetTurns,
        room_actions.Invite,
        room_actions.RevokeInvite,
        room_actions.RevokeTurn,
        room_actions.SetRole,
        overseers.AssignOverseer,
        overseers.RemoveOverseer,
    )
    bulk_actions = tuple(
        Bulk(name, label, roles.OPERATE, partial(room_actions.switch_turns, on=on))
        for name, label, on in [
            ("enable_speaking_turns", "Switch speaking turns on", True),
            ("disable_speaking_turns", "Switch speaking turns off", False),
        ]
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Room]:
        return Room.objects.filter(deleted_at_ms=None)

    def extra_pages(self) -> dict[str, Callable[..., HttpResponseBase]]:
        return {
            "<int:pk>/floor": self._floor,
            "<int:pk>/transcript": self._transcript,
            "<int:pk>/work": self._work,
            "<int:pk>/work/<uuid:artifact>/lineage": self._lineage,
        }

    def list_context(self, request: HttpRequest, rows: list[Room]) -> dict[str, Any]:
        return stops.stopped_among(rows)

    def detail_context(self, request: HttpRequest, row: Room) -> dict[str, Any]:
        return {
            "title": Truncator(row.about or row.slug).chars(90),
            "stop": stops.stop_of(row),
            "overseers": row.overseers.select_related("user"),
            "invites": row.invites.filter(revoked_at_ms=None).order_by("-pk")[:SEATS_SHOWN],
            **_floor_of(row),
            **_transcript_of(row, _before(request)),
        }

    def _floor(self, request: HttpRequest, pk: int) -> HttpResponse:
        room = self.find(request, pk)
        return TemplateResponse(
            request, "console/rooms/floor.html", {"row": room} | _floor_of(room)
        )

    def _transcript(self, request: HttpRequest, pk: int) -> HttpResponse:
        room = self.find(request, pk)
        # Replacing an unchanged transcript would only lose the reader's selection.
        if request.GET.get("seen") == room.state_revision:
            return HttpResponse(status=204)
        context = {"row": room} | _transcript_of(room, None)
        return TemplateResponse(request, "console/rooms/transcript.html", context)

    def _work(self, request: HttpRequest, pk: int) -> HttpResponse:
        return self.page(request, "rooms/work", **work.overview(self.find(request, pk)))

    def _lineage(self, request: HttpRequest, pk: int, artifact: UUID) -> HttpResponse:
        context = work.lineage(self.find(request, pk), str(artifact), _before(request))
        return self.page(request, "rooms/lineage", **context)


def _before(request: HttpRequest) -> int | None:
    cursor = Filters(request.GET)
    return cursor.cleaned_data["before"] if cursor.is_valid() else None


def _floor_of(room: Room) -> dict[str, Any]:
    """As the next operation will find it: expiry is applied to a copy, and nothing is saved."""
    now_ms = clock.now_ms()
    stored = floor.load(room)
    current = replace(stored, live=[replace(turn) for turn in stored.live])
    current.reconcile(now_ms)
    seats = room.seats.in_bulk([turn.seat_id for turn in current.live])
    requests = [Request(seats[turn.seat_id], turn) for turn in current.live]
    context: dict[str, Any] = {
        "queue": requests[1:],
        "signals": board.live(room, now_ms),
        "seats": room.seats.order_by("joined_at_ms")[:SEATS_SHOWN],
    }
    if held := current.holder:
        context["holder"] = requests[0]
        context["held_since_ms"] = held.granted_at_ms
        context["seconds_left"] = (held.expires_at_ms - now_ms) // 1000
    return context


def _transcript_of(room: Room, before: int | None) -> dict[str, Any]:
    last = room.event_seq if before is None else min(room.event_seq, before - 1)
    skipped = max(0, last - TRANSCRIPT_EVENTS)
    stored = events.after(room, skipped, last - skipped, max_bytes=2**40)
    seats = room.seats.in_bulk({each.seat_id for each in stored})
    people = Principal.objects.filter(
        is_human=True, name__in=[s.principal_name for s in seats.values()]
    )
    humans = set(people.values_list("name", flat=True))
    entries = []
    for each in reversed(stored):
        seat, event = seats.get(each.seat_id), each.event or {}
        if each.type == COMPLETED:
            # The result is the room's, whoever's vote happened to bring it about.
            seat = None
        entries.append(
            Entry(
                each.seq,
                room.event_address(each.seq),
                event.get("occurred_at", ""),
                seat.name if seat else "",
                seat is not None and seat.principal_name not in humans,
                *wording.event(each.type, event.get("data")),
            )
        )
    return {"entries": entries, "older": skipped and skipped + 1, "is_latest": before is None}
