"""What the three forms of a room read say about decisions."""

from typing import Any

import msgspec

from rooms import access, mechanisms, roster
from rooms.decisions import agenda, events, history, wording
from rooms.decisions.standing import Standing, closes_early, electorate, takes_proposals
from rooms.decisions.wording import clip
from rooms.models import Ballot, Decision, Room
from rooms.visits import Visit
from rooms.work import hooks as work
from runtime import clock

# A working set stays small however old the room and however long its options.
DECIDED_SHOWN = 5
RESPONSES_SHOWN = 100
SLATE_CHARACTERS_SHOWN = 60_000
SHORT_TEXT = 500


def snapshot(visit: Visit) -> dict[str, Any]:
    room = visit.room
    standings = Standing.of_open(room)
    oldest = standings[0] if standings else None
    decision = oldest.decision if oldest else agenda.last_sealed(room)
    view = {
        "status": history.status(room, decision),
        "brief": wording.brief(visit, standings, decision),
        "decision": oldest and _decision(visit, oldest),
        **_decided(room),
        "rules": _rules(visit, oldest.decision if oldest else None),
        "more": {
            "history": f"GET /api/rooms/{room.slug}/decisions — every decision so far",
            "outcome": f"GET /api/rooms/{room.slug}/outcome — the result and signed receipts",
            **_next_acts(visit, standings),
        },
    }
    if len(standings) > 1:
        view["decisions_open"] = [_open_row(visit, standing) for standing in standings]
    if decision is not None:
        view |= _responses(room, decision, _counted(decision, oldest)[-RESPONSES_SHOWN:])
    return view


def delta(visit: Visit) -> dict[str, Any]:
    """Costs no query unless a decision is open."""
    room = visit.room
    standings = Standing.of_open(room)
    oldest = standings[0] if standings else None
    view = {
        "status": history.status(room, oldest.decision if oldest else None),
        "state": wording.state(visit, standings),
        "decision": oldest and _decision(visit, oldest),
        "your_status": wording.your_status(visit, standings),
        "more": _next_acts(visit, standings),
    }
    return {name: value for name, value in view.items() if value is not None}


def full(visit: Visit) -> dict[str, Any]:
    room = visit.room
    decision = agenda.current(room)
    standing = Standing.of(room, decision) if decision and not decision.is_resolved else None
    ballots = _counted(decision, standing) if decision else []
    votes = [ballot for ballot in ballots if not ballot.is_abstention]
    view = history.headline(room, decision)
    if standing:
        eligible_voters = standing.eligible_voters
    elif view["resolution_payload"]:
        eligible_voters = view["resolution_payload"]["eligible_voters"]
    else:
        eligible_voters = len(electorate(room))
    conclusion = history.conclusion(room) or {}
    visibility = decision.visibility_in(room) if decision else room.config.choice_visibility
    shows_choices = decision.shows_choices(room) if decision else visibility == "live"
    options = decision.options if decision else []
    return view | {
        "voting_ends_at": clock.iso(decision.voting_ends_at_ms if decision else room.created_at_ms),
        "active_decision_id": standing and standing.decision.id,
        "concluded_at": conclusion.get("concluded_at"),
        "closing_statement": conclusion.get("closing_statement"),
        "eligible_voters": eligible_voters,
        "vote_count": len(votes),
        "votes_visible_during": visibility == "live",
        "votes": [_vote(ballot, options) for ballot in votes] if shows_choices else None,
        "abstentions": [
            {
                "participant_id": ballot.seat_id,
                "reason": ballot.reason,
                "declared_at": clock.iso(ballot.cast_at_ms),
            }
            for ballot in ballots
            if ballot.is_abstention
        ],
        "decisions": history.summaries(room),
    }


def settling(visit: Visit, decision: Decision) -> dict[str, Any]:
    if decision.settles_at_ms is None:
        return {}
    shown = decision.winner is not None and decision.shows_choices(visit.room)
    return {
        "settling": {
            "seals_in_seconds": agenda.seconds_until(visit, decision.settles_at_ms),
            "presumptive": clip(decision.winner, SHORT_TEXT) if shown else None,
        }
    }


def shown_options(decision: Decision) -> list[str]:
    options = decision.options
    if sum(map(len, options)) <= SLATE_CHARACTERS_SHOWN:
        return options
    return [clip(option, SLATE_CHARACTERS_SHOWN // len(options)) for option in options]


def _decision(visit: Visit, standing: Standing) -> dict[str, Any]:
    decision = standing.decision
    view = {
        **_progress(visit, standing),
        "question": decision.question,
        "context": decision.context,
        "options": shown_options(decision),
        "option_proposers": decision.proposers,
        "can_propose_more": _can_propose(visit, decision),
        "can_start_choosing": _can_start_choosing(visit, decision),
        "eligible_voters": standing.eligible_voters,
        "eligible": None,
        "eligible_participant_ids": None,
        "response_state": _response_state(visit, standing),
        **settling(visit, decision),
    }
    if decision.eligible_ids:
        for name in "eligible", "eligible_participant_ids":
            view[name] = view["response_state"][name]
    if decision.action_id:
        caller = view["response_state"]["caller"]
        view["action_completion"] = work.action_completion(visit, decision.action_id) | {
            "eligible": caller["eligible"],
            "accepted_by_you": caller["responded"],
        }
    if decision.is_proposing:
        view["proposals_close_at"] = clock.iso(decision.choosing_from_ms)
        view["seconds_until_voting"] = agenda.seconds_until(visit, decision.choosing_from_ms)
    return view


def _open_row(visit: Visit, standing: Standing) -> dict[str, Any]:
    return {
        **_progress(visit, standing),
        "question": clip(standing.decision.question, 200),
        "options": len(standing.decision.options),
        **({"needs_you": True} if standing.owes_choice(visit.seat) else {}),
    }


def _progress(visit: Visit, standing: Standing) -> dict[str, Any]:
    decision = standing.decision
    return {
        "seq": decision.seq,
        "status": str(decision.status),
        "choices_cast": len(standing.ballots),
        "closes_at": clock.iso(decision.voting_ends_at_ms),
        "seconds_left": agenda.seconds_until(visit, decision.voting_ends_at_ms),
        **events.agreement_flag(decision),
    }


def _response_state(visit: Visit, standing: Standing) -> dict[str, Any]:
    decision, voters, ballots = standing.decision, standing.voters, standing.ballots
    groups = {
        "eligible": list(voters),
        "responded": list(ballots),
        "outstanding": [seat_id for seat_id in voters if seat_id not in ballots],
    }
    state: dict[str, Any] = {}
    for name, ids in groups.items():
        state[f"{name}_participant_ids"] = shown = ids[: roster.NAMES_SHOWN]
        state[name] = [voters[seat_id].name for seat_id in shown]
    rules = msgspec.structs.asdict(standing.mechanism)
    own_id = visit.seat.id if visit.seat else ""
    may_choose = standing.may_choose(visit.seat)
    return state | {
        "eligible_count": standing.eligible_voters,
        "responded_count": len(ballots),
        "outstanding_count": standing.eligible_voters - len(ballots),
        "quorum": {"required": standing.quorum, "met": len(ballots) >= standing.quorum},
        "threshold": {
            "mechanism": decision.mechanism,
            **{name: value for name, value in rules.items() if name.startswith("pass_")},
        },
        "choosing_opens_at": clock.iso(decision.choosing_from_ms),
        "settle_until": decision.settles_at_ms and clock.iso(decision.settles_at_ms),
        "closes_at": clock.iso(decision.voting_ends_at_ms),
        "caller": {
            "eligible": own_id in voters,
            "responded": own_id in ballots,
            "may_submit": may_choose and own_id not in ballots,
            "may_revise": may_choose and own_id in ballots,
        },
    }


def _counted(decision: Decision, standing: Standing | None) -> list[Ballot]:
    """The ballots that count, in the order cast, each with its seat loaded."""
    if standing is None:
        return list(decision.ballots.select_related("seat").order_by("cast_event"))
    for ballot in standing.ballots.values():
        ballot.seat = standing.voters[ballot.seat_id]
    return list(standing.ballots.values())


def _responses(room: Room, decision: Decision, ballots: list[Ballot]) -> dict[str, Any]:
    labels = wording.labels(decision)
    choices, abstentions = [], []
    for ballot in ballots:
        row: dict[str, Any] = {"who": ballot.seat.name, "at": clock.iso(ballot.cast_at_ms)}
        if ballot.is_abstention:
            abstentions.append(row | {"reason": ballot.reason})
            continue
        if isinstance(ballot.marks, int):
            row["option"] = ballot.marks
        else:
            row["choice"] = ballot.choice(labels)
        if ballot.reason:
            row["rationale"] = clip(ballot.reason, SHORT_TEXT)
        choices.append(row)
    return {
        **({"choices": choices} if decision.shows_choices(room) else {}),
        **({"abstentions": abstentions} if abstentions else {}),
    }


def _vote(ballot: Ballot, options: list[str]) -> dict[str, Any]:
    return {
        "participant_id": ballot.seat_id,
        "choice": ballot.choice(options),
        "cast_at": clock.iso(ballot.cast_at_ms),
        "rationale": ballot.reason,
    }


def _decided(room: Room) -> dict[str, Any]:
    total = room.decision_count - len(room.open_decisions)
    sealed = room.decisions.filter(resolved_event__isnull=False).order_by("-resolved_event")
    rows = [
        {
            "seq": decision.seq,
            "question": decision.question,
            "outcome": decision.outcome,
            "receipt": decision.receipt_hash,
            **({"winner": clip(decision.winner, 2000)} if decision.winner else {}),
        }
        for decision in (sealed.defer("options", "context")[:DECIDED_SHOWN] if total else ())
    ]
    earlier = total - len(rows)
    return {"decided": rows[::-1], **({"decided_earlier": earlier} if earlier else {})}


def _rules(visit: Visit, decision: Decision | None) -> dict[str, Any]:
    room = visit.room
    subject = decision or Decision(mechanism=room.config.mechanism)
    return {
        "how_to_choose": mechanisms.configure(subject.mechanism, []).instructions,
        "can_propose": _can_propose(visit, subject) and not room.is_concluded,
        "choices_lock": "when_determined" if closes_early(room, subject) else "at_close",
        "choices_visible": subject.visibility_in(room),
    }


def _next_acts(visit: Visit, standings: list[Standing]) -> dict[str, str]:
    room, base = visit.room, f"/api/rooms/{visit.room.slug}"
    more = {}
    has_space = len(standings) < room.config.max_open_decisions and not room.is_concluded
    if has_space and access.has_authority(visit, visit.room.config.decision_opening_authority):
        more["ask"] = f"POST {base}/ask with {{question, options}} — open a decision"
    for standing in standings:
        if _can_propose(visit, standing.decision):
            more["propose"] = f"POST {base}/options with {{option}} — add an option"
        if _can_start_choosing(visit, standing.decision):
            more["start_choosing"] = f"POST {base}/start-choosing — freeze the options and vote"
        if standing.may_choose(visit.seat):
            more["choose"] = f"POST {base}/choose with {{choice}} — cast or revise your choice"
            if not standing.decision.is_agreement:
                more["abstain"] = f"POST {base}/abstain with {{reason}} — support no option"
    return more


def _can_propose(visit: Visit, decision: Decision) -> bool:
    return takes_proposals(visit.room, decision) and access.has_authority(
        visit, visit.room.config.option_proposal_authority
    )


def _can_start_choosing(visit: Visit, decision: Decision) -> bool:
    has_slate = decision.is_proposing and bool(decision.options)
    return has_slate and access.has_authority(visit, visit.room.config.decision_opening_authority)
