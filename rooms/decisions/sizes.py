"""Keeping a decision's receipt within the longest line that a verifier reads.

A receipt holds the slate several times over, and spells out each option that a ballot names.
Sealing must never fail, so it is the option or the ballot that is refused.
"""

from collections.abc import Iterable

import msgspec

from rooms.models import Ballot
from runtime.errors import Invalid

MAX_SLATE_BYTES = 2_000_000
MAX_BALLOTS_BYTES = 32_000_000
# The names, times, ratings and punctuation around what the voters wrote.
_PER_BALLOT, _PER_MARK = 200, 30


def check_slate(options: list[str]) -> None:
    if sum(map(_size, options)) > MAX_SLATE_BYTES:
        raise Invalid(f"A decision's options may total {MAX_SLATE_BYTES:,} bytes of JSON.")


def check_ballots(options: list[str], ballots: Iterable[Ballot]) -> None:
    sizes = {number: _size(option) + _PER_MARK for number, option in enumerate(options, 1)}
    if sum(_ballot_size(ballot, sizes) for ballot in ballots) > MAX_BALLOTS_BYTES:
        raise Invalid(
            f"A decision's ballots may total {MAX_BALLOTS_BYTES:,} bytes, "
            "counting the text of each option that they name.",
            hint="Name fewer options, or ask again with short ones that point to artifacts.",
        )


def _ballot_size(ballot: Ballot, sizes: dict[int, int]) -> int:
    marks = [ballot.marks] if isinstance(ballot.marks, int) else ballot.marks or ()
    own = _size([ballot.agent_id, ballot.mandate_ref, ballot.is_abstention and ballot.reason])
    return _PER_BALLOT + own + sum(map(sizes.__getitem__, marks))


def _size(value: object) -> int:
    """As JSON, without the outermost quotes or brackets."""
    return len(msgspec.json.encode(value)) - 2
