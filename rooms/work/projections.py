"""Shared work in room reads and waits. A room that has none pays no query."""

from typing import Any

import msgspec
from msgspec import UNSET
from msgspec.structs import replace

from rooms.models.work import ActionEntry, ArtifactEntry
from rooms.reads.rows import Row, row
from rooms.visits import Visit
from rooms.work import changes, store
from rooms.work.resources import Action, Artifact, ReviewStatus, RevisionResult
from rooms.work.rules import actions, artifacts

MAX_LISTED = 100
MAX_BYTES = 500_000
EVENT_TYPES = (
    "action.created",
    "action.claimed",
    "action.handed_off",
    "action.taken_over",
    "action.participant_completed",
    "action.completion_proposed",
    "action.resumed",
    "action.review_requested",
    "action.review_changes_requested",
    "action.review_note_added",
    "action.completed",
    "action.failed",
    "action.cancelled",
    "artifact.created",
    "artifact.claimed",
    "artifact.claim_released",
    "artifact.revision_published",
    "artifact.reviewed",
)


def working_set(visit: Visit) -> dict[str, Any]:
    """The live actions and the artifacts that changed last, and the approved results."""
    room, now = visit.room, store.now(visit)
    live = store.recent(visit, ActionEntry, MAX_LISTED, "is_live") if room.live_action_count else []
    made = store.recent(visit, ArtifactEntry, MAX_LISTED) if room.artifact_count else []
    view: dict[str, Any] = {
        "actions": [actions.as_seen(entry.state, now) for entry in live],
        "artifacts": [artifacts.as_seen(entry.state, now) for entry in made],
    }
    if (live or made) and len(msgspec.json.encode(view)) > MAX_BYTES:
        view = {name: list(map(_abridged, items)) for name, items in view.items()}
        view["work_abridged"] = True
    if made and (results := _authoritative_results(visit)):
        view["authoritative_results"] = results
        if len(results) == 1:
            view["authoritative_result"] = results[0]
    return view


@row(*EVENT_TYPES)
def _delta_row(visit: Visit, event: dict[str, Any]) -> Row:
    data = dict(event["data"])
    who = data.pop("display_name", None)
    if event["event_type"] == "action.handed_off":
        to_you = visit.seat is not None and visit.seat.id == data["to_holder_id"]
        data |= {"from": who, "to_you": to_you}
    return {"type": event["event_type"].replace(".", "_"), "who": who, **data}


def action_required(visit: Visit) -> dict[str, Any] | None:
    """The oldest action that is waiting for the caller's report or review."""
    if not _may_work(visit):
        return None
    owed = changes.live_actions(visit).filter(owed_by__contains=visit.member.id)
    for entry in store.load(visit, owed.order_by("changed_seq")[:1]):
        if entry.status == "in_review":
            hint = "Read the revision under review, then approve it or request changes."
        else:
            hint = "Do your part, then report with complete or fail."
        return {"status": "action_required", "action": changes.as_seen(visit, entry), "hint": hint}
    return None


def action_recovery(visit: Visit, since_seq: int | None) -> dict[str, Any] | None:
    """A peer's lapsed lease, until the caller's cursor passes an event that came after it."""
    if not _may_work(visit):
        return None
    lapsed = changes.live_actions(visit).filter(lapsed_at_seq__gte=since_seq or 0)
    others = lapsed.exclude(holder_id=visit.member.id).order_by("lease_expires_at_ms")
    for entry in store.load(visit, others[:1]):
        hint = "The holder's lease has lapsed. Take the action over if the work has stopped."
        return {"status": "action_recovery", "action": changes.as_seen(visit, entry), "hint": hint}
    return None


def _may_work(visit: Visit) -> bool:
    room = visit.room
    return bool(room.live_action_count) and not (room.is_concluded or visit.member.is_observer)


def _abridged(item: Action | Artifact) -> Action | Artifact:
    """Without its long texts and lists, which a focused read still has."""
    if isinstance(item, Artifact):
        return replace(item, review_status=ReviewStatus())
    reports = tuple(replace(report, result=UNSET) for report in item.participants)
    return replace(
        item,
        description=None,
        result=None,
        handoff_note=None,
        recovery_reason=None,
        participants=reports,
    )


def _authoritative_results(visit: Visit) -> list[dict[str, Any]]:
    approved = store.recent(visit, ActionEntry, MAX_LISTED, "is_authoritative")
    amending: dict[str | None, str] = {}
    if approved and visit.room.live_action_count:
        amendments = changes.live_actions(visit).filter(is_amendment=True)
        amending = dict(amendments.values_list("target", "id"))
    return [
        {
            "action_id": entry.id,
            **msgspec.structs.asdict(entry.state.result.reference),
            "completed_at": entry.state.completed_at,
            "open_successor_action_id": amending.get(entry.target_id),
        }
        for entry in approved
        if isinstance(entry.state.result, RevisionResult)
    ]
