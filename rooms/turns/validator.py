"""Offline checks of one speaking-turn projection, from any host. Imports no Django.

A valid projection is consistent with itself. That says nothing of the host's ordering, atomicity
or authentication, which only a live test can show.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Literal, get_args

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from rooms.turns.queue import Ending
from runtime.canonical import MAX_INTEGER

Surface = Literal["read", "operation", "wait"]

_Text = Annotated[str, Meta(min_length=1)]
_Counter = Annotated[str, Meta(pattern=r"\A[0-9]+\Z")]
_Epoch = Annotated[str, Meta(pattern=r"\A[1-9][0-9]*\Z")]
_Timestamp = Annotated[str, Meta(pattern=r"\A[0-9]{4}-[0-9]{2}-[0-9]{2}T")]


class InvalidProjection(ValueError):
    """The message names the field or the rule that the projection breaks."""


class _Holder(Struct):
    participant_id: _Text
    request_id: _Text
    epoch: _Epoch
    expires_at: _Timestamp
    max_until: _Timestamp


class _Own(Struct):
    request_id: _Text
    status: Literal["queued", "held"]
    queue_position: Annotated[float, Meta(ge=1, le=MAX_INTEGER, multiple_of=1)] | None
    expires_at: _Timestamp


class _Target(Struct):
    request_id: _Text
    status: Literal["waiting", "granted", "missing"] | Ending


class _Projection(Struct):
    policy: Literal["speaking_turns"]
    revision: _Counter
    concluded: bool
    holder: _Holder | None
    own: _Own | None
    next_deadline_at: _Timestamp | None
    observation: _Text | UnsetType | None = UNSET
    target: _Target | UnsetType = UNSET


def validate_speaking_turn_projection(value: object, *, surface: Surface) -> None:
    """Raise `InvalidProjection` unless `value`, as parsed from JSON, may appear on `surface`."""
    if surface not in get_args(Surface):
        raise ValueError(f"surface must be one of {', '.join(get_args(Surface))}, not {surface!r}")
    try:
        projection = msgspec.convert(value, _Projection)
    except msgspec.ValidationError as error:
        raise InvalidProjection(str(error)) from None
    problems = [
        *_own_problems(projection),
        *_deadline_problems(projection),
        *_observation_problems(projection, surface),
        *_target_problems(projection),
    ]
    if problems:
        raise InvalidProjection("; ".join(problems))


def _own_problems(projection: _Projection) -> Iterator[str]:
    holder, own = projection.holder, projection.own
    if own is None:
        return
    if own.status == "queued":
        if own.queue_position is None:
            yield "a queued request needs own.queue_position"
        if holder and holder.request_id == own.request_id:
            yield "a queued request cannot be the holder's"
        return
    if own.queue_position is not None:
        yield "a held request has no own.queue_position"
    if holder is None or holder.request_id != own.request_id:
        yield "a held request must be the holder's"
    elif holder.expires_at != own.expires_at:
        yield "own.expires_at must repeat holder.expires_at exactly"


def _deadline_problems(projection: _Projection) -> Iterator[str]:
    holder, own, deadline = projection.holder, projection.own, projection.next_deadline_at
    if projection.concluded and (holder or own or deadline):
        yield "a concluded room has no holder, own request or next_deadline_at"
    expiries = {
        name: _instant(request.expires_at, f"{name}.expires_at")
        for name, request in (("holder", holder), ("own", own))
        if request
    }
    if holder and expiries["holder"] > _instant(holder.max_until, "holder.max_until"):
        yield "holder.expires_at is after holder.max_until"
    if deadline is None:
        if expiries:
            yield "a live request needs next_deadline_at"
        return
    soonest = _instant(deadline, "next_deadline_at")
    for name, expiry in expiries.items():
        if soonest > expiry:
            yield f"next_deadline_at is after {name}.expires_at"


def _observation_problems(projection: _Projection, surface: Surface) -> Iterator[str]:
    if projection.observation is UNSET:
        return
    if surface != "read":
        yield f"only a read may have an observation key, and this surface is {surface}"
    elif projection.observation and not (projection.own and projection.own.status == "held"):
        yield "an observation needs a held request"


def _target_problems(projection: _Projection) -> Iterator[str]:
    target, own = projection.target, projection.own
    if target is UNSET:
        return
    needed = {"granted": "held", "waiting": "queued"}.get(target.status)
    if needed and not (own and own.status == needed and own.request_id == target.request_id):
        yield f"a {target.status} target must be the caller's own {needed} request"


def _instant(text: str, field: str) -> datetime:
    try:
        return msgspec.convert(text, Annotated[datetime, Meta(tz=True)])  # type: ignore[no-any-return]
    except msgspec.ValidationError:
        raise InvalidProjection(f"{field} is not an RFC 3339 date-time with an offset") from None
