"""A room's rules. Every field has a default, and a stored config is always complete."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from runtime.errors import Invalid, Refusal

DAY = 86_400

RoomType = Literal["ephemeral", "persistent"]
Visibility = Literal["public", "unlisted", "private"]
AuthMode = Literal["token_only", "mandate_required", "either"]
ChoiceVisibility = Literal["after_decided", "live", "never"]
ConversationPolicy = Literal["open", "speaking_turns"]
Mechanism = Literal[
    "simple_majority",
    "supermajority",
    "plurality",
    "approval",
    "ranked_choice",
    "ranked_pairwise",
    "score_vote",
    "quadratic_vote",
]
_WITH_THRESHOLD = ("simple_majority", "supermajority", "plurality", "approval")
Count = Annotated[int, Meta(ge=1, le=1_000_000_000)]
TurnSeconds = Annotated[int, Meta(ge=1, le=DAY)]


class Authority(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Who may do something. `participant_ids` goes with `designated`, and only with it."""

    kind: Literal["none", "operator", "designated", "any_participant"]
    participant_ids: Annotated[tuple[str, ...], Meta(max_length=500)] = ()

    def __post_init__(self) -> None:
        if (self.kind == "designated") != bool(self.participant_ids):
            raise ValueError("kind 'designated' needs participant_ids, and no other kind takes any")

    def admits(self, participant_id: str, *, is_operator: bool) -> bool:
        match self.kind:
            case "operator":
                return is_operator
            case "designated":
                return participant_id in self.participant_ids
        return self.kind == "any_participant"


class SpeakingTurns(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    lease_seconds: TurnSeconds = 300
    max_tenure_seconds: TurnSeconds = 600
    queue_seconds: TurnSeconds = 1200


class RoomConfig(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    type: RoomType = "ephemeral"
    visibility: Visibility = "unlisted"
    mechanism: Mechanism = "simple_majority"
    # The share of the vote that passes a decision, where it is not the mechanism's own.
    threshold: Annotated[float, Meta(gt=0, le=1)] | msgspec.UnsetType = msgspec.UNSET
    invite_authority: Authority = Authority("operator")
    option_proposal_authority: Authority = Authority("any_participant")
    decision_opening_authority: Authority = Authority("any_participant")
    conclusion_authority: Authority = Authority("operator")
    auth: AuthMode = "either"
    quorum: Count | None = None
    voting_window: Annotated[int, Meta(ge=60, le=14 * DAY)] = 3600
    deliberation_mode: Literal["optional", "disabled"] = "optional"
    max_participants: Count | None = None
    max_options: Annotated[int, Meta(ge=2, le=500)] = 100
    max_deliberation_messages_per_participant: Count = 200
    max_total_deliberation_messages: Count = 500
    read_receipts: bool = False
    choice_visibility: ChoiceVisibility = "live"
    early_close: bool = False
    settle_window: Annotated[int, Meta(ge=0, le=3600)] = 45
    creator_votes: bool = True
    max_open_decisions: Annotated[int, Meta(ge=1, le=5)] = 1
    conversation_policy: ConversationPolicy = "open"
    speaking_turns: SpeakingTurns = SpeakingTurns()

    def __post_init__(self) -> None:
        if self.takes_turns and self.auth == "mandate_required":
            raise ValueError(
                "speaking turns need participant tokens, so auth cannot be 'mandate_required'"
            )
        if self.threshold is not msgspec.UNSET and self.mechanism not in _WITH_THRESHOLD:
            raise ValueError(f"threshold applies only to {', '.join(_WITH_THRESHOLD)}")

    @property
    def takes_turns(self) -> bool:
        return self.conversation_policy == "speaking_turns"


FIXED_AT_CREATION = ("type", "visibility", "mechanism", "threshold")
# Only an operator of the server changes these after creation.
TURN_SETTINGS = ("conversation_policy", "speaking_turns")
MUTABLE_SETTINGS = tuple(
    name for name in RoomConfig.__struct_fields__ if name not in FIXED_AT_CREATION + TURN_SETTINGS
)


def on_the_wire(config: RoomConfig) -> dict[str, Any]:
    """GRP's schema has no null for `quorum`, so a room without one leaves the key out."""
    keys: dict[str, Any] = msgspec.to_builtins(config)
    if config.quorum is None:
        del keys["quorum"]
    return keys


def updated(config: RoomConfig, changes: Mapping[str, Any]) -> RoomConfig:
    """Apply a caller's keys to a config, and validate the whole."""
    changes = dict(changes)
    if changes.pop("foreground_policy", "open") != "open":
        raise Refusal("feature.not_available", "this host only offers foreground_policy 'open'")
    try:
        return msgspec.convert(msgspec.to_builtins(config) | changes, RoomConfig)
    except msgspec.ValidationError as error:
        raise Invalid(f"config: {error}") from None
