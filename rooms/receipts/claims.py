"""The `grp` claim of a receipt, as the server signs it and the verifier reads it."""

from typing import Any, Literal, Self

import msgspec

from rooms.mechanisms import Choice, Result

Status = Literal["completed", "rejected", "tied", "no_quorum", "canceled"]


class Vote(msgspec.Struct, kw_only=True):
    agent_id: str
    choice: Choice
    weight: Literal[1] = 1
    cast_at: str
    mandate_ref: str | None
    signature: str | None = None


class Abstention(msgspec.Struct):
    agent_id: str
    reason: str
    declared_at: str
    mandate_ref: str | None


class Cancellation(msgspec.Struct):
    reason: str
    canceled_by: str
    authority: str


class Diagnostics(msgspec.Struct):
    cast_votes: int
    eligible_voters: int


class Outcome(msgspec.Struct):
    status: Status
    winning_option: str | None
    tallies: dict[str, float]
    diagnostics: Diagnostics
    # The mechanism's own word for it, which tells `pass` from `plurality_pass`.
    resolved_outcome: str

    @classmethod
    def of(cls, result: Result) -> Self:
        status: Status = "rejected"
        if result.winner is not None:
            status = "completed"
        elif not result.quorum_met:
            status = "no_quorum"
        elif result.outcome == "tied":
            status = "tied"
        counts = Diagnostics(result.cast_votes, result.eligible_voters)
        return cls(status, result.winner, result.per_option_score, counts, result.outcome)


class MechanismUsed(msgspec.Struct):
    kind: str
    parameters: dict[str, Any]


class Windows(msgspec.Struct):
    deliberation_started_at: str
    voting_started_at: str
    voting_ended_at: str
    cooldown_ended_at: str


class Grp(msgspec.Struct, kw_only=True):
    decision_id: str
    decision_kind: Literal["standing", "ephemeral", "conclusion"]
    room_id: str
    mechanism: MechanismUsed
    windows: Windows
    deliberation_message_count: int
    votes: list[Vote] = []
    abstentions: list[Abstention] = []
    overrides: list[Any] = []
    outcome: Outcome
    prev_hash: str | None
    sequence: int
    eligible_participant_ids: list[str] | msgspec.UnsetType = msgspec.UNSET
    cancellation: Cancellation | msgspec.UnsetType = msgspec.UNSET
    closing_statement: str | msgspec.UnsetType | None = msgspec.UNSET
    concluded_by: str | msgspec.UnsetType = msgspec.UNSET


class Claims(msgspec.Struct):
    iss: str
    aud: str
    jti: str
    iat: int
    grp: Grp
