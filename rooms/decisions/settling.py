"""Moving a decision along: its windows, early close, and the pause of a stopped room."""

from rooms import roster
from rooms.decisions import agenda, events, sealing
from rooms.decisions.standing import Standing, closes_early
from rooms.mechanisms import Result
from rooms.models import Decision
from rooms.visits import Visit, on_deadline, on_electorate_change
from runtime import clock

MAX_RESTARTS = 4


@on_electorate_change
def _reconsider(visit: Visit) -> None:
    if visit.room.decisions_paused_at_ms is None:
        for standing in Standing.of_open(visit.room):
            settle(visit, standing)


def settle(visit: Visit, standing: Standing) -> None:
    """Begin, restart, abandon or finish the settle window, and save the decision."""
    decision, now_ms = standing.decision, visit.now_ms
    locked = _locked_result(standing)
    awaited_until_ms = _roster_awaited_until(visit, decision) if locked else None
    if locked is None or awaited_until_ms:
        decision.settles_at_ms = decision.winner = None
    elif decision.settles_at_ms is None or decision.winner != locked.winner:
        window_ms = visit.room.config.settle_window * 1000
        if decision.settle_windows > MAX_RESTARTS:
            window_ms = 0
        decision.settles_at_ms = min(now_ms + window_ms, decision.voting_ends_at_ms)
        decision.settle_windows += 1
        decision.winner = locked.winner
    if decision.settles_at_ms is not None and decision.settles_at_ms <= now_ms:
        sealing.resolve(visit, standing)
    else:
        agenda.save(visit, decision, awaited_until_ms)


def begin_choosing(visit: Visit, decision: Decision) -> None:
    decision.status = Decision.Status.VOTING
    data = {
        **events.by(visit, "started_by"),
        "question": decision.question,
        "voting_ends_at": clock.iso(decision.voting_ends_at_ms),
    }
    events.emit(visit, events.CHOOSING_STARTED, decision, data)


def suspend_deadlines(visit: Visit) -> None:
    """Stop the clocks of the room's open decisions. Stopping them again changes nothing."""
    room = visit.room
    if room.decisions_paused_at_ms is None:
        room.decisions_paused_at_ms = visit.now_ms
        agenda.schedule(visit)


def resume_deadlines(visit: Visit) -> None:
    """Give each open decision back the time that it lost."""
    room = visit.room
    if room.decisions_paused_at_ms is None:
        return
    lost_ms = visit.now_ms - room.decisions_paused_at_ms
    room.decisions_paused_at_ms = None
    for standing in Standing.of_open(room):
        decision = standing.decision
        decision.voting_ends_at_ms += lost_ms
        if decision.is_proposing:
            decision.voting_opens_at_ms = decision.choosing_from_ms + lost_ms
        if decision.settles_at_ms is not None:
            decision.settles_at_ms += lost_ms
        ends = {"voting_ends_at": clock.iso(decision.voting_ends_at_ms)}
        events.emit(visit, events.EXTENDED, decision, ends)
        settle(visit, standing)


@on_deadline(agenda.DEADLINE)
def _expire(visit: Visit) -> None:
    for standing in Standing.of_open(visit.room):
        decision = standing.decision
        slate_is_due = decision.is_proposing and decision.choosing_from_ms <= visit.now_ms
        if slate_is_due and decision.options:
            begin_choosing(visit, decision)
        if decision.voting_ends_at_ms <= visit.now_ms or (slate_is_due and not decision.options):
            sealing.resolve(visit, standing)
        else:
            settle(visit, standing)


def _locked_result(standing: Standing) -> Result | None:
    decision = standing.decision
    if not (standing.ballots and closes_early(standing.room, decision)):
        return None
    result = standing.mechanism.locked_result(standing.poll)
    is_disagreement = decision.is_agreement and result is not None and result.winner is None
    return None if is_disagreement else result


def _roster_awaited_until(visit: Visit, decision: Decision) -> int | None:
    """While invited voters have yet to join, no outcome is locked."""
    invites = [] if decision.eligible_ids else roster.awaited(visit.room, visit.now_ms)
    return max((each.expires_at_ms or decision.voting_ends_at_ms for each in invites), default=None)
