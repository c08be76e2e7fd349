"""Ranked ballots: instant runoff and Schulze's beatpath method.

Traces name options by number, since an option's text can be a whole document.
"""

from collections import defaultdict
from typing import Any

from rooms.mechanisms.base import (
    BadBallot,
    Choice,
    Mechanism,
    Poll,
    Result,
    Tally,
    as_list,
    draw,
    tied_at,
)

Matrix = list[list[int]]


class Ranked(Mechanism, frozen=True, kw_only=True):
    @property
    def instructions(self) -> str:
        return "choose with a ranked array of options, best first"

    def read(self, choice: Choice) -> list[str]:
        ranking = as_list(choice, self)
        if len(set(ranking)) < len(ranking):
            raise BadBallot("a ranking names each option at most once")
        return ranking

    def locked_result(self, poll: Poll) -> Result | None:
        # Only full turnout locks a ranked decision, so spare the count until then.
        if len(poll.ballots) + poll.abstentions < poll.eligible_voters:
            return None
        return super().locked_result(poll)


class InstantRunoff(Ranked, frozen=True, kw_only=True):
    def tally(self, ballots: list[list[str]], seed: str) -> Tally:
        if not ballots:
            return self._draw_among_all(seed)
        remaining = list(self.options)
        rounds: list[dict[str, int]] = []
        trace: dict[str, Any] = {"rounds": rounds}
        while True:
            scores = _first_places(ballots, remaining)
            active = sum(scores.values())
            leader = max(scores, key=scores.__getitem__)
            if scores[leader] > active / 2:
                return Tally(scores, "pass", leader, trace)
            last = tied_at(min(scores.values()), scores)
            loser = last[0]
            if len(last) > 1:
                trace["tie_resolution_reason"] = (
                    f"{self.tie_break}: {len(last)}-way tie for last in round {len(rounds) + 1}"
                )
                if self.tie_break == "no_pass":
                    return Tally(scores, "tied", trace=trace)
                loser = draw(
                    last, seed, {"round": len(rounds), "remaining": remaining, "tied": last}
                )
            rounds.append(
                {
                    "eliminated_option": self.options.index(loser) + 1,
                    "its_votes": int(scores[loser]),
                    "exhausted_ballots": len(ballots) - int(active),
                }
            )
            remaining.remove(loser)

    def _draw_among_all(self, seed: str) -> Tally:
        scores = self.zeroes()
        trace = {"rounds": [], "tie_resolution_reason": f"{self.tie_break}: no ballots"}
        if self.tie_break == "no_pass":
            return Tally(scores, "tied", trace=trace)
        options = tied_at(0, scores)
        winner = draw(options, seed, {"exhausted": True, "remaining": options})
        return Tally(scores, "pass", winner, trace)


class Schulze(Ranked, frozen=True, kw_only=True):
    def tally(self, ballots: list[list[str]], seed: str) -> Tally:
        preferences = self._preferences(ballots)
        paths = _strongest_paths(preferences)
        scores: dict[str, float] = {
            option: sum(
                (out > back[a]) - (out < back[a]) for out, back in zip(paths[a], paths, strict=True)
            )
            for a, option in enumerate(self.options)
        }
        tally = self.elect_leader(scores, seed)
        tally.trace["pairwise_preferences"] = preferences
        return tally

    def _preferences(self, ballots: list[list[str]]) -> Matrix:
        """`[a][b]` ballots put option a above b. A ranked option is above every unranked one."""
        numbers = {option: number for number, option in enumerate(self.options)}
        preferences = [[0] * len(numbers) for _ in numbers]
        for ranking in ballots:
            below = set(numbers.values())
            for option in ranking:
                below.remove(numbers[option])
                row = preferences[numbers[option]]
                for rival in below:
                    row[rival] += 1
        return preferences


def _first_places(ballots: list[list[str]], remaining: list[str]) -> dict[str, float]:
    scores: dict[str, float] = dict.fromkeys(remaining, 0)
    for ranking in ballots:
        for option in ranking:
            if option in scores:
                scores[option] += 1
                break
    return scores


def _strongest_paths(preferences: Matrix) -> Matrix:
    """The widest path between each pair: the strongest defeats that still connect them.

    Adding defeats strongest first, with reachability as bit sets, takes milliseconds on a full
    slate of 500 options, where the textbook triple loop takes many seconds.
    """
    options = range(len(preferences))
    defeats = defaultdict(list)
    for a in options:
        for b in options:
            if preferences[a][b] > preferences[b][a]:
                defeats[preferences[a][b]].append((a, b))
    paths = [[0] * len(options) for _ in options]
    reach = [0] * len(options)
    for strength in sorted(defeats, reverse=True):
        before = reach.copy()
        for a, b in defeats[strength]:
            reach[a] |= 1 << b
        for via in options:
            bit, onward = 1 << via, reach[via]
            reach = [row | onward if row & bit else row for row in reach]
        for a in options:
            gained = reach[a] & ~before[a]
            while gained:
                b = gained.bit_length() - 1
                paths[a][b] = strength
                gained ^= 1 << b
    return paths
