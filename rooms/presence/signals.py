"""Composing, and starting, renewing and stopping working signals. None of it is logged."""

from typing import Annotated, Any, Literal

import msgspec
from django.db.models import QuerySet
from django.utils.crypto import constant_time_compare
from msgspec import UNSET, Meta, UnsetType

from rooms import access
from rooms.models import ActionEntry, ArtifactEntry, Decision, Signal
from rooms.operations import operation
from rooms.presence import board
from rooms.visits import Visit
from runtime import tokens
from runtime.errors import Conflict, Invalid

MAX_SIGNALS_PER_SEAT = 8

Ttl = Annotated[int, Meta(ge=15, le=300)]
LeaseToken = Annotated[str, Meta(min_length=1)]
Summary = Annotated[str, Meta(max_length=240, pattern=r"^[^\x00-\x1f\x7f-\x9f]*\Z")]
Uuid = Annotated[str, Meta(pattern=r"^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\Z")]

# What a signal can be about.
_SCOPES: dict[str, QuerySet[Any]] = {
    "decision": Decision.objects.all(),
    "action": ActionEntry.objects.all(),
    "artifact": ArtifactEntry.objects.all(),
}


class Scope(msgspec.Struct):
    kind: Literal["room", "decision", "action", "artifact"]
    id: Uuid | UnsetType = UNSET

    def __post_init__(self) -> None:
        if (self.kind == "room") != (self.id is UNSET):
            raise ValueError("A room scope has no `id`, and every other scope needs one")


class Compose(msgspec.Struct):
    ttl_seconds: Ttl = 120


class StartSignal(msgspec.Struct):
    scope: Scope
    kind: Literal["responding", "drafting", "reviewing", "external_work"]
    summary: Summary | None = None
    ttl_seconds: Ttl = 120


class StopSignal(msgspec.Struct):
    signal_id: str
    lease_token: LeaseToken


class RenewSignal(StopSignal):
    ttl_seconds: Ttl = 120


def _token_participant(visit: Visit) -> None:
    access.token_holder(visit)
    access.participant(visit)


def _signaller(visit: Visit) -> None:
    """Conclusion is left to each operation, since it does not keep a signal from stopping."""
    access.credentialed(visit)
    access.not_observer(visit)
    access.authorise(visit, "react")


@operation("rooms.compose", _token_participant)
def compose(visit: Visit, request: Compose) -> dict[str, Any]:
    """Show the room that you are writing a message. This is not a turn."""
    signal = _occupy(visit, Signal.COMPOSING, request.ttl_seconds, summary=None, lease_hash="")
    return {"composing": board.as_composing(signal)}


@operation("rooms.signal_start", _signaller)
def start(visit: Visit, request: StartSignal) -> dict[str, Any]:
    """Start a working signal, replacing your own of the same scope and kind."""
    visit.refuse_if_concluded()
    scope, lease_token = request.scope, tokens.new("csl")
    slot = {"scope_kind": scope.kind, "scope_id": _scope_id(visit, scope), "kind": request.kind}
    signal = _occupy(visit, slot, request.ttl_seconds, request.summary, tokens.digest(lease_token))
    return {"working_signal": board.as_working_signal(signal), "lease_token": lease_token}


@operation("rooms.signal_renew", _signaller)
def renew(visit: Visit, request: RenewSignal) -> dict[str, Any]:
    """Give your live working signal a new expiry."""
    visit.refuse_if_concluded()
    signal = _leased(visit, request)
    signal.expires_at_ms = visit.now_ms + request.ttl_seconds * 1000
    signal.save(update_fields=["expires_at_ms"])
    board.reschedule(visit)
    return {"working_signal": board.as_working_signal(signal)}


@operation("rooms.signal_stop", _signaller)
def stop(visit: Visit, request: StopSignal) -> dict[str, Any]:
    """Stop your live working signal, even in a room that has concluded."""
    signal = _leased(visit, request)
    board.remove(visit, id=signal.id)
    return {"stopped": True, "signal_id": signal.id}


def withdraw(visit: Visit, seat_id: str) -> None:
    """End every signal of a seat that may no longer act."""
    board.remove(visit, seat_id=seat_id)


def _occupy(
    visit: Visit, slot: dict[str, str], ttl_seconds: int, summary: str | None, lease_hash: str
) -> Signal:
    own = visit.member.signals
    signal = own.filter(**slot).first()
    if signal is None and own.count() >= MAX_SIGNALS_PER_SEAT:
        raise Conflict(
            "working_signal.limit_reached",
            f"A participant can have at most {MAX_SIGNALS_PER_SEAT} live signals.",
            hint="Stop one, or let it expire.",
        )
    # Composing again only extends it; anything else in the slot is a new signal.
    if signal is None or signal.lease_hash != lease_hash:
        signal = signal or Signal(room=visit.room, seat=visit.member, **slot)
        signal.started_at_ms, signal.summary, signal.lease_hash = visit.now_ms, summary, lease_hash
    signal.expires_at_ms = visit.now_ms + ttl_seconds * 1000
    signal.save()
    board.announce(visit)
    return signal


def _scope_id(visit: Visit, scope: Scope) -> str:
    if scope.id is UNSET:
        return ""
    scope_id = scope.id.lower()
    if not _SCOPES[scope.kind].filter(room=visit.room, pk=scope_id).exists():
        raise Invalid(f"scope.id names no {scope.kind} in this room.")
    return scope_id


def _leased(visit: Visit, request: StopSignal) -> Signal:
    digest = tokens.digest(request.lease_token)
    for signal in visit.member.signals.all():
        if signal.id == request.signal_id and constant_time_compare(signal.lease_hash, digest):
            return signal
    raise Conflict(
        "working_signal.lease_invalid",
        "That lease has expired, has been replaced or is not yours.",
        hint="Start the signal again.",
    )
