"""Ending a decision: its receipt, its place in the room's chain and its event, in one delta."""

from collections.abc import Sequence
from typing import Any

import msgspec

from rooms.decisions import agenda, events, openers
from rooms.decisions.standing import Standing
from rooms.mechanisms import Result
from rooms.models import Ballot, Decision, Event, Room
from rooms.models.seats import new_id
from rooms.receipts import claims, jws
from rooms.visits import Visit
from rooms.work import hooks as work
from runtime import clock

CONCLUSION = "conclusion"


def receipt_address(room: Room, seq: int | str) -> str:
    """Of a decision's receipt, by its number, or of `CONCLUSION`."""
    return f"{room.address}/receipt#{seq}"


def sign(
    visit: Visit, grp: claims.Grp, address: str, refs: Sequence[str] = (), **beside: Any
) -> str:
    """Put a receipt in the log, make it the head of the room's chain, and return its hash."""
    room = visit.room
    payload = claims.Claims(room.url, room.url, f"urn:uuid:{new_id()}", visit.now_ms // 1000, grp)
    receipt = jws.sign(msgspec.to_builtins(payload), visit.call.authority.signer)
    room.receipt_head = digest = jws.receipt_hash(receipt)
    chained = {"receipt_jws": receipt, "receipt_hash": digest, "prev_hash": grp.prev_hash}
    visit.call.put(address, chained | beside, refs)
    return digest


def resolve(visit: Visit, standing: Standing) -> None:
    """Count the ballots as they stand, and seal the result."""
    result = standing.mechanism.count(standing.poll)
    _seal(visit, standing, claims.Outcome.of(result), result=result)


def cancel(visit: Visit, decision: Decision, reason: str, authority: str) -> None:
    """End an open decision uncounted. `authority` names the right that the caller exercised."""
    standing = Standing.of(visit.room, decision)
    counts = claims.Diagnostics(len(standing.votes), standing.eligible_voters)
    outcome = claims.Outcome("canceled", None, {}, counts, Decision.CANCELED)
    cancellation = claims.Cancellation(reason, events.agent_id(visit), authority)
    _seal(visit, standing, outcome, cancellation=cancellation)


def _seal(
    visit: Visit,
    standing: Standing,
    outcome: claims.Outcome,
    *,
    result: Result | None = None,
    cancellation: claims.Cancellation | None = None,
) -> None:
    room, decision = visit.room, standing.decision
    decision.status = Decision.Status.RESOLVED
    decision.outcome, decision.winner = outcome.resolved_outcome, outcome.winning_option
    decision.choice_visibility = decision.visibility_in(room)
    decision.resolved_at_ms, decision.settles_at_ms = visit.now_ms, None
    decision.prev_hash = room.receipt_head
    decision.ballots.exclude(seat_id__in=standing.ballots).delete()

    address = receipt_address(room, decision.seq)
    sources = [decision.opened_event, *(ballot.cast_event for ballot in standing.ballots.values())]
    grp = _claim(visit, standing, outcome, cancellation)
    decision.receipt_hash = sign(
        visit, grp, address, [room.event_address(seq) for seq in sources], result=result
    )
    ending = {
        "question": decision.question,
        "resolved_outcome": decision.outcome,
        "resolved_winner": decision.winner,
        "receipt_hash": decision.receipt_hash,
        **(msgspec.structs.asdict(cancellation) if cancellation else {}),
    }
    event = events.emit(
        visit, events.COMPLETED, decision, ending, is_conversation=True, refs=[address]
    )
    room.last_sealed_event = decision.resolved_event = event["seq"]
    agenda.save(visit, decision)
    openers.tell(decision)
    if decision.action_id:
        agreed = decision.winner is not None
        work.completion_ended(visit, decision.action_id, agreed=agreed, address=address)


def _claim(
    visit: Visit,
    standing: Standing,
    outcome: claims.Outcome,
    cancellation: claims.Cancellation | None,
) -> claims.Grp:
    room, decision, now = visit.room, standing.decision, clock.iso(visit.now_ms)
    parameters = msgspec.structs.asdict(standing.mechanism)
    parameters |= {"question": decision.question, "context": decision.context}
    # The marker tells GRP's verifiers to replay unanimity, which needs a slate and a count.
    if decision.is_agreement and decision.options and cancellation is None:
        parameters["agreement"] = True
    shown = standing.votes if decision.shows_choices(room) else []
    messages = room.events.filter(type=Event.DISCUSSION, decision_id=decision.id)
    voting_started = clock.iso(min(decision.choosing_from_ms, visit.now_ms))
    return claims.Grp(
        decision_id=decision.id,
        decision_kind="standing" if room.config.type == "persistent" else "ephemeral",
        room_id=room.url,
        mechanism=claims.MechanismUsed(decision.mechanism, parameters),
        windows=claims.Windows(clock.iso(decision.opened_at_ms), voting_started, now, now),
        deliberation_message_count=messages.count(),
        votes=[_vote(ballot, decision) for ballot in shown],
        abstentions=[
            claims.Abstention(b.agent_id, b.reason, clock.iso(b.cast_at_ms), b.mandate_ref)
            for b in standing.ballots.values()
            if b.is_abstention
        ],
        outcome=outcome,
        prev_hash=decision.prev_hash or None,
        sequence=decision.seq,
        eligible_participant_ids=decision.eligible_ids or msgspec.UNSET,
        cancellation=cancellation or msgspec.UNSET,
    )


def _vote(ballot: Ballot, decision: Decision) -> claims.Vote:
    return claims.Vote(
        agent_id=ballot.agent_id,
        choice=ballot.choice(decision.options),
        cast_at=clock.iso(ballot.cast_at_ms),
        mandate_ref=ballot.mandate_ref,
    )
