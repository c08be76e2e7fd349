"""An artifact's edit state: free, claimed or frozen, and who may publish in each."""

from datetime import datetime, timedelta
from typing import Any, Literal

from msgspec.structs import replace

from rooms.work import requests
from rooms.work.fields import following
from rooms.work.resources import Action, Artifact, EditClaim, ReviewStatus, ReviewSummary
from rooms.work.rules.actions import FREEZING
from rooms.work.rules.counters import expect_revision, fenced
from runtime.errors import Conflict

State = Literal["free", "yours", "theirs", "frozen"]

# None lets the step go ahead; a code refuses it. "Guarded" is publishing in baton mode `enforced`.
# fmt: off
STEPS: dict[str, tuple[str | None, ...]] = {
    #                       free              yours             theirs          frozen
    "claim":               (None,             "claim.active",   "claim.active", "artifact.frozen"),
    "publish":             (None,             None,             None,           "artifact.frozen"),
    "guarded, no epoch":   ("claim.required", "claim.required", "claim.active", "artifact.frozen"),
    "guarded, for action": (None,             None,             "claim.active", "artifact.frozen"),
    "freeze":              (None,             None,             None,           "artifact.frozen"),
}
# fmt: on
_COLUMNS: tuple[State, ...] = ("free", "yours", "theirs", "frozen")
_REASONS = {
    "claim.active": "the artifact is claimed; wait until the claim is released or expires",
    "claim.required": "publish with an action_id, or claim the artifact and send claim_epoch",
    "artifact.frozen": "the artifact is frozen while a review or completion decision is pending",
}


def live_claim(artifact: Artifact, now: datetime) -> EditClaim | None:
    return artifact.claim if artifact.claim and artifact.claim.expires_at > now else None


def as_seen(artifact: Artifact, now: datetime) -> Artifact:
    claim = live_claim(artifact, now)
    return replace(artifact, claim=claim, claimable=not (claim or artifact.frozen_by_action_id))


def claim(artifact: Artifact, seat: str, request: requests.Claim, now: datetime) -> Artifact:
    expect_revision("artifact", request.expected_revision, artifact.revision)
    _permit(artifact, "claim", seat, now)
    return _changed(held(artifact, seat, request.ttl_seconds, now), now)


def renew(artifact: Artifact, seat: str, request: requests.Renew, now: datetime) -> Artifact:
    own = _own_claim(artifact, seat, request.claim_epoch, now)
    return held(artifact, seat, request.ttl_seconds, now, own.action_id)


def release(artifact: Artifact, seat: str, request: requests.Release, now: datetime) -> Artifact:
    _own_claim(artifact, seat, request.claim_epoch, now)
    return _changed(artifact, now, claim=None)


def held(
    artifact: Artifact, seat: str, seconds: int, now: datetime, action_id: str | None = None
) -> Artifact:
    """Extend the seat's live claim, or give it a new one with the next epoch."""
    expires_at = now + timedelta(seconds=seconds)
    if (own := live_claim(artifact, now)) and own.holder_id == seat:
        return replace(artifact, claim=replace(own, expires_at=expires_at, action_id=action_id))
    epoch = following(artifact.last_claim_epoch)
    taken = EditClaim(seat, epoch, now, expires_at, action_id)
    return replace(artifact, claim=taken, last_claim_epoch=epoch)


def publish(
    artifact: Artifact, seat: str, request: requests.Publish, revision_id: str, now: datetime
) -> Artifact:
    """With an `action_id`, the caller has checked that the seat holds that action."""
    # A freeze is reported before a stale counter, since reading again would not help.
    _permit(artifact, "publish", seat, now)
    expect_revision("artifact", request.expected_revision, artifact.revision)
    expect_current(artifact, request.base_revision_id)
    if request.claim_epoch:
        _own_claim(artifact, seat, request.claim_epoch, now)
    elif artifact.baton_mode == "enforced":
        step = "guarded, for action" if request.action_id else "guarded, no epoch"
        _permit(artifact, step, seat, now)
    if request.action_id and _state(artifact, seat, now) != "theirs":
        artifact = held(artifact, seat, request.ttl_seconds, now, request.action_id)
    reviews = artifact.review_status
    last_words = {entry.reviewer_id: entry for entry in reviews.superseded + reviews.current}
    status = ReviewStatus(superseded=tuple(last_words.values()))
    return _changed(artifact, now, current_revision_id=revision_id, review_status=status)


def expect_current(artifact: Artifact, revision_id: str) -> None:
    if revision_id != artifact.current_revision_id:
        raise Conflict(
            "artifact.base_conflict",
            f"the current revision is {artifact.current_revision_id}, not {revision_id}",
            hint="Read the current revision first.",
            current_revision_id=artifact.current_revision_id,
        )


def expect_thawed(artifact: Artifact, now: datetime) -> None:
    _permit(artifact, "freeze", "", now)


def follow(artifact: Artifact, action: Action, now: datetime) -> Artifact:
    """Freeze, thaw or free an action's target to match the action's new state."""
    if action.status in FREEZING:
        if artifact.frozen_by_action_id == action.id:
            return artifact
        expect_thawed(artifact, now)
        return _changed(artifact, now, claim=None, frozen_by_action_id=action.id)
    if artifact.frozen_by_action_id == action.id:
        return _changed(artifact, now, frozen_by_action_id=None)
    editor = action.holder_id if action.status == "in_progress" else None
    lent = live_claim(artifact, now)
    if lent and lent.action_id == action.id and lent.holder_id != editor:
        return _changed(artifact, now, claim=None)
    return artifact


def reviewed(artifact: Artifact, summary: ReviewSummary, now: datetime) -> Artifact:
    side = "current" if summary.revision_id == artifact.current_revision_id else "superseded"
    entries = {entry.reviewer_id: entry for entry in getattr(artifact.review_status, side)}
    earlier = entries.get(summary.reviewer_id)
    # A standalone review never hides the same reviewer's answer in a round.
    if summary.action_id or not (earlier and earlier.action_id):
        entries[summary.reviewer_id] = summary
    status = replace(artifact.review_status, **{side: tuple(entries.values())})
    return _changed(artifact, now, review_status=status)


def _state(artifact: Artifact, seat: str, now: datetime) -> State:
    if artifact.frozen_by_action_id:
        return "frozen"
    if current := live_claim(artifact, now):
        return "yours" if current.holder_id == seat else "theirs"
    return "free"


def _permit(artifact: Artifact, step: str, seat: str, now: datetime) -> None:
    if code := STEPS[step][_COLUMNS.index(_state(artifact, seat, now))]:
        raise Conflict(code, _REASONS[code])


def _own_claim(artifact: Artifact, seat: str, epoch: str, now: datetime) -> EditClaim:
    own = live_claim(artifact, now)
    if not own or (own.holder_id, own.epoch) != (seat, epoch):
        raise fenced(epoch)
    return own


def _changed(artifact: Artifact, now: datetime, **changes: Any) -> Artifact:
    return replace(artifact, revision=following(artifact.revision), updated_at=now, **changes)
