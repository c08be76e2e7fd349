"""Creating a room and changing its rules."""

import secrets
from typing import Annotated, Any

import msgspec
from django.conf import settings

from provenance import capabilities, log
from provenance.actors import ANONYMOUS
from provenance.calls import Call
from provenance.log import Answer
from rooms import config, seats
from rooms.config import ConversationPolicy, RoomConfig, SpeakingTurns
from rooms.models import Room
from rooms.operations import operation
from rooms.turns import floor
from rooms.visits import Caller, Visit
from runtime.errors import Forbidden, Unauthenticated


class CreateRoom(msgspec.Struct):
    about: Annotated[str, msgspec.Meta(max_length=8000)] | None = None
    display_name: seats.DisplayName | None = None
    config: dict[str, Any] = {}


class SetTurnPolicy(msgspec.Struct):
    conversation_policy: ConversationPolicy
    speaking_turns: SpeakingTurns | None = None


def create(caller: Caller, request: CreateRoom, request_sha: str = "") -> Answer[dict[str, Any]]:
    call = Call.begin(caller.operator or ANONYMOUS, "rooms.create", request, request_sha)
    if caller.token:
        call.actor = call.authority.authenticate(caller.token)
    if not settings.OPEN_ROOMS:
        if call.actor is ANONYMOUS:
            raise Unauthenticated(
                "auth.required",
                "Creating a room needs a principal's token, unless the server runs with --open.",
            )
        call.require(capabilities.CREATE_ROOMS)

    def write() -> dict[str, Any]:
        room = Room.objects.create(
            slug=secrets.token_hex(8),
            about=request.about,
            config=config.updated(RoomConfig(), request.config),
            created_at_ms=call.now_ms,
        )
        visit = Visit(room, None, caller, call)
        token = seats.add(visit, request.display_name, is_creator=True)
        _record(visit)
        visit.finish()
        return {
            "slug": room.slug,
            "url": room.url,
            "creator_token": token,
            "participant_id": visit.member.id,
            "about": room.about,
            "voting_ends_at": None,
            "config": {
                name: value
                for name, value in msgspec.to_builtins(room.config).items()
                if value is not None
            },
        }

    return log.commit(call, write)


def _server_operator(visit: Visit) -> None:
    raise Forbidden("authority.denied", "Only an operator of this server can do that.")


@operation("rooms.set_turn_policy", _server_operator)
def set_turn_policy(visit: Visit, request: SetTurnPolicy) -> dict[str, Any]:
    room = visit.room
    changes = {name: value for name, value in msgspec.to_builtins(request).items() if value}
    room.config = config.updated(room.config, changes)
    room.save(update_fields=["config"])
    if not room.config.takes_turns:
        floor.end_all(visit, "removed")
    _record(visit)
    visit.emit("room.settings_updated", {"updated": sorted(changes)})
    return changes


def _record(visit: Visit) -> None:
    room = visit.room
    visit.call.put(room.address, {"about": room.about, "config": room.config})
