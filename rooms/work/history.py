"""Reading an action: its review rounds, and the latest one as this viewer should see it."""

from collections import Counter, defaultdict
from typing import Any

from msgspec.structs import asdict

from rooms import access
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
from rooms.work.resources import Review, ReviewNote, RevisionPointer
from rooms.work.text.matching import ChangedBlock, changed_blocks

CHECKPOINT_ROUNDS = (3, 5, 8, 13)


@operation("actions.read", access.reader, writes=False)
def read(visit: Visit, request: requests.ReadAction) -> dict[str, Any]:
    """Read an action; with reviews, every round and what changed since you last reviewed."""
    entry = store.get(visit, ActionEntry, request.action_id)
    view: dict[str, Any] = {"action": changes.as_seen(visit, entry)}
    if request.reviews:
        rounds = _rounds(entry)
        view["rounds"] = _history(visit, entry, rounds)
        if rounds:
            view["review_presentation"] = _presentation(visit, entry, rounds)
        return view
    if not entry.is_live and (successor := entry.successors.order_by("changed_seq").last()):
        view["superseded_by"] = {"action_id": successor.id, "status": successor.status}
    if entry.status == "in_review" and (review := entry.state.review):
        # Clients poll this form, so it leaves the diff to the history.
        view["review_round"] = {"can_approve": not review.objecting_participant_ids}
    return view


def _rounds(entry: ActionEntry) -> list[ReviewRound]:
    return list(entry.rounds.select_related("revision").order_by("event_seq"))


def _history(visit: Visit, entry: ActionEntry, rounds: list[ReviewRound]) -> list[dict[str, Any]]:
    if not rounds:
        return []
    reviews: defaultdict[int | None, list[Review]] = defaultdict(list)
    notes: defaultdict[int, list[ReviewNote]] = defaultdict(list)
    responses = ReviewEntry.objects.filter(round__action=entry).order_by("changed_seq")
    for review in store.load(visit, responses):
        reviews[review.round_id].append(review.state)
    remarks = NoteEntry.objects.filter(round__action=entry).order_by("changed_seq")
    for note in store.load(visit, remarks):
        notes[note.round_id].append(note.state)
    artifact = store.get(visit, ArtifactEntry, rounds[0].revision.artifact_id)
    return [
        {
            "event": held.event_seq,
            "artifact": changes.as_seen(visit, artifact),
            "revision": held.revision.summary,
            "reviews": [_with_corrections(review, notes[held.pk]) for review in reviews[held.pk]],
            "notes": notes[held.pk],
        }
        for held in rounds
    ]


def _with_corrections(review: Review, notes: list[ReviewNote]) -> dict[str, Any]:
    corrections = [note for note in notes if note.corrects_review_id == review.id]
    return {**asdict(review), "later_corrected": bool(corrections), "corrections": corrections}


def _presentation(visit: Visit, entry: ActionEntry, rounds: list[ReviewRound]) -> dict[str, Any]:
    latest, viewer = rounds[-1], visit.seat.id if visit.seat else ""
    current = latest.revision
    # Rounds of other actions count, so an amendment is shown against what was approved.
    earlier = ReviewRound.objects.filter(
        revision__artifact=current.artifact_id, event_seq__lt=latest.event_seq
    )
    trusted = earlier.filter(reviews__reviewer_id=viewer).order_by("event_seq").last()
    base = trusted.revision if trusted else None
    changed = _diff(visit, base, current) if base and current.size is not None else None
    if changed is not None:
        reason = None
    elif current.size is None:
        reason = "external_artifact"
    else:
        reason = "no_trusted_base" if earlier.exists() else "first_revision"
    names = changes.names(visit)
    responded = set(latest.reviews.values_list("reviewer_id", flat=True))
    owing = entry.owed_by.split()
    return {
        "mode": "full" if reason else "diff",
        "fallback_reason": reason,
        "current": _pointer(current),
        "base": _pointer(base) if base else None,
        "changed_blocks": changed,
        "round": len(rounds),
        "roster": [
            {
                "participant_id": seat,
                "display_name": names.get(seat, seat),
                "responded": seat in responded,
            }
            for seat in latest.reviewer_ids
        ],
        "your_obligation": "review" if viewer in owing else None,
        "checkpoint": _checkpoint(visit, rounds, changed, owing),
    }


def _diff(visit: Visit, base: RevisionEntry, current: RevisionEntry) -> list[ChangedBlock] | None:
    loaded = store.load(visit, RevisionEntry.objects.filter(pk__in=[base.id, current.id]))
    documents = {revision.id: revision.state.document for revision in loaded}
    before, after = documents.get(base.id), documents.get(current.id)
    return changed_blocks(before, after) if before and after else None


def _pointer(revision: RevisionEntry) -> RevisionPointer:
    return RevisionPointer(revision.id, revision.ordinal, revision.summary.sha256)


def _checkpoint(
    visit: Visit, rounds: list[ReviewRound], changed: list[ChangedBlock] | None, owing: list[str]
) -> dict[str, Any] | None:
    """Figures that help a group notice when its review is not converging."""
    if len(rounds) not in CHECKPOINT_ROUNDS:
        return None
    size, first_size = rounds[-1].revision.size, rounds[0].revision.size
    prior = Counter(r.state.disposition for r in store.load(visit, rounds[-2].reviews.all()))
    return {
        "threshold": len(rounds),
        "elapsed_seconds": max(0, visit.now_ms - rounds[0].requested_at_ms) // 1000,
        "current_round": len(rounds),
        "total_rounds": len(rounds),
        "artifact_bytes": size,
        "growth_bytes": None if size is None or first_size is None else size - first_size,
        "changed_block_count": None if changed is None else len(changed),
        "prior_round": {
            "approvals": prior["approve"],
            "changes_requested": prior["changes_requested"],
        },
        "outstanding_participant_ids": owing,
    }
