"""Creating a room, changing its rules and deleting it."""

import secrets
from typing import Annotated, Any

import msgspec
from django.conf import settings
from django.db import IntegrityError

from provenance import capabilities, log
from provenance.actors import ANONYMOUS
from provenance.calls import Call
from provenance.log import Answer
from rooms import access, config, limits, passwords, seats
from rooms.config import Authority, ConversationPolicy, RoomConfig, SpeakingTurns
from rooms.decisions import opening
from rooms.idempotency import Replay, Slot
from rooms.invites import DisplayName
from rooms.mandates import didkey, trust
from rooms.mandates.claims import Mandate
from rooms.models import Room, Seat, StoredReply
from rooms.operations import operation, without_credentials
from rooms.turns import floor
from rooms.visits import Caller, Visit, agenda_topic, electorate_changed, room_topic
from runtime import clock, tokens
from runtime.errors import Invalid, Refusal, Unauthenticated
from runtime.shapes import Nothing

# No look-alikes. A slug admits anyone to an unlisted room, so it holds 78 random bits.
SLUG_ALPHABET = "abcdefghjkmnpqrstvwxyz23456789"
SLUG_LENGTH = 16

Prose = Annotated[str, msgspec.Meta(max_length=8000)]
ConfigKeys = Annotated[dict[str, Any], msgspec.Meta(description="Keys of the room's config.")]


class CreateRoom(msgspec.Struct):
    about: Prose | None = None
    question: opening.Question | None = None
    context: opening.Context | None = None
    options: opening.Options = []
    defer_first_decision: bool = False
    display_name: DisplayName | None = None
    password: Annotated[str, msgspec.Meta(min_length=12, max_length=1024)] | None = None
    config: ConfigKeys = {}

    @property
    def asks(self) -> bool:
        return self.question is not None and not self.defer_first_decision


class UpdateSettings(msgspec.Struct):
    settings: ConfigKeys = {}
    config: Annotated[dict[str, Any], msgspec.Meta(description="Another name for settings.")] = {}


class SetTurnPolicy(msgspec.Struct):
    conversation_policy: ConversationPolicy
    speaking_turns: SpeakingTurns | None = None


def create(caller: Caller, request: CreateRoom, request_sha: str = "") -> Answer[dict[str, Any]]:
    """Create a room, with or without a first question."""
    actor = caller.operator or ANONYMOUS
    call = Call.begin(actor, "rooms.create", without_credentials(request), request_sha)
    try:
        mandate = _authorise(call, caller)
    except Refusal:
        limits.count_request(caller, call.actor, is_admitted=False)
        raise
    limits.count_request(caller, call.actor, is_admitted=True)
    slot = Slot.of(caller, mandate, "", call.operation, request)
    try:
        if slot:
            slot.replay_if_used()
        visit = Visit(_new_room(request, call.now_ms), None, caller, call, mandate=mandate)
        try:
            return log.commit(call, lambda: _open(visit, request, slot))
        except IntegrityError:
            # There is no room to lock yet, so concurrent retries meet at the stored reply.
            if slot:
                slot.replay_if_used()
            raise
    except Replay as replay:
        return replay.answer


@operation("rooms.update_settings", access.room_operator)
def update_settings(visit: Visit, request: UpdateSettings) -> dict[str, Any]:
    """Change the room's mutable settings."""
    changes = request.config | request.settings
    refused = sorted(changes.keys() - config.MUTABLE_SETTINGS)
    if refused or not changes:
        problem = f"{refused[0][:60]!r} cannot be set" if refused else "No setting was given"
        raise Invalid(f"{problem}. The settings are: {', '.join(config.MUTABLE_SETTINGS)}.")
    changed = _reconfigure(visit, changes)
    room = visit.room
    return {"slug": room.slug, "config": config.on_the_wire(room.config), "changed": changed}


@operation("rooms.set_turn_policy", access.server_operator)
def set_turn_policy(visit: Visit, request: SetTurnPolicy) -> dict[str, Any]:
    """Switch speaking turns on or off, or change their time limits."""
    changes = {name: value for name, value in msgspec.to_builtins(request).items() if value}
    if request.conversation_policy == "speaking_turns":
        floor.require_capability()
    _reconfigure(visit, changes)
    if not visit.room.config.takes_turns:
        floor.end_all(visit, "removed")
    return changes


def _confirming_operator(visit: Visit) -> None:
    access.room_operator(visit)
    if visit.caller.confirm_delete != visit.room.slug:
        raise Invalid("Deleting is irreversible: send the room's slug in X-Confirm-Delete.")


@operation("rooms.delete", _confirming_operator)
def delete(visit: Visit, request: Nothing) -> dict[str, Any]:
    """Remove the room from every API. Its records stay in the log, for auditors only."""
    room = visit.room
    floor.end_all(visit, "removed")
    for deadline in list(room.deadlines):
        visit.schedule(deadline, None)
    room.deleted_at_ms = visit.now_ms
    room.save(update_fields=["deleted_at_ms"])
    room.webhooks.filter(disabled_at_ms=None).update(disabled_at_ms=visit.now_ms)
    StoredReply.objects.filter(room=room).delete()
    visit.call.put(room.address, None)
    visit.topics |= {room_topic(room), agenda_topic(room)}
    return {"ok": True, "deleted_room_slug": room.slug}


def _authorise(call: Call, caller: Caller) -> Mandate | None:
    if caller.token:
        call.actor = call.authority.authenticate(caller.token)
    mandate = trust.verify(caller.mandate, call) if caller.mandate else None
    if mandate:
        mandate.check_room([])
    from_listed_issuer = mandate is not None and didkey.decode(mandate.iss) is None
    if not (settings.OPEN_ROOMS or from_listed_issuer):
        if call.actor is ANONYMOUS:
            raise Unauthenticated(
                "auth.required",
                "Creating a room needs a principal's token, or a mandate signed by its key or by "
                "a listed issuer, unless the server runs with --open.",
                hint="An operator adds a principal with `coordination principal add NAME`.",
            )
        call.require(capabilities.CREATE_ROOMS)
    return mandate


def _new_room(request: CreateRoom, now_ms: int) -> Room:
    if not request.asks and (request.options or request.context):
        raise Invalid("options and context need a question that opens with the room.")
    defaults = RoomConfig(
        type="ephemeral" if request.asks else "persistent",
        visibility="private" if request.password else "unlisted",
    )
    rules = config.updated(defaults, request.config)
    if rules.takes_turns:
        floor.require_capability()
    if request.password and rules.visibility != "private":
        raise Invalid(f"A password needs visibility private, not {rules.visibility}.")
    return Room(
        slug="".join(secrets.choice(SLUG_ALPHABET) for _ in range(SLUG_LENGTH)),
        about=request.about or (None if request.asks else request.question),
        config=rules,
        password_hash=passwords.hashed(request.password) if request.password else "",
        created_at_ms=now_ms,
    )


def _open(visit: Visit, request: CreateRoom, slot: Slot | None) -> dict[str, Any]:
    room, call, token = visit.room, visit.call, None
    call.refuse_if_stopped()
    room.save()
    if visit.caller.operator:
        access.identify(visit)
    else:
        token = tokens.new(seats.TOKEN_PREFIX)
        creator = Seat(display_name=request.display_name or "creator", is_creator=True)
        seats.add(visit, creator, token)
    _record(visit, capabilities.CREATE_ROOMS)
    voting_ends_at = None
    if request.question and request.asks:
        first = opening.Ask(request.question, request.options, request.context)
        voting_ends_at = clock.iso(opening.open_question(visit, first).voting_ends_at_ms)
    created = {
        "slug": room.slug,
        "url": room.url,
        "creator_token": token,
        "participant_id": visit.seat and visit.seat.id,
        "owner_principal_id": visit.seat and (visit.seat.principal_name or None),
        "about": room.about,
        "voting_ends_at": voting_ends_at,
        "expires_at": None,
        "config": config.on_the_wire(room.config),
    }
    visit.finish()
    if slot:
        slot.keep(call, room, created)
    return created


def _reconfigure(visit: Visit, changes: dict[str, Any]) -> list[str]:
    visit.refuse_if_concluded()
    room = visit.room
    before, after = room.config, config.updated(room.config, changes)
    changed = sorted(name for name in changes if getattr(before, name) != getattr(after, name))
    for name in changed:
        if isinstance(authority := getattr(after, name), Authority) and authority.participant_ids:
            strangers = set(authority.participant_ids) - {seat.id for seat in room.seats.all()}
            if strangers:
                raise Invalid(f"{name}: {min(strangers)[:60]!r} is not the id of a member.")
    if changed:
        room.config = after
        room.save(update_fields=["config"])
        _record(visit)
        values = {name: getattr(after, name) for name in changed}
        visit.emit("room.settings_updated", {"changed": changed, "settings": values})
        electorate_changed(visit)
    return changed


def _record(visit: Visit, capability: str = "") -> None:
    room = visit.room
    visit.call.put(room.address, {"about": room.about, "config": room.config}, (), capability)
