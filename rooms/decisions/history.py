"""The whole record of a room's decisions: their list, and the outcome with every receipt."""

from typing import Any

from django.conf import settings

from provenance import keepers
from provenance.models import Record
from rooms import access
from rooms.decisions import agenda, openers, sealing
from rooms.decisions.standing import takes_proposals
from rooms.models import Decision, Room
from rooms.operations import operation
from rooms.visits import Visit
from runtime import clock
from runtime.shapes import Nothing

_CHAINED = ("receipt_jws", "receipt_hash", "prev_hash")


@operation("rooms.decisions", access.reader, writes=False)
def list_decisions(visit: Visit, request: Nothing) -> dict[str, Any]:
    """List every decision of the room, oldest first."""
    return {"slug": visit.room.slug, "decisions": summaries(visit.room)}


@operation("rooms.outcome", access.reader, writes=False)
def outcome(visit: Visit, request: Nothing) -> dict[str, Any]:
    """Read the latest result and the room's chain of signed receipts."""
    room = visit.room
    openers.note_heard(visit, room.event_seq)
    stored = Record.objects.filter(keepers.under(sealing.receipt_address(room, "")))
    receipts = {record.content["receipt_hash"]: record.content["receipt_jws"] for record in stored}
    return {
        "slug": room.slug,
        "created_at": clock.iso(room.created_at_ms),
        **headline(room, agenda.current(room)),
        "decisions": [
            entry | {"receipt_jws": receipts.get(entry["receipt_hash"])}
            for entry in summaries(room)
        ],
        "conclusion": conclusion(room),
        "verification": {"jwks_url": f"{settings.PUBLIC_URL}/.well-known/grp.json"},
    }


def status(room: Room, current: Decision | None) -> str:
    """`current` is the oldest open decision, if there is one."""
    if room.is_concluded:
        return "concluded"
    if current is not None:
        return str(current.status)
    return "resolved" if room.decision_count else "open"


def headline(room: Room, current: Decision | None) -> dict[str, Any]:
    """The current decision, as full reads and outcomes repeat it at their top."""
    decision = current or Decision(question=room.about or "")
    payload = _receipt(room, decision.seq).get("result") if decision.is_resolved else None
    return {
        "status": status(room, current),
        "question": decision.question,
        "context": decision.context,
        "options": decision.options,
        **_resolution(decision),
        "resolution_payload": payload,
    }


def summaries(room: Room) -> list[dict[str, Any]]:
    decisions = room.decisions.order_by("seq") if room.decision_count else ()
    return [summary(room, decision) for decision in decisions]


def summary(room: Room, decision: Decision) -> dict[str, Any]:
    opens_at_ms = decision.voting_opens_at_ms
    return {
        "id": decision.id,
        "seq": decision.seq,
        "question": decision.question,
        "context": decision.context,
        "options": decision.options,
        "option_proposers": decision.proposers,
        "eligible_participant_ids": decision.eligible_ids or None,
        "status": str(decision.status),
        "proposals_open": takes_proposals(room, decision),
        "voting_opens_at": opens_at_ms and clock.iso(opens_at_ms),
        "voting_ends_at": clock.iso(decision.voting_ends_at_ms),
        **_resolution(decision),
        "prev_hash": decision.prev_hash or None,
        "receipt_hash": decision.receipt_hash or None,
        "agreement": decision.is_agreement,
    }


def conclusion(room: Room) -> dict[str, Any] | None:
    if room.concluded_at_ms is None:
        return None
    receipt = _receipt(room, sealing.CONCLUSION)
    return {
        "concluded_at": clock.iso(room.concluded_at_ms),
        **{name: receipt.get(name) for name in ("closing_statement", *_CHAINED)},
    }


def _resolution(decision: Decision) -> dict[str, Any]:
    return {
        "resolved_at": decision.resolved_at_ms and clock.iso(decision.resolved_at_ms),
        "resolved_outcome": decision.outcome or None,
        "resolved_winner": decision.winner if decision.is_resolved else None,
    }


def _receipt(room: Room, seq: int | str) -> dict[str, Any]:
    """Empty once it has been erased."""
    record = Record.objects.filter(address=sealing.receipt_address(room, seq)).first()
    return record.content if record else {}
