"""Ballots that give each option a number: score voting and quadratic voting."""

import math

from rooms.mechanisms.base import BadBallot, Choice, Mechanism, Result, Tally, lead

Ratings = dict[str, int | float]


class Rated(Mechanism, frozen=True, kw_only=True):
    @property
    def greatest_swing(self) -> float:
        """The most that one ballot can move one option against another."""
        raise NotImplementedError

    def check(self, ratings: Ratings) -> None:
        raise NotImplementedError

    def worth(self, ballot: Ratings, option: str) -> float:
        raise NotImplementedError

    def read(self, choice: Choice) -> Ratings:
        if not isinstance(choice, dict):
            # The official CLI recognises these words, and suggests its --scores flag.
            raise BadBallot(
                f"this room requires a score/allocation map ballot: {self.instructions}"
            )
        self.require_options(choice)
        self.check(choice)
        return choice

    def tally(self, ballots: list[Ratings], seed: str) -> Tally:
        scores = self.zeroes()
        # Added one by one in the order cast: `sum` rounds differently from the reference engine.
        for ballot in ballots:
            for option in self.options:
                scores[option] += self.worth(ballot, option)
        return self.elect_leader(scores, seed) if ballots else Tally(scores)

    def is_unbeatable(self, result: Result, outstanding: int) -> bool:
        return lead(result) > outstanding * self.greatest_swing


class Score(Rated, frozen=True, kw_only=True):
    min_score: int = 0
    max_score: int = 5

    @property
    def instructions(self) -> str:
        return f"choose with a map of options to scores from {self.min_score} to {self.max_score}"

    @property
    def greatest_swing(self) -> float:
        return self.max_score - self.min_score

    def check(self, ratings: Ratings) -> None:
        if not all(self.min_score <= score <= self.max_score for score in ratings.values()):
            raise BadBallot(f"scores run from {self.min_score} to {self.max_score}")
        if all(score == self.min_score for score in ratings.values()):
            raise BadBallot(f"score at least one option above {self.min_score}, or abstain")

    def worth(self, ballot: Ratings, option: str) -> float:
        return ballot.get(option, self.min_score)


class Quadratic(Rated, frozen=True, kw_only=True):
    credits_per_voter: int = 9

    @property
    def instructions(self) -> str:
        return f"choose with a map of options to whole credits, {self.credits_per_voter} in all"

    @property
    def greatest_swing(self) -> float:
        return math.sqrt(self.credits_per_voter)

    def check(self, ratings: Ratings) -> None:
        if any(spent < 0 or spent % 1 for spent in ratings.values()):
            raise BadBallot("credits are whole numbers, zero or more")
        if not 1 <= sum(ratings.values()) <= self.credits_per_voter:
            raise BadBallot(f"spend between 1 and {self.credits_per_voter} credits in all")

    def worth(self, ballot: Ratings, option: str) -> float:
        return math.sqrt(ballot.get(option, 0))
