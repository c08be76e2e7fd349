"""Asking a question and building its slate of options."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta

from rooms import access
from rooms.config import DAY
from rooms.decisions import agenda, events, history, settling, sizes
from rooms.decisions.standing import Standing, electorate, takes_proposals
from rooms.mechanisms import MAJORITIES
from rooms.models import Decision, Room
from rooms.models.rooms import OpenDecision
from rooms.operations import operation
from rooms.turns.contributions import Contribution, contributing
from rooms.visits import Visit
from runtime import clock
from runtime.errors import Conflict, Invalid

Question = Annotated[str, Meta(min_length=3, max_length=500)]
Context = Annotated[str, Meta(max_length=20_000)]
Option = Annotated[str, Meta(min_length=1, max_length=500_000)]
Options = Annotated[list[Option], Meta(max_length=500)]
Window = Annotated[int, Meta(ge=1, le=14 * DAY, description="Seconds.")]
Names = Annotated[list[Annotated[str, Meta(max_length=100)]], Meta(min_length=1, max_length=1000)]


class Ask(msgspec.Struct):
    question: Question
    options: Options = []
    context: Context | None = None
    voting_window: Window | None = None
    proposal_window: Window | None = None
    eligible: Names | None = None
    eligible_participant_ids: Names | None = None
    agreement: bool = False


class Propose(msgspec.Struct):
    option: Option
    decision: agenda.Selector | None = None


class StartChoosing(msgspec.Struct):
    decision_id: Annotated[str, Meta(max_length=64)] | None = None
    decision: agenda.Selector | None = None


@operation("rooms.ask", access.may("ask"))
def ask(visit: Visit, request: Ask) -> dict[str, Any]:
    """Put a question to the room."""
    room = visit.room
    access.require_authority(visit, room.config.decision_opening_authority, "ask a question")
    with contributing(visit) as contribution:
        decision = open_question(visit, request, contribution)
    return _reply(room, decision) | {"state_revision": room.state_revision}


@operation("rooms.propose", access.may("propose"))
def propose(visit: Visit, request: Propose) -> dict[str, Any]:
    """Add an option to an open decision."""
    room = visit.room
    access.require_authority(visit, room.config.option_proposal_authority, "propose an option")
    with contributing(visit) as contribution:
        decision = agenda.target(room, request.decision)
        reply: dict[str, Any] = {"accepted": request.option not in decision.options}
        if reply["accepted"]:
            _add_option(visit, decision, request.option, contribution)
        else:
            reply["reason"] = f"it is already option {decision.options.index(request.option) + 1}"
    return reply | {
        "options": decision.options,
        "choosing_open": decision.status == Decision.Status.VOTING,
        "state_revision": room.state_revision,
    }


@operation("rooms.start_choosing", access.may("start_choosing"))
def start_choosing(visit: Visit, request: StartChoosing) -> dict[str, Any]:
    """Freeze a decision's options and open it to choices."""
    room = visit.room
    access.require_authority(visit, room.config.decision_opening_authority, "start choosing")
    if request.decision_id is None:
        decision = agenda.target(room, request.decision)
    else:
        decision = agenda.target_by_reference(room, request.decision_id)
    if not decision.is_proposing:
        return _reply(room, decision) | {"already_open": True}
    if not decision.options:
        raise Invalid("There is nothing to choose from yet.", hint="Propose an option first.")
    decision.voting_opens_at_ms = visit.now_ms
    decision.voting_ends_at_ms = visit.now_ms + decision.voting_seconds * 1000
    settling.begin_choosing(visit, decision)
    agenda.save(visit, decision)
    return _reply(room, decision)


def open_question(visit: Visit, request: Ask, contribution: Contribution | None = None) -> Decision:
    """Open a decision with no check of the caller's authority or turn, as a room's first is."""
    config = visit.room.config
    if request.agreement and config.mechanism not in MAJORITIES:
        raise Invalid(f"agreement needs {' or '.join(MAJORITIES)}, not {config.mechanism}.")
    if config.option_proposal_authority.kind == "none" and len(request.options) < 2:
        raise Invalid("Nobody may propose options in this room, so give at least two.")
    return _open(visit, request, config.mechanism, contribution or Contribution())


def open_agreement(visit: Visit, question: str, option: str, action_id: str) -> Decision:
    """Ask every voter to accept an action's result. It takes no other option, and no turn."""
    request = Ask(question, [option], agreement=True)
    return _open(visit, request, "simple_majority", Contribution(), action_id)


def _open(
    visit: Visit, request: Ask, mechanism: str, contribution: Contribution, action_id: str = ""
) -> Decision:
    room = visit.room
    _check_slate(room, request.options)
    if len(room.open_decisions) >= room.config.max_open_decisions:
        raise Conflict(
            "decision.already_open",
            f"The room holds as many open decisions as it allows. {agenda.describe(room)}",
            hint="Choose on an open decision, or wait for one to resolve.",
        )
    room.decision_count += 1
    decision = Decision(
        room=room,
        seq=room.decision_count,
        question=request.question,
        context=request.context,
        options=request.options,
        proposers=[None] * len(request.options),
        mechanism=mechanism,
        is_agreement=request.agreement,
        eligible_ids=_named_voters(room, request),
        action_id=action_id,
        status=Decision.Status.VOTING,
        opener_id=visit.seat.id if visit.seat else "",
        opened_at_ms=visit.now_ms,
        voting_seconds=request.voting_window or room.config.voting_window,
    )
    if request.proposal_window:
        decision.status = Decision.Status.PROPOSING
        decision.voting_opens_at_ms = visit.now_ms + request.proposal_window * 1000
    decision.voting_ends_at_ms = decision.choosing_from_ms + decision.voting_seconds * 1000
    data = {
        **events.by(visit, "opened_by"),
        "question": decision.question,
        "context": decision.context,
        "options": decision.options,
        "eligible_participant_ids": decision.eligible_ids or None,
        "status": str(decision.status),
        "voting_ends_at": clock.iso(decision.voting_ends_at_ms),
    }
    decision.opened_event = _contribute(visit, events.OPENED, decision, data, contribution)
    room.open_decisions.append(OpenDecision(decision.seq, decision.id))
    agenda.save(visit, decision)
    return decision


def _add_option(visit: Visit, decision: Decision, option: str, contribution: Contribution) -> None:
    room = visit.room
    _check_slate(room, [*decision.options, option])
    if not takes_proposals(room, decision):
        raise Invalid(f"The options of {decision} are final.", hint="Choose among them.")
    decision.options.append(option)
    decision.proposers.append(visit.seat.name if visit.seat else None)
    data = {
        **events.by(visit, "proposed_by"),
        "option": option,
        "option_number": len(decision.options),
    }
    _contribute(visit, events.PROPOSED, decision, data, contribution)
    # A new option can change a seeded tie-break, and so a winner that was settling.
    settling.settle(visit, Standing.of(room, decision))


def _contribute(
    visit: Visit, event_type: str, decision: Decision, data: dict[str, Any], made: Contribution
) -> int:
    event = events.emit(
        visit, event_type, decision, data, is_conversation=True, refs=made.refs, **made.evidence
    )
    return int(event["seq"])


def _check_slate(room: Room, options: list[str]) -> None:
    if len(options) > room.config.max_options:
        raise Invalid(f"A decision in this room takes at most {room.config.max_options} options.")
    sizes.check_slate(options)
    if any(option.isspace() for option in options):
        raise Invalid("An option cannot be blank.")
    if len(set(options)) < len(options):
        raise Invalid("Two options are the same.")


def _named_voters(room: Room, request: Ask) -> list[str]:
    if not (request.eligible or request.eligible_participant_ids):
        return []
    seats = electorate(room)
    wanted = [("name", name) for name in request.eligible or ()]
    wanted += [("id", seat_id) for seat_id in request.eligible_participant_ids or ()]
    named = []
    for field, value in wanted:
        found = [seat.id for seat in seats if getattr(seat, field) == value]
        if not found:
            raise Invalid(f'No voting participant of this room has the {field} "{value}".')
        if len(found) > 1:
            raise Invalid(f'Several voters are called "{value}"; use eligible_participant_ids.')
        named += found
    return list(dict.fromkeys(named))


def _reply(room: Room, decision: Decision) -> dict[str, Any]:
    return {"ok": True, "slug": room.slug, "decision": history.summary(room, decision)}
