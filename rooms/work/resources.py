"""Actions, artifacts and reviews as clients see them and as the log records them."""

from datetime import datetime
from typing import Annotated, Literal
from urllib.parse import urlsplit

from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import asdict

from rooms.work.fields import (
    LINES,
    ONE_LINE,
    ArtifactKind,
    BatonMode,
    Commit,
    Disposition,
    HttpsUri,
    Id,
    Mode,
    NoteKind,
    Sha256,
    Status,
)
from rooms.work.text.blocks import Block, Document
from rooms.work.text.matching import BlockSync
from rooms.work.text.patches import BlockPatch


class TextResult(Struct, frozen=True, tag_field="kind", tag="text", forbid_unknown_fields=True):
    reference: Annotated[str, Meta(min_length=1, max_length=4096, pattern=LINES)]


class RevisionReference(Struct, frozen=True, forbid_unknown_fields=True):
    artifact_id: Id
    revision_id: Id
    sha256: Sha256


class RevisionResult(Struct, frozen=True, tag_field="kind", tag="artifact_revision"):
    reference: RevisionReference
    note: Annotated[str, Meta(min_length=1, max_length=4096, pattern=ONE_LINE)] | UnsetType = UNSET


Result = TextResult | RevisionResult


class Report(Struct, frozen=True):
    """One member's part in an action of mode `all`."""

    participant_id: str
    status: Literal["pending", "completed", "failed"] = "pending"
    completed_at: datetime | UnsetType = UNSET
    result: Result | UnsetType = UNSET


class Progress(Struct, frozen=True):
    completed: int = 0
    required: int = 0


class ReviewState(Struct, frozen=True, kw_only=True):
    """An action's latest review round."""

    state: Literal["pending", "approved", "changes_requested"] = "pending"
    artifact_revision_id: str
    requested_by_id: str
    requested_at: datetime
    opened_at_revision: str
    required_participant_ids: tuple[str, ...]
    responded_participant_ids: tuple[str, ...] = ()
    objecting_participant_ids: tuple[str, ...] = ()

    @property
    def outstanding(self) -> list[str]:
        responded = set(self.responded_participant_ids)
        return [seat for seat in self.required_participant_ids if seat not in responded]


class Action(Struct, frozen=True, kw_only=True):
    id: str
    revision: str = "1"
    title: str
    description: str | None = None
    created_by: str
    status: Status = "open"
    mode: Mode = "single"
    completion: Literal["holder", "group", "all"] = "holder"
    deadline_at: datetime | None = None
    assignee_id: str | None = None
    holder_id: str | None = None
    previous_holder_id: str | None = None
    holder_epoch: str = "0"
    holder_changed_at: datetime | None = None
    lease_expires_at: datetime | None = None
    available: bool = False
    recoverable: bool = False
    handoff_note: str | None = None
    recovery_reason: str | None = None
    recovery_override: bool = False
    participants: tuple[Report, ...] = ()
    progress: Progress = Progress()
    target_artifact_id: str | None = None
    baton_mode: BatonMode = "enforced"
    result: Result | None = None
    completion_decision_id: str | None = None
    completion_proposed_by_id: str | None = None
    completion_proposed_at: datetime | None = None
    review: ReviewState | None = None
    supersedes_action_id: str | None = None
    amendment: bool = False
    created_at: datetime
    updated_at: datetime
    completed_at: datetime | None = None


class EditClaim(Struct, frozen=True):
    holder_id: str
    epoch: str
    acquired_at: datetime
    expires_at: datetime
    action_id: str | None = None


class ReviewSummary(Struct, frozen=True):
    reviewer_id: str
    display_name: str | None
    revision_id: str
    disposition: Disposition
    updated_at: datetime
    action_id: str | None


class ReviewStatus(Struct, frozen=True):
    """Each reviewer's last word on the current revision, and on the revisions before it."""

    current: tuple[ReviewSummary, ...] = ()
    superseded: tuple[ReviewSummary, ...] = ()


class Artifact(Struct, frozen=True, kw_only=True):
    id: str
    revision: str = "1"
    name: str
    kind: ArtifactKind
    media_type: str
    current_revision_id: str
    created_by: str
    baton_mode: BatonMode
    exclusive: bool
    claim: EditClaim | None = None
    last_claim_epoch: str = "0"
    claimable: bool = True
    frozen_by_action_id: str | None = None
    review_status: ReviewStatus = ReviewStatus()
    created_at: datetime
    updated_at: datetime


class ExternalReference(Struct, frozen=True):
    """A Git commit that its publisher vouches for. The server never fetches it."""

    provider: Literal["git"]
    uri: HttpsUri
    provider_revision: Commit
    verification: Literal["asserted"]
    path: Annotated[str, Meta(min_length=1, max_length=1000, pattern=ONE_LINE)] | UnsetType = UNSET

    def __post_init__(self) -> None:
        if "@" in urlsplit(self.uri).netloc or "?" in self.uri or "#" in self.uri:
            raise ValueError("uri must have no credentials, query or fragment")
        if self.path and (self.path.startswith(("/", "\\")) or ".." in self.path):
            raise ValueError("path must be relative and must not contain '..'")


class Initial(Struct, frozen=True, tag_field="kind", tag="initial"):
    pass


class WholeSnapshot(Struct, frozen=True, tag_field="kind", tag="whole_snapshot"):
    pass


Change = Initial | WholeSnapshot | BlockPatch | BlockSync


class RevisionPointer(Struct, frozen=True):
    id: str
    ordinal: int
    sha256: str


class RevisionSummary(RevisionPointer, frozen=True):
    base_revision_id: str | None
    source: ArtifactKind
    authored_by: str
    created_at: datetime


class _Published(RevisionSummary, frozen=True):
    artifact_id: str
    change: Change | None
    external: ExternalReference | None
    claim_epoch: str | None
    baton_overlap: bool


class ArtifactRevision(_Published, frozen=True):
    content: str | None
    blocks: tuple[Block, ...] | None


class StoredRevision(_Published, frozen=True):
    """The log keeps the text once, with the places of its blocks."""

    document: Document | None

    def as_seen(self) -> ArtifactRevision:
        fields, document = asdict(self), self.document
        del fields["document"]
        if document is None:
            return ArtifactRevision(**fields, content=None, blocks=None)
        return ArtifactRevision(**fields, content=document.text, blocks=document.blocks())


class Review(Struct, frozen=True, kw_only=True):
    """A response in an action's round or, without `action_id`, a standalone review."""

    id: str
    revision: str
    action_id: str | None
    artifact_revision_id: str
    reviewer_id: str
    reviewer_name: str
    disposition: Disposition
    body: str | None
    created_at: datetime
    updated_at: datetime


class ReviewNote(Struct, frozen=True, kw_only=True):
    id: str
    action_id: str
    artifact_revision_id: str
    reviewer_id: str
    reviewer_name: str
    kind: NoteKind
    corrects_review_id: str | None
    body: str
    non_dispositive: bool = True
    created_at: datetime
