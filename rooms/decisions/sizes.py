"""Keeping a decision's receipt within the longest line that a verifier reads.

A receipt holds the slate several times over, and spells out each option that a ballot names.
Sealing must never fail, so it is the option or the ballot that is refused.
"""

import msgspec

from rooms.decisions.standing import Standing
from rooms.models import Ballot
from runtime.errors import Invalid

MAX_SLATE_BYTES = 2_000_000
MAX_BALLOTS_BYTES = 32_000_000
# The names, times, ratings and punctuation around what the voters wrote.
_PER_BALLOT, _PER_MARK = 200, 30


def check_slate(options: list[str]) -> None:
    if sum(map(_size, options)) > MAX_SLATE_BYTES:
        raise Invalid(f"A decision's options may total {MAX_SLATE_BYTES:,} bytes of JSON.")


def check_ballot(standing: Standing, ballot: Ballot) -> None:
    """Each voter has an equal share, so that early ballots cannot shut out later ones."""
    decision = standing.decision
    is_listed = decision.visibility_in(standing.room) != "never"
    sizes = [_size(option) + _PER_MARK if is_listed else 0 for option in decision.options]
    share = MAX_BALLOTS_BYTES // len(standing.voters)
    # Shares shrink as voters join, so the total needs a look of its own.
    total = sum(
        _ballot_size(each, sizes) for each in (*standing.ballots.values(), *standing.lapsed)
    )
    if _ballot_size(ballot, sizes) > share or total > MAX_BALLOTS_BYTES:
        raise Invalid(
            f"A decision's ballots may total {MAX_BALLOTS_BYTES:,} bytes, here {share:,} each, "
            "counting the text of each option that they name.",
            hint="Name fewer options, or ask again with short ones that point to artifacts.",
        )


def _ballot_size(ballot: Ballot, sizes: list[int]) -> int:
    marks = [ballot.marks] if isinstance(ballot.marks, int) else ballot.marks or ()
    own = _size([ballot.agent_id, ballot.mandate_ref, ballot.is_abstention and ballot.reason])
    return _PER_BALLOT + own + sum(sizes[number - 1] for number in marks)


def _size(value: object) -> int:
    """As JSON, without the outermost quotes or brackets."""
    return len(msgspec.json.encode(value)) - 2
