"""Exact review: a round fixes one revision and its reviewers, and ends when all have answered."""

from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import replace

from rooms.work import requests
from rooms.work.fields import DEFAULT_LEASE_SECONDS, following
from rooms.work.resources import Action, ReviewState, RevisionReference, RevisionResult
from rooms.work.rules.actions import apply, passing_to, permit
from rooms.work.rules.counters import expect_revision
from runtime.errors import Conflict, Invalid


def reviewable_artifact(action: Action, seat: str, request: requests.RequestReview) -> str:
    expect_revision("action", request.expected_action_revision, action.revision)
    if action.completion != "group":
        raise Invalid("exact review needs an action created with completion 'group'")
    permit(action, "request review of", seat)
    if action.target_artifact_id is None:
        raise Invalid("this action has no artifact to review; create one with its action_id")
    return action.target_artifact_id


def open_round(
    action: Action, seat: str, revision: RevisionReference, reviewers: Sequence[str], now: datetime
) -> Action:
    """Asking counts as the requester's approval, so a round of one is over at once."""
    if action.review and action.review.artifact_revision_id == revision.revision_id:
        raise Conflict(
            "action.review_closed",
            "this revision has had its round",
            hint="Publish a new revision, then request review of that.",
        )
    review = ReviewState(
        artifact_revision_id=revision.revision_id,
        requested_by_id=seat,
        requested_at=now,
        opened_at_revision=following(action.revision),
        required_participant_ids=tuple(reviewers),
        responded_participant_ids=(seat,),
    )
    unheld = passing_to(action, None, now, 0)
    opened = apply(action, "request review of", seat, now, review=review, **unheld)
    return opened if review.outstanding else _settle(opened, review, revision, now)


def pending_round(action: Action, revision_id: str) -> ReviewState:
    review = action.review
    if not review or review.state != "pending" or review.artifact_revision_id != revision_id:
        raise Conflict(
            "action.review_closed",
            f"this action has no open round on revision {revision_id}",
            hint="To keep your comments on an earlier round, add a late review note.",
        )
    return review


def respond(
    action: Action,
    seat: str,
    request: requests.ReviewAction,
    revision: RevisionReference,
    now: datetime,
) -> Action:
    review = pending_round(action, revision.revision_id)
    # Responses commute: any revision since the round opened shows the same frozen bytes.
    seen = int(request.expected_action_revision)
    if not int(review.opened_at_revision) <= seen <= int(action.revision):
        expect_revision("action", request.expected_action_revision, action.revision)
    permit(action, "review", seat)
    responded = {*review.responded_participant_ids, seat}
    objecting = set(review.objecting_participant_ids) - {seat}
    if request.disposition == "changes_requested":
        objecting.add(seat)
    roster = review.required_participant_ids
    review = replace(
        review,
        responded_participant_ids=tuple(member for member in roster if member in responded),
        objecting_participant_ids=tuple(member for member in roster if member in objecting),
    )
    if review.outstanding:
        return apply(action, "review", seat, now, review=review)
    return _settle(action, review, revision, now)


def _settle(action: Action, review: ReviewState, of: RevisionReference, now: datetime) -> Action:
    editor = review.requested_by_id
    if review.objecting_participant_ids:
        holding = passing_to(action, editor, now, DEFAULT_LEASE_SECONDS)
        review = replace(review, state="changes_requested")
        return apply(action, "send back", editor, now, review=review, **holding)
    review = replace(review, state="approved")
    return apply(action, "approve", editor, now, review=review, result=RevisionResult(of))
