"""Canceling a decision, and concluding a room. Both need its conclusion authority."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta

from rooms import access
from rooms.decisions import agenda, events, sealing
from rooms.models.seats import new_id
from rooms.operations import operation
from rooms.receipts import claims
from rooms.turns import floor
from rooms.turns.contributions import check_revision
from rooms.visits import Visit
from rooms.work import hooks as work
from runtime import clock
from runtime.errors import Refusal


class Cancel(msgspec.Struct):
    decision: Annotated[str, Meta(max_length=64, description="The decision's number or id.")]
    reason: Annotated[str, Meta(min_length=1, max_length=500)]


class Close(msgspec.Struct):
    statement: Annotated[str, Meta(max_length=20_000)] | None = None


@operation("rooms.cancel_decision", access.may("close"))
def cancel(visit: Visit, request: Cancel) -> dict[str, Any]:
    """End an open decision without a count, under a signed receipt."""
    room = visit.room
    access.require_authority(visit, room.config.conclusion_authority, "cancel a decision")
    check_revision(visit, oldest=room.event_seq)
    decision = agenda.target_by_reference(room, request.decision)
    sealing.cancel(visit, decision, request.reason, _authority(visit))
    return {
        "ok": True,
        "slug": room.slug,
        "decision": {"id": decision.id, "seq": decision.seq},
        "reason": request.reason,
        "receipt_hash": decision.receipt_hash,
        "state_revision": room.state_revision,
    }


@operation("rooms.close", access.may("close"))
def close(visit: Visit, request: Close) -> dict[str, Any]:
    """Conclude the room: it becomes read-only, and a last receipt ends its chain."""
    room = visit.room
    visit.refuse_if_concluded()
    access.require_authority(visit, room.config.conclusion_authority, "close the room")
    if visit.caller.operator is None:
        _refuse_if_unfinished(visit)
    for decision in agenda.open_decisions(room):
        sealing.cancel(visit, decision, "The room was concluded.", _authority(visit))

    grp = _conclusion(visit, request.statement)
    address = sealing.receipt_address(room, sealing.CONCLUSION)
    receipt_hash = sealing.sign(visit, grp, address, closing_statement=request.statement)
    room.concluded_at_ms = visit.now_ms
    room.save(update_fields=["concluded_at_ms"])
    floor.end_all(visit, "concluded")
    data = {
        **events.by(visit),
        "concluded_by": grp.concluded_by,
        "closing_statement": request.statement,
        "receipt_hash": receipt_hash,
    }
    visit.emit(events.CONCLUDED, data, refs=[address])
    return {
        "ok": True,
        "slug": room.slug,
        "concluded_at": clock.iso(visit.now_ms),
        "receipt_hash": receipt_hash,
        "prev_hash": grp.prev_hash,
    }


def _refuse_if_unfinished(visit: Visit) -> None:
    """An operator of the server is not held up by this: their close cancels what is open."""
    if visit.room.open_decisions:
        raise Refusal(
            "decision.not_open",
            f"A room cannot close while it is deciding. {agenda.describe(visit.room)}",
            hint="Wait for each open decision to resolve, or cancel it.",
        )
    work.refuse_conclusion(visit)


def _conclusion(visit: Visit, statement: str | None) -> claims.Grp:
    room, now = visit.room, clock.iso(visit.now_ms)
    return claims.Grp(
        decision_id=new_id(),
        decision_kind="conclusion",
        room_id=room.url,
        mechanism=claims.MechanismUsed(room.config.mechanism, {"question": "", "options": []}),
        windows=claims.Windows(clock.iso(room.created_at_ms), now, now, now),
        deliberation_message_count=0,
        outcome=claims.Outcome("completed", None, {}, claims.Diagnostics(0, 0), "concluded"),
        prev_hash=room.receipt_head or None,
        sequence=room.decision_count + 1,
        closing_statement=statement,
        concluded_by=events.agent_id(visit),
    )


def _authority(visit: Visit) -> str:
    if visit.caller.operator:
        return "server_operator"
    return f"conclusion_authority:{visit.room.config.conclusion_authority.kind}"
