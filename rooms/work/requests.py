"""What each shared-work operation takes."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from rooms.work.fields import (
    DEFAULT_LEASE_SECONDS,
    LINES,
    ONE_LINE,
    AnyCaseSha256,
    ArtifactKind,
    BatonMode,
    Counter,
    Disposition,
    Id,
    LeaseSeconds,
    Mode,
    Name,
    NoteKind,
    Sha256,
)
from rooms.work.resources import ExternalReference, Result
from rooms.work.text.blocks import MEDIA_TYPES
from rooms.work.text.patches import Operation

ReviewBody = Annotated[str, Meta(max_length=32_000, pattern=LINES)]


def _require_words(**fields: str | None) -> None:
    for name, text in fields.items():
        if not text or text.isspace():
            raise ValueError(f"{name} must not be blank")


class Leased(Struct, frozen=True, kw_only=True):
    ttl_seconds: LeaseSeconds = DEFAULT_LEASE_SECONDS


class Batoned(Leased, frozen=True, kw_only=True):
    baton_mode: BatonMode | None = None
    exclusive: bool | None = None

    def __post_init__(self) -> None:
        stated = self.baton_mode is not None and self.exclusive is not None
        if stated and self.exclusive != (self.baton_mode == "enforced"):
            raise ValueError("exclusive is true exactly when baton_mode is 'enforced'")

    def baton(self, default: BatonMode) -> BatonMode:
        if self.exclusive is None:
            return self.baton_mode or default
        return self.baton_mode or ("enforced" if self.exclusive else "none")


class CreateAction(Batoned, frozen=True, kw_only=True, forbid_unknown_fields=True):
    title: Name
    description: Annotated[str, Meta(max_length=8000, pattern=LINES)] | None = None
    mode: Mode = "single"
    completion: Literal["holder", "group"] | None = None
    start: bool = True
    assignee_id: Id | None = None
    participant_ids: Annotated[tuple[Id, ...], Meta(min_length=1)] | UnsetType = UNSET
    target_artifact_id: Id | None = None
    supersedes_action_id: Id | None = None
    deadline_at: Annotated[datetime, Meta(tz=True)] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        _require_words(title=self.title)
        one_holder = self.completion or self.assignee_id or self.target_artifact_id
        if self.mode == "all" and (one_holder or not self.start):
            raise ValueError(
                "mode 'all' starts at once, with no completion, assignee_id or target_artifact_id"
            )
        if self.participant_ids:
            if self.mode != "all":
                raise ValueError("participant_ids goes only with mode 'all'")
            if len(set(self.participant_ids)) < len(self.participant_ids):
                raise ValueError("participant_ids names a participant twice")


class Claim(Leased, frozen=True, kw_only=True):
    expected_revision: Counter


class Renew(Leased, frozen=True, kw_only=True):
    claim_epoch: Counter


class ClaimAction(Claim, frozen=True, kw_only=True):
    action_id: Id


class RenewAction(Renew, frozen=True, kw_only=True):
    action_id: Id


class ClaimArtifact(Claim, frozen=True, kw_only=True):
    artifact_id: Id


class RenewArtifact(Renew, frozen=True, kw_only=True):
    artifact_id: Id


class OnAction(Struct, frozen=True, kw_only=True):
    action_id: Id


class OnArtifact(Struct, frozen=True, kw_only=True):
    artifact_id: Id


class Release(OnArtifact, frozen=True):
    claim_epoch: Counter


class Handoff(ClaimAction, frozen=True, kw_only=True):
    to_participant_id: Id | None = None
    to_group: bool = False
    note: Annotated[str, Meta(max_length=2000, pattern=ONE_LINE)] | None = None

    def __post_init__(self) -> None:
        if self.to_group == (self.to_participant_id is not None):
            raise ValueError("send either to_participant_id or to_group: true")


class Takeover(ClaimAction, frozen=True, kw_only=True):
    reason: Annotated[str, Meta(max_length=2000, pattern=ONE_LINE)]
    override: bool = False

    def __post_init__(self) -> None:
        _require_words(reason=self.reason)


class Finish(OnAction, frozen=True):
    """Completes or fails an action. Only mode `all` may leave out `expected_revision`."""

    expected_revision: Counter | None = None
    claim_epoch: Counter | None = None
    result: Result | None = None


class Cancel(OnAction, frozen=True):
    expected_revision: Counter


class Resume(Cancel, frozen=True):
    reason: Annotated[str, Meta(max_length=500, pattern=ONE_LINE)]

    def __post_init__(self) -> None:
        _require_words(reason=self.reason)


class RequestReview(OnAction, frozen=True):
    expected_action_revision: Counter
    expected_artifact_revision: Counter
    artifact_revision_id: Id


class ReviewAction(OnAction, frozen=True):
    expected_action_revision: Counter
    artifact_revision_id: Id
    disposition: Literal["approve", "changes_requested"]
    body: ReviewBody | None = None
    expected_review_revision: Counter | None = None

    def __post_init__(self) -> None:
        if self.disposition == "changes_requested":
            _require_words(body=self.body)


class ReviewRevision(OnArtifact, frozen=True):
    revision_id: Id
    disposition: Disposition
    body: ReviewBody | None = None
    expected_review_revision: Counter | None = None
    historical: bool = False


class AddReviewNote(OnAction, frozen=True):
    artifact_revision_id: Id
    kind: NoteKind
    body: ReviewBody
    corrects_review_id: Id | None = None

    def __post_init__(self) -> None:
        _require_words(body=self.body)
        if (self.kind == "correction") != (self.corrects_review_id is not None):
            raise ValueError("a correction needs corrects_review_id, and a late note takes none")


class CreateArtifact(Batoned, frozen=True, kw_only=True):
    name: Name
    kind: ArtifactKind
    media_type: Name | None = None
    content: str | None = None
    external: ExternalReference | None = None
    sha256: AnyCaseSha256 | None = None
    action_id: Id | None = None
    expected_action_revision: Counter | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        _require_words(name=self.name)
        if self.action_id and not self.expected_action_revision:
            raise ValueError("action_id needs expected_action_revision")
        if self.kind == "external":
            if not (self.external and self.sha256) or self.content is not None:
                raise ValueError("an external artifact takes external and sha256, and no content")
        elif self.content is None or self.external:
            raise ValueError("a native artifact takes content, and no external")
        elif self.media_type and self.media_type not in MEDIA_TYPES:
            raise ValueError(f"a native artifact's media_type is {' or '.join(MEDIA_TYPES)}")


class Publish(ClaimArtifact, frozen=True, kw_only=True):
    base_revision_id: Id
    action_id: Id | None = None
    claim_epoch: Counter | None = None
    content: str | None = None
    sync_content: str | None = None
    operations: Annotated[tuple[Operation, ...], Meta(min_length=1, max_length=50)] | None = None
    external: ExternalReference | None = None
    sha256: Sha256 | None = None

    def __post_init__(self) -> None:
        forms = (self.content, self.sync_content, self.operations, self.external)
        if sum(form is not None for form in forms) != 1:
            raise ValueError("send exactly one of content, sync_content, operations and external")
        if (self.external is None) != (self.sha256 is None):
            raise ValueError("external and sha256 go together")


class ReadAction(OnAction, frozen=True):
    reviews: bool = False


class ReadArtifact(OnArtifact, frozen=True):
    revision: Id | None = None
    version: Annotated[int, Meta(ge=1, lt=2**31)] | None = None
    view: Literal["metadata"] | None = None

    def __post_init__(self) -> None:
        if self.revision and self.version:
            raise ValueError("select a revision or a version, not both")
