"""One count per mark: simple majority, supermajority, plurality and approval."""

from typing import Annotated, Literal

from msgspec import Meta

from rooms.mechanisms.base import BadBallot, Choice, Mechanism, Result, Tally, as_list, lead


class Threshold(Mechanism, frozen=True, kw_only=True):
    tie_break: Literal["no_pass", "random_seeded"] = "no_pass"
    ballot_mode: Literal["single_choice", "approval"] = "single_choice"
    pass_threshold: Annotated[float, Meta(gt=0, le=1)] = 0.5
    pass_threshold_comparison: Literal["inclusive", "strict"] = "inclusive"
    plurality_fallthrough: bool = False

    @property
    def instructions(self) -> str:
        if self.ballot_mode == "approval":
            return "choose with an array of every option you find acceptable"
        return "choose with a single option, by its text or its number"

    def read(self, choice: Choice) -> str | list[str]:
        marked = as_list(choice, self)
        if self.ballot_mode == "approval":
            return list(dict.fromkeys(marked))
        if len(marked) > 1:
            raise BadBallot(self.instructions)
        return marked[0]

    def tally(self, ballots: list[str | list[str]], seed: str) -> Tally:
        scores = self._marks(ballots)
        top = max(scores.values())
        if self._passes(top, len(ballots)):
            return self.elect_leader(scores, seed)
        if self.plurality_fallthrough and top > 0:
            tally = self.elect_leader(scores, seed, "plurality_pass")
            if tally.winner is not None:
                tally.trace.setdefault("tie_resolution_reason", "plurality_fallthrough")
                return tally
        return Tally(scores)

    def tally_without_quorum(self, ballots: list[str | list[str]]) -> Tally:
        return Tally(self._marks(ballots))

    def is_unbeatable(self, result: Result, outstanding: int) -> bool:
        top = max(result.per_option_score.values())
        if result.outcome == "pass" and not self._passes(top, result.cast_votes + outstanding):
            return False
        return lead(result) > outstanding

    def _marks(self, ballots: list[str | list[str]]) -> dict[str, float]:
        scores = self.zeroes()
        for ballot in ballots:
            for option in [ballot] if isinstance(ballot, str) else ballot:
                scores[option] += 1
        return scores

    def _passes(self, score: float, cast: int) -> bool:
        if cast == 0:
            return False
        if self.pass_threshold_comparison == "strict":
            return score / cast > self.pass_threshold
        return score / cast >= self.pass_threshold
