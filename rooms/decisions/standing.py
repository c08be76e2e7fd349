"""Where an open decision stands: who may vote, who has, and the rules that will count them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import msgspec

from rooms import mechanisms
from rooms.decisions import agenda
from rooms.mechanisms import Mechanism, Poll
from rooms.models import Ballot, Decision, Room, Seat
from runtime import sql

_PARTICIPANTS = sql.Select(
    Seat, "WHERE room_id = %s AND role = 'participant' ORDER BY joined_at_ms, id"
)
_BALLOTS = sql.Select(Ballot, "WHERE decision_id = %s ORDER BY cast_event")
_OWN_BALLOT = sql.Select(Ballot, "WHERE decision_id = %s AND seat_id = %s")


def electorate(room: Room) -> list[Seat]:
    return [seat for seat in _PARTICIPANTS.all(room.pk) if _votes(room, seat)]


def closes_early(room: Room, decision: Decision) -> bool:
    """An agreement ends when everyone accepts, whatever the room does with ordinary votes."""
    return room.config.early_close or decision.is_agreement


def takes_proposals(room: Room, decision: Decision) -> bool:
    is_frozen = decision.voting_opens_at_ms is not None and not decision.is_proposing
    return not (
        is_frozen
        or decision.is_resolved
        or decision.action_id
        or room.config.option_proposal_authority.kind == "none"
        or len(decision.options) >= room.config.max_options
    )


@dataclass
class Standing:
    room: Room
    decision: Decision
    voters: dict[str, Seat]
    # By seat, in the order cast.
    ballots: dict[str, Ballot]
    # Those of seats that have since lost their vote. They count again if it is given back.
    lapsed: Sequence[Ballot] = ()

    @classmethod
    def of(cls, room: Room, decision: Decision, seats: list[Seat] | None = None) -> Self:
        voters = _named(decision, electorate(room) if seats is None else seats)
        cast = _BALLOTS.all(decision.id)
        ballots = {b.seat_id: b for b in cast if b.seat_id in voters}
        return cls(room, decision, voters, ballots, [b for b in cast if b.seat_id not in voters])

    @classmethod
    def of_open(cls, room: Room) -> list[Self]:
        seats = electorate(room) if room.open_decisions else []
        return [cls.of(room, decision, seats) for decision in agenda.open_decisions(room)]

    @property
    def votes(self) -> list[Ballot]:
        return [ballot for ballot in self.ballots.values() if not ballot.is_abstention]

    @property
    def eligible_voters(self) -> int:
        """A quorum is also a floor, except under a named electorate, which nobody can join."""
        floor = 0 if self.decision.eligible_ids else self.room.config.quorum or 0
        return max(len(self.voters), floor)

    @property
    def quorum(self) -> int:
        everyone = max(self.eligible_voters, 1)
        return (
            everyone if self.decision.is_agreement else min(self.room.config.quorum or 1, everyone)
        )

    @property
    def mechanism(self) -> Mechanism:
        decision = self.decision
        mechanism = mechanisms.configure(
            decision.mechanism,
            decision.options,
            quorum=self.quorum / max(self.eligible_voters, 1),
            threshold=1 if decision.is_agreement else self.room.config.threshold or None,
        )
        if self.ballots and not self.votes:
            # With only abstentions, a seeded tie-break would elect an option that nobody chose.
            return msgspec.structs.replace(mechanism, tie_break="no_pass")
        return mechanism

    @property
    def poll(self) -> Poll:
        choices = [ballot.choice(self.decision.options) for ballot in self.votes]
        abstentions = len(self.ballots) - len(choices)
        return Poll(choices, self.eligible_voters, self.decision.id, abstentions)

    def may_choose(self, seat: Seat | None) -> bool:
        return seat is not None and seat.id in self.voters and not self.decision.is_proposing

    def owes_choice(self, seat: Seat | None) -> bool:
        if seat is None or not self.decision.options:
            return False
        return self.may_choose(seat) and seat.id not in self.ballots


def waits_for(room: Room, decision: Decision, seat: Seat) -> bool:
    """Each vote has every waiting seat ask this, so it looks at that seat alone where it can.

    An agreement waits for a seat only once all the others accept the same option. An action's
    result is not up for negotiation, so it waits for everyone from the start.
    """
    own = {ballot.seat_id: ballot for ballot in _OWN_BALLOT.all(decision.id, seat.id)}
    voters = _named(decision, [seat] if _votes(room, seat) else [])
    if not Standing(room, decision, voters, own).owes_choice(seat):
        return False
    if not decision.is_agreement or decision.action_id:
        return True
    standing = Standing.of(room, decision)
    accepted = [ballot.marks for ballot in standing.votes]
    return len(accepted) == standing.eligible_voters - 1 and all(
        marks == accepted[0] for marks in accepted
    )


def _votes(room: Room, seat: Seat) -> bool:
    return not seat.is_observer and (room.config.creator_votes or not seat.is_creator)


def _named(decision: Decision, seats: list[Seat]) -> dict[str, Seat]:
    named = set(decision.eligible_ids)
    return {seat.id: seat for seat in seats if not named or seat.id in named}
