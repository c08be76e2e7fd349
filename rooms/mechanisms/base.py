"""What every mechanism shares: quorum, seeded tie-breaks and the proof that a lead is safe."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from runtime import canonical

Choice = str | list[str] | dict[str, int | float]
Outcome = Literal["pass", "plurality_pass", "no_pass", "tied"]

_ARRAY_INDEX = re.compile(r"0|[1-9][0-9]{0,9}")


class BadBallot(ValueError):
    """A ballot that this mechanism cannot count. The message says how to mend it."""


class Poll(msgspec.Struct, frozen=True):
    """One ballot per voter, in the order cast. `seed` is the decision's id."""

    ballots: Sequence[Choice]
    eligible_voters: int
    seed: str
    abstentions: int = 0


class Tally(msgspec.Struct):
    scores: dict[str, float]
    outcome: Outcome = "no_pass"
    winner: str | None = None
    trace: dict[str, Any] = {}


class Result(msgspec.Struct, frozen=True):
    outcome: Outcome
    winner: str | None
    per_option_score: dict[str, float]
    cast_votes: int
    eligible_voters: int
    quorum_met: bool
    trace: dict[str, Any]


class Mechanism(msgspec.Struct, frozen=True, kw_only=True):
    options: list[str]
    quorum: Annotated[float, Meta(ge=0, le=1)]
    tie_break: Literal["no_pass", "random_seeded"] = "random_seeded"

    @property
    def instructions(self) -> str:
        """How to vote. The official CLI tells ballot shapes apart by phrases in this line."""
        raise NotImplementedError

    def read(self, choice: Choice) -> Any:
        """The ballot in the one shape that `tally` takes, or BadBallot."""
        raise NotImplementedError

    def tally(self, ballots: list[Any], seed: str) -> Tally:
        raise NotImplementedError

    def tally_without_quorum(self, ballots: list[Any]) -> Tally:
        return Tally(self.zeroes())

    def is_unbeatable(self, result: Result, outstanding: int) -> bool:
        """Whether `result.winner` wins however `outstanding` more ballots are cast."""
        return False

    def count(self, poll: Poll) -> Result:
        ballots = []
        for choice in poll.ballots:
            try:
                ballots.append(self.read(choice))
            except BadBallot:
                continue
        responses = len(ballots) + poll.abstentions
        if responses > poll.eligible_voters:
            raise ValueError("more responses than eligible voters")
        quorum_met = poll.eligible_voters > 0 and responses / poll.eligible_voters >= self.quorum
        if quorum_met and self.options:
            tally = self.tally(ballots, poll.seed)
        else:
            tally = self.tally_without_quorum(ballots)
        return Result(
            outcome=tally.outcome,
            winner=tally.winner,
            per_option_score=tally.scores,
            cast_votes=len(ballots),
            eligible_voters=poll.eligible_voters,
            quorum_met=quorum_met,
            trace={
                "parameters": msgspec.structs.asdict(self),
                "invalid_votes": len(poll.ballots) - len(ballots),
                "duplicate_voter_ids": [],
                **tally.trace,
            },
        )

    def locked_result(self, poll: Poll) -> Result | None:
        """The result, if no response still outstanding could change it."""
        result = self.count(poll)
        outstanding = poll.eligible_voters - result.cast_votes - poll.abstentions
        if outstanding == 0 or (
            result.winner is not None and self.is_unbeatable(result, outstanding)
        ):
            return result
        return None

    def zeroes(self) -> dict[str, float]:
        return dict.fromkeys(self.options, 0)

    def require_options(self, named: Iterable[str]) -> None:
        if not set(named) <= set(self.options):
            raise BadBallot("the ballot names something that is not an option")

    def elect_leader(self, scores: dict[str, float], seed: str, outcome: Outcome = "pass") -> Tally:
        """The top score wins, and `tie_break` settles a tie for it."""
        ties = tied_at(max(scores.values()), scores)
        if len(ties) == 1:
            return Tally(scores, outcome, ties[0])
        trace = {"tie_resolution_reason": f"{self.tie_break}: {len(ties)}-way tie for first place"}
        if self.tie_break == "no_pass":
            return Tally(scores, "tied", trace=trace)
        winner = draw(ties, seed, {"options": self.options, "ties": ties})
        return Tally(scores, outcome, winner, trace)


def tied_at(score: float, scores: Mapping[str, float]) -> list[str]:
    """The options with this score, in the order that the reference engine hashes them.

    It keeps scores in a JavaScript object, which lists keys such as "2" and "10" first, by value.
    """
    not_an_index = 2**32 - 1

    def position(option: str) -> int:
        return min(int(option), not_an_index) if _ARRAY_INDEX.fullmatch(option) else not_an_index

    return sorted((option for option in scores if scores[option] == score), key=position)


def draw(candidates: Sequence[str], seed: str, context: Mapping[str, Any]) -> str:
    digest = hashlib.sha256(seed.encode() + canonical.dumps(context)).digest()
    return candidates[int.from_bytes(digest[:4]) % len(candidates)]


def lead(result: Result) -> float:
    """The winner's margin over its nearest rival, which may be an option not yet proposed."""
    first, second, *_ = sorted([*result.per_option_score.values(), 0], reverse=True)
    return first - second


def as_list(choice: Choice, mechanism: Mechanism) -> list[str]:
    if isinstance(choice, dict) or choice == []:
        raise BadBallot(mechanism.instructions)
    listed = [choice] if isinstance(choice, str) else choice
    mechanism.require_options(listed)
    return listed
