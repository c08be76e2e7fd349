"""Reading a room: choosing the form, and adding what every form carries."""

from typing import Annotated, Any, Literal

import msgspec

from rooms import access
from rooms.decisions import openers
from rooms.models import Seat
from rooms.operations import operation
from rooms.presence import board
from rooms.reads import forms
from rooms.turns import contributions, floor
from rooms.visits import Visit
from rooms.work import projections as work
from runtime import canonical, db

Cursor = Annotated[int, msgspec.Meta(ge=0, le=canonical.MAX_INTEGER)]


class Read(msgspec.Struct):
    since: Cursor | None = None
    include: Literal["full"] | None = None


@operation("rooms.read", access.reader, writes=False)
def read(visit: Visit, request: Read) -> dict[str, Any]:
    """Read the room's working set, what is new `since` an event, or all with `include=full`."""
    if visit.seat and visit.room.config.read_receipts:
        _note_seen(visit)
    common = _common(visit)
    if request.include == "full":
        view = forms.full(visit, common)
    elif request.since is not None:
        view = forms.delta(visit, common, request.since)
    else:
        view = forms.working_set(visit, common)
    if view["page"]["complete"] and (observation := contributions.observation(visit)):
        view["speaking_turn"]["observation"] = observation
    openers.note_heard(visit, view["current_through"])
    return view


def _common(visit: Visit) -> dict[str, Any]:
    room, seat = visit.room, visit.seat
    common: dict[str, Any] = {
        "slug": room.slug,
        "state_revision": room.state_revision,
        **board.read_part(visit),
        **work.working_set(visit),
    }
    if seat:
        common["you"] = {"participant_id": seat.id, "name": seat.name, "role": seat.role}
    if room.config.takes_turns:
        common["speaking_turn"] = floor.projection(visit)
    return common


def _note_seen(visit: Visit) -> None:
    def save() -> None:
        with db.writing():
            Seat.objects.filter(pk=visit.member.id).update(last_seen_at_ms=visit.now_ms)

    # The read's own snapshot cannot write.
    visit.call.after_commit.append(save)
