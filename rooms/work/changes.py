"""What every change to shared work also does: events, leases, freezes and results."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Min, QuerySet

from rooms import seats
from rooms.models import Seat
from rooms.models.work import ActionEntry, ArtifactEntry, Entry, RevisionEntry
from rooms.turns.contributions import check_revision
from rooms.visits import Visit, on_deadline, room_topic
from rooms.work import store
from rooms.work.resources import Action, RevisionResult
from rooms.work.rules import actions, artifacts
from runtime import clock
from runtime.errors import Invalid

LEASES = "action leases"


def worker_ids(visit: Visit) -> list[str]:
    """A seat taken with a mandate has no token, so work that waited for it would never end."""
    working = visit.room.seats.exclude(role=Seat.Role.OBSERVER).exclude(token_hash=None)
    return list(working.order_by("joined_at_ms", "id").values_list("id", flat=True))


def names(visit: Visit) -> dict[str, str]:
    return {seat.id: seat.name for seat in visit.room.seats.all()}


def check_room_revision(visit: Visit, *, required: bool = False) -> None:
    """Unlike a post, guarded work is refused after any event that its author has not seen."""
    if required and visit.caller.expected_revision is None:
        raise Invalid(
            "This call needs the X-GRP-Expected-Room-Revision header.",
            hint="Read the room, and send its state_revision.",
        )
    check_revision(visit, oldest=visit.room.event_seq)


def announce(visit: Visit, event_type: str, about: Entry, **data: Any) -> None:
    who = seats.attribution(visit.seat) if visit.seat else {}
    visit.emit(event_type, {**who, f"{about.kind}_id": about.id, **data}, refs=[about.address])


def announce_action(visit: Visit, event_type: str, entry: ActionEntry, **data: Any) -> None:
    action = entry.state
    announce(visit, event_type, entry, title=action.title, status=action.status, **data)


def answer(visit: Visit, *changed: ActionEntry | ArtifactEntry, **more: Any) -> dict[str, Any]:
    shown = {entry.kind: as_seen(visit, entry) for entry in changed}
    return {**shown, **more, "state_revision": visit.room.state_revision}


def as_seen(visit: Visit, entry: ActionEntry | ArtifactEntry) -> object:
    if isinstance(entry, ActionEntry):
        return actions.as_seen(entry.state, store.now(visit))
    return artifacts.as_seen(entry.state, store.now(visit))


def live_actions(visit: Visit) -> QuerySet[ActionEntry]:
    return store.entries(visit, ActionEntry).filter(is_live=True)


def move_action(visit: Visit, entry: ActionEntry, action: Action, refs: Sequence[str] = ()) -> None:
    """Save an action, and freeze, thaw or free its artifact to match."""
    targets = store.entries(visit, ArtifactEntry).filter(pk=action.target_artifact_id)
    for target in store.load(visit, targets) if action.target_artifact_id else ():
        followed = artifacts.follow(target.state, action, store.now(visit))
        if followed is not target.state:
            store.save(visit, target, followed)
    save_action(visit, entry, action, refs)


def save_action(visit: Visit, entry: ActionEntry, action: Action, refs: Sequence[str] = ()) -> None:
    is_live = action.status in actions.ACTIVE
    visit.room.live_action_count += is_live - entry.is_live
    entry.is_live = is_live
    entry.status = action.status
    entry.is_amendment = action.amendment
    entry.target_id = action.target_artifact_id
    entry.predecessor_id = action.supersedes_action_id
    entry.holder_id = action.holder_id or ""
    entry.owed_by = " ".join(actions.owing(action))
    expiry = action.lease_expires_at
    entry.lease_expires_at_ms = clock.from_datetime(expiry) if expiry else None
    entry.lapsed_at_seq = None
    if actions.passed_review(action):
        ActionEntry.objects.filter(target=entry.target_id).update(is_authoritative=False)
        entry.is_authoritative = True
    store.save(visit, entry, action, [*_sources(visit, action), *refs])
    _schedule_leases(visit)


def _sources(visit: Visit, action: Action) -> list[str]:
    results = [action.result, *(report.result for report in action.participants)]
    cited: list[tuple[type[Entry], str | None]] = [
        (ActionEntry, action.supersedes_action_id),
        (ArtifactEntry, action.target_artifact_id),
        *(
            (RevisionEntry, r.reference.revision_id)
            for r in results
            if isinstance(r, RevisionResult)
        ),
    ]
    return [model.address_in(visit.room, entry_id) for model, entry_id in cited if entry_id]


def _running_leases(visit: Visit) -> QuerySet[ActionEntry]:
    return live_actions(visit).filter(lapsed_at_seq=None)


def _schedule_leases(visit: Visit) -> None:
    soonest = _running_leases(visit).aggregate(at_ms=Min("lease_expires_at_ms"))["at_ms"]
    visit.schedule(LEASES, soonest)


@on_deadline(LEASES)
def _note_lapses(visit: Visit) -> None:
    """A lapse changes no action and is no event. It only wakes the holder's peers."""
    lapsed = _running_leases(visit).filter(lease_expires_at_ms__lte=visit.now_ms)
    lapsed.update(lapsed_at_seq=visit.room.event_seq)
    visit.topics.add(room_topic(visit.room))
    _schedule_leases(visit)
