"""Responding to a decision: a choice or an abstention, either of which replaces the last."""

import re
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from rooms import access
from rooms.decisions import agenda, events, reads, secrecy, settling, sizes
from rooms.decisions.standing import Standing, takes_proposals
from rooms.decisions.wording import clip, labels
from rooms.mechanisms import BadBallot, Choice
from rooms.models import Ballot, Decision, Room
from rooms.models.decisions import Marks, spell_out
from rooms.operations import operation
from rooms.visits import Visit
from runtime.errors import Forbidden, Invalid, Refusal

MAX_LISTED_OPTIONS = 20

_OPTION_NUMBER = re.compile(r"#?([0-9]{1,4})")


class Choose(msgspec.Struct):
    choice: Annotated[
        Choice, Meta(description="Options by text or number, in the shape of rules.how_to_choose.")
    ]
    rationale: Annotated[str, Meta(max_length=2000)] | None = None
    decision: agenda.Selector | None = None


class Abstain(msgspec.Struct):
    reason: Annotated[str, Meta(min_length=1, max_length=500)]
    decision: agenda.Selector | None = None


@operation("rooms.choose", access.may("choose"))
def choose(visit: Visit, request: Choose) -> dict[str, Any]:
    """Cast or revise your choice on an open decision."""
    room, standing = visit.room, _open_to_caller(visit, request.decision)
    decision = standing.decision
    try:
        spelled = spell_out(_marks(room, decision, request.choice), decision.options)
        choice = standing.mechanism.read(spelled)
    except BadBallot as error:
        raise Invalid(f"Invalid choice: {error}.") from None
    if visit.mandate:
        is_quadratic = isinstance(choice, dict) and decision.mechanism == "quadratic_vote"
        visit.mandate.check_weight(sum(choice.values()) if is_quadratic else 1)
    marks = _marks(room, decision, choice)
    content: dict[str, Any] = {
        "choice": spell_out(marks, labels(decision)),
        "rationale": request.rationale,
    }
    if isinstance(marks, int):
        content["option_number"] = marks
    decision.choice_visibility = decision.visibility_in(room)
    if not decision.shows_choices(room):
        visit.call.put(secrecy.ballot_address(room, decision, visit.member), content)
        content = {}
    visit.member.voted_at_ms = visit.now_ms
    visit.member.save(update_fields=["voted_at_ms"])
    reply = _respond(visit, standing, events.VOTE_CAST, content, marks, request.rationale)
    # A map is echoed as it was cast: clients print its keys as option numbers.
    return reply | {"cast_choice": request.choice if isinstance(choice, dict) else choice}


@operation("rooms.abstain", access.may("choose"))
def abstain(visit: Visit, request: Abstain) -> dict[str, Any]:
    """Take part in an open decision without supporting any option."""
    standing = _open_to_caller(visit, request.decision)
    if standing.decision.is_agreement:
        raise Invalid("An agreement needs everyone to accept, so nobody can abstain from it.")
    if request.reason.isspace():
        raise Invalid("Give a reason for abstaining.")
    content = {"reason": request.reason}
    reply = _respond(visit, standing, events.ABSTAINED, content, None, request.reason)
    return reply | content | {"abstained": True}


def _open_to_caller(visit: Visit, selector: int | None) -> Standing:
    decision = agenda.target(visit.room, selector)
    if decision.is_proposing:
        raise Refusal(
            "decision.proposing",
            f"Decision {decision.seq} is still collecting options.",
            hint="Propose an option, or start choosing.",
        )
    standing = Standing.of(visit.room, decision)
    if not standing.may_choose(visit.member):
        raise Forbidden("choice.not_eligible", f"You are not among the voters on {decision}.")
    return standing


def _respond(
    visit: Visit,
    standing: Standing,
    event_type: str,
    content: dict[str, Any],
    marks: Marks | None,
    reason: str | None,
) -> dict[str, Any]:
    decision, seat = standing.decision, visit.member
    earlier = standing.ballots.pop(seat.id, None)
    agent_id = events.agent_id(visit)
    if visit.mandate and decision.ballots.filter(agent_id=agent_id).exclude(seat=seat).exists():
        # One agent can hold a seat for each of two issuers, and a receipt names no voter twice.
        agent_id = f"participant:{seat.id}"
    data = {**events.by(visit), **content, "revised": earlier is not None}
    event = events.emit(visit, event_type, decision, data)
    standing.ballots[seat.id] = ballot = Ballot(
        pk=earlier.pk if earlier else None,
        decision=decision,
        seat=seat,
        marks=marks,
        reason=reason,
        agent_id=agent_id,
        mandate_ref=visit.mandate.jti if visit.mandate else None,
        cast_event=event["seq"],
        cast_at_ms=visit.now_ms,
    )
    sizes.check_ballot(standing, ballot)
    ballot.save()
    settling.settle(visit, standing)
    return {
        "ok": True,
        "slug": visit.room.slug,
        "status": str(decision.status),
        "resolved_winner": decision.winner if decision.is_resolved else None,
        "resolved_outcome": decision.outcome or None,
        **events.agreement_flag(decision),
        **reads.settling(visit, decision),
    }


def _marks(room: Room, decision: Decision, choice: Choice) -> Marks:
    numbers = {option: number for number, option in enumerate(decision.options, 1)}

    def number_of(name: str) -> int:
        # An option's exact text wins over a number that looks the same.
        if name in numbers:
            return numbers[name]
        if (match := _OPTION_NUMBER.fullmatch(name)) and 1 <= int(match[1]) <= len(numbers):
            return int(match[1])
        raise _not_an_option(room, decision, name)

    if isinstance(choice, str):
        return number_of(choice)
    if isinstance(choice, list):
        return [number_of(name) for name in choice]
    ratings = {number_of(name): rating for name, rating in choice.items()}
    if len(ratings) < len(choice):
        raise BadBallot("it names one option twice")
    return ratings


def _not_an_option(room: Room, decision: Decision, name: str) -> Refusal:
    shown = enumerate(decision.options[:MAX_LISTED_OPTIONS], 1)
    listed = [f'#{number} "{clip(option, 80)}"' for number, option in shown]
    if unlisted := len(decision.options) - len(listed):
        listed.append(f"and {unlisted} more")
    return Refusal(
        "choice.invalid_option",
        f'"{clip(name, 80)}" is not an option. Options: {", ".join(listed) or "none yet"}.',
        hint="Choose by number or exact text"
        + (", or propose it first." if takes_proposals(room, decision) else "."),
    )
