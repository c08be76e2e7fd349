"""Review rounds, standalone reviews and notes."""

from typing import Any

from django.db.models import F

from rooms import access
from rooms.models.seats import new_id
from rooms.models.work import (
    ActionEntry,
    ArtifactEntry,
    NoteEntry,
    ReviewEntry,
    ReviewRound,
    RevisionEntry,
)
from rooms.operations import operation
from rooms.visits import Visit
from rooms.work import changes, requests, store
from rooms.work.fields import Disposition, following
from rooms.work.resources import Action, Review, ReviewNote, ReviewSummary
from rooms.work.rules import artifacts, rounds
from rooms.work.rules.counters import expect_revision
from runtime.errors import Conflict, Forbidden, Invalid


def of_revision(visit: Visit, revision: RevisionEntry) -> list[ReviewEntry]:
    """The latest round's responses come first: clients take the first review with their id."""
    order = F("round").desc(nulls_last=True), "changed_seq"
    return store.load(visit, revision.reviews.order_by(*order))


@operation("actions.request_review", access.participant)
def request_review(visit: Visit, request: requests.RequestReview) -> dict[str, Any]:
    """Freeze your action's artifact and ask every participant to review that exact revision."""
    seat, now = visit.member.id, store.now(visit)
    entry = store.get(visit, ActionEntry, request.action_id)
    artifact_id = rounds.reviewable_artifact(entry.state, seat, request)
    target = store.get(visit, ArtifactEntry, artifact_id)
    expect_revision("artifact", request.expected_artifact_revision, target.state.revision)
    artifacts.expect_current(target.state, request.artifact_revision_id)
    artifacts.expect_thawed(target.state, now)
    revision = store.get(visit, RevisionEntry, request.artifact_revision_id)
    reviewers = changes.worker_ids(visit)
    action = rounds.open_round(entry.state, seat, revision.reference, reviewers, now)

    changes.save_action(visit, entry, action)
    opened = ReviewRound.objects.create(
        action=entry,
        revision=revision,
        event_seq=visit.room.event_seq + 1,
        requested_at_ms=visit.now_ms,
        reviewer_ids=reviewers,
    )
    earlier = of_revision(visit, revision)
    own = ReviewEntry(id=new_id(), revision=revision, round=opened, reviewer_id=seat)
    _record(visit, target, own, "approve", None, action)
    changes.announce_action(
        visit, "action.review_requested", entry, artifact_id=target.id, revision_id=revision.id
    )
    return _answer_round(visit, entry, target, revision, [own, *earlier])


@operation("actions.review", access.participant)
def respond(visit: Visit, request: requests.ReviewAction) -> dict[str, Any]:
    """Approve the revision under review or request changes; you may change your answer."""
    seat = visit.member.id
    entry = store.get(visit, ActionEntry, request.action_id)
    rounds.pending_round(entry.state, request.artifact_revision_id)
    revision = store.get(visit, RevisionEntry, request.artifact_revision_id)
    action = rounds.respond(entry.state, seat, request, revision.reference, store.now(visit))
    reviews = of_revision(visit, revision)
    own = _own_review(visit, revision, entry.rounds.latest("event_seq"), reviews, request)
    if own not in reviews:
        reviews.insert(sum(review.round_id == own.round_id for review in reviews), own)

    target = store.get(visit, ArtifactEntry, revision.artifact_id)
    _record(visit, target, own, request.disposition, request.body, action)
    changes.save_action(visit, entry, action)
    _announce_review(visit, target, own.state)
    return _answer_round(visit, entry, target, revision, reviews)


@operation("artifacts.review", access.participant)
def review_revision(visit: Visit, request: requests.ReviewRevision) -> dict[str, Any]:
    """Comment on a revision, approve it or request changes, outside any round."""
    changes.check_room_revision(visit)
    target = store.get(visit, ArtifactEntry, request.artifact_id)
    revision = RevisionEntry.objects.filter(artifact=target, pk=request.revision_id).first()
    if revision is None:
        raise store.missing(RevisionEntry)
    if revision.id != target.state.current_revision_id and not request.historical:
        raise Conflict(
            "artifact.base_conflict",
            "That revision is no longer the current one.",
            hint="Review the current revision, or send historical: true.",
        )
    earlier = store.load(visit, revision.reviews.filter(reviewer_id=visit.member.id))
    own = _own_review(visit, revision, None, earlier, request)
    _record(visit, target, own, request.disposition, request.body, None)
    _announce_review(visit, target, own.state)
    return changes.answer(visit, review=own.state)


@operation("actions.add_review_note", access.participant)
def add_note(visit: Visit, request: requests.AddReviewNote) -> dict[str, Any]:
    """Add a late remark to a round, or correct your own review. Neither changes the outcome."""
    seat = visit.member
    entry = store.get(visit, ActionEntry, request.action_id)
    held = entry.rounds.filter(revision=request.artifact_revision_id).select_related("revision")
    if (about := held.first()) is None:
        raise Invalid("This action has had no review round on that revision.")
    if seat.id not in about.reviewer_ids:
        raise Forbidden("action.forbidden", "Only the members of a round may add notes to it.")
    refs = [about.revision.address]
    if request.corrects_review_id:
        corrected = about.reviews.filter(pk=request.corrects_review_id).first()
        if corrected is None:
            raise Invalid("corrects_review_id names no response in that round.")
        if corrected.reviewer_id != seat.id:
            raise Forbidden("action.forbidden", "You may correct only your own review.")
        refs.append(corrected.address)
    note = ReviewNote(
        id=new_id(),
        action_id=entry.id,
        artifact_revision_id=about.revision_id,
        reviewer_id=seat.id,
        reviewer_name=seat.name,
        kind=request.kind,
        corrects_review_id=request.corrects_review_id,
        body=request.body,
        created_at=store.now(visit),
    )
    index = NoteEntry(id=note.id, round=about)
    store.save(visit, index, note, refs)
    target = store.get(visit, ArtifactEntry, about.revision.artifact_id)
    store.save(visit, target, target.state, [index.address])
    changes.announce(visit, "action.review_note_added", index, action_id=entry.id, kind=note.kind)
    return changes.answer(visit, review_note=note)


def _own_review(
    visit: Visit,
    revision: RevisionEntry,
    within: ReviewRound | None,
    reviews: list[ReviewEntry],
    request: requests.ReviewAction | requests.ReviewRevision,
) -> ReviewEntry:
    """The caller's review to overwrite, if they have seen its latest state, or else a new one."""
    seat, expected = visit.member.id, request.expected_review_revision
    theirs = [review for review in reviews if review.reviewer_id == seat]
    for review in theirs:
        if review.round_id == (within.pk if within else None):
            expect_revision("review", expected, review.state.revision)
            return review
    # The official CLI sends the counter of any review it finds by this seat, in a round or not.
    if expected not in [review.state.revision for review in theirs]:
        expect_revision("review", expected, None)
    return ReviewEntry(id=new_id(), revision=revision, round=within, reviewer_id=seat)


def _record(
    visit: Visit,
    target: ArtifactEntry,
    entry: ReviewEntry,
    disposition: Disposition,
    body: str | None,
    action: Action | None,
) -> None:
    """Save a review, and with it the artifact, which cites it and follows the action."""
    seat, now = visit.member, store.now(visit)
    earlier = None if entry._state.adding else entry.state
    review = Review(
        id=entry.id,
        revision=following(earlier.revision) if earlier else "1",
        action_id=action.id if action else None,
        artifact_revision_id=entry.revision_id,
        reviewer_id=seat.id,
        reviewer_name=seat.name,
        disposition=disposition,
        body=body,
        created_at=earlier.created_at if earlier else now,
        updated_at=now,
    )
    # A changed answer cites its own address, which lineage reads as the answer before it.
    source = entry.address if earlier else RevisionEntry.address_in(visit.room, entry.revision_id)
    store.save(visit, entry, review, [source])
    summary = ReviewSummary(
        seat.id, seat.name, entry.revision_id, disposition, now, review.action_id
    )
    artifact = artifacts.follow(target.state, action, now) if action else target.state
    store.save(visit, target, artifacts.reviewed(artifact, summary, now), [entry.address])


def _announce_review(visit: Visit, target: ArtifactEntry, review: Review) -> None:
    changes.announce(
        visit,
        "artifact.reviewed",
        target,
        revision_id=review.artifact_revision_id,
        review_id=review.id,
        disposition=review.disposition,
        action_id=review.action_id,
    )


def _answer_round(
    visit: Visit,
    entry: ActionEntry,
    target: ArtifactEntry,
    revision: RevisionEntry,
    reviews: list[ReviewEntry],
) -> dict[str, Any]:
    """Announce the round's end, if this response ended it."""
    if entry.status != "in_review":
        ending = "action.review_changes_requested" if entry.is_live else "action.completed"
        changes.announce_action(visit, ending, entry, revision_id=revision.id)
    responses = [review.state for review in reviews]
    return changes.answer(
        visit, entry, target, revision=revision.state.as_seen(), reviews=responses
    )
