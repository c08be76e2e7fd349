"""GRP's eight voting mechanisms as pure functions. Imports no Django.

A mechanism's fields are its effective parameters: what a receipt signs, and all that a verifier
needs beside the ballots and the seed to count them again.
"""

from typing import Any

import msgspec

from rooms.mechanisms.base import BadBallot, Choice, Mechanism, Poll, Result
from rooms.mechanisms.ranked import InstantRunoff, Schulze
from rooms.mechanisms.rated import Quadratic, Score
from rooms.mechanisms.threshold import Threshold

__all__ = ["MAJORITIES", "BadBallot", "Choice", "Mechanism", "Poll", "Result", "build", "configure"]

MAJORITIES = ("simple_majority", "supermajority")

_LEADER_WINS = {"plurality_fallthrough": True, "tie_break": "random_seeded"}
_PRESETS: dict[str, tuple[type[Mechanism], dict[str, Any]]] = {
    "simple_majority": (Threshold, {"pass_threshold_comparison": "strict"}),
    "supermajority": (Threshold, {"pass_threshold": 2 / 3}),
    "plurality": (Threshold, {"pass_threshold_comparison": "strict", **_LEADER_WINS}),
    "approval": (Threshold, {"ballot_mode": "approval", **_LEADER_WINS}),
    "ranked_choice": (InstantRunoff, {}),
    "ranked_pairwise": (Schulze, {}),
    "score_vote": (Score, {}),
    "quadratic_vote": (Quadratic, {}),
}


def build(kind: str, parameters: dict[str, Any]) -> Mechanism:
    """The mechanism `kind`, with `parameters` in place of its defaults. Raises ValueError."""
    if kind not in _PRESETS:
        raise ValueError(f"unknown mechanism {kind!r}")
    family, preset = _PRESETS[kind]
    return msgspec.convert(preset | parameters, family)


def configure(
    kind: str, options: list[str], *, quorum: float = 0, threshold: float | None = None
) -> Mechanism:
    """The mechanism that a room runs. A `threshold` is a share that a winner must reach."""
    parameters: dict[str, Any] = {"options": options, "quorum": quorum}
    if threshold is not None:
        exactly_half_fails = kind in MAJORITIES and threshold == 0.5
        parameters |= {
            "pass_threshold": threshold,
            "pass_threshold_comparison": "strict" if exactly_half_fails else "inclusive",
            "plurality_fallthrough": False,
        }
    return build(kind, parameters)
