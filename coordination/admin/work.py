"""A room's shared work, and each artifact's revisions with their editors and reviewers."""

from collections import defaultdict
from typing import Any, NamedTuple

from django.http import Http404

from coordination.admin.records import authors
from provenance.models import Manifest, Record
from rooms.models import ActionEntry, ArtifactEntry, NoteEntry, ReviewEntry, RevisionEntry, Room
from rooms.work import store
from rooms.work.projections import MAX_LISTED

REVISIONS_PER_PAGE = 25


class Signed(NamedTuple):
    entry: RevisionEntry | ReviewEntry | NoteEntry
    manifest: Manifest | None


class Step(NamedTuple):
    revision: Signed
    editor: str
    remarks: list[Signed]


def overview(room: Room) -> dict[str, Any]:
    """What changed last."""
    names = _names(room)
    actions = ActionEntry.objects.filter(room=room).order_by("-changed_seq")[:MAX_LISTED]
    artifacts = ArtifactEntry.objects.filter(room=room).order_by("-changed_seq")[:MAX_LISTED]
    return {
        "title": "Shared work",
        "row": room,
        "actions": [(entry, names.get(entry.holder_id)) for entry in store.read(actions)],
        "artifacts": store.read(artifacts),
    }


def lineage(room: Room, artifact_id: str, before: int | None) -> dict[str, Any]:
    """One page of an artifact's revisions, newest first."""
    found = store.read(ArtifactEntry.objects.filter(room=room, pk=artifact_id))
    if not found:
        raise Http404
    earlier = RevisionEntry.objects.filter(artifact=artifact_id).order_by("-ordinal")
    if before is not None:
        earlier = earlier.filter(ordinal__lt=before)
    revisions = list(earlier[:REVISIONS_PER_PAGE])
    reviews = store.read(ReviewEntry.objects.filter(revision__in=revisions))
    notes = store.read(NoteEntry.objects.filter(round__revision__in=revisions))
    manifests = _manifests([entry.address for entry in (*revisions, *reviews, *notes)])

    remarks = defaultdict(list)
    said: list[ReviewEntry | NoteEntry] = [*reviews, *notes]
    for remark in sorted(said, key=lambda entry: entry.rev):
        remarks[remark.state.artifact_revision_id].append(Signed(remark, manifests[remark.address]))
    names = _names(room)
    approving = store.read(found[0].actions.filter(is_authoritative=True))
    return {
        "title": found[0].state.name,
        "row": room,
        "artifact": found[0],
        "approving": approving[0] if approving else None,
        "steps": [
            Step(Signed(r, manifests.get(r.address)), names[r.summary.authored_by], remarks[r.id])
            for r in revisions
        ],
        "older": revisions[-1].ordinal if revisions and revisions[-1].ordinal > 1 else None,
    }


def _names(room: Room) -> dict[str, str]:
    return {seat.id: seat.name for seat in room.seats.all()}


def _manifests(addresses: list[str]) -> dict[str, Manifest | None]:
    """What signed the latest version of each."""
    versions = Record.objects.filter(address__in=addresses).defer("body").order_by("delta")
    return {record.address: manifest for record, manifest in authors(list(versions))}
