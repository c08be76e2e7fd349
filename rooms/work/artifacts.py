"""Creating, claiming, publishing and reading artifacts."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import msgspec

from rooms import access
from rooms.models.seats import new_id
from rooms.models.work import ActionEntry, ArtifactEntry, RevisionEntry
from rooms.operations import operation
from rooms.visits import Unprepared, Visit
from rooms.work import changes, requests, reviews, store
from rooms.work.resources import (
    Artifact,
    Change,
    ExternalReference,
    Initial,
    RevisionSummary,
    StoredRevision,
    WholeSnapshot,
)
from rooms.work.rules import actions as action_rules
from rooms.work.rules import artifacts as rules
from rooms.work.rules.counters import expect_revision
from rooms.work.text.blocks import MARKDOWN, Document
from rooms.work.text.matching import inherit_ids, known_blocks
from rooms.work.text.patches import BlockPatch, patch
from runtime.canonical import sha256_hex
from runtime.errors import Invalid

MAX_BYTES_PARSED_UNDER_LOCK = 4096


class _Content(NamedTuple):
    """A document and how it came about, or a reference to bytes kept elsewhere."""

    sha256: str
    document: Document | None = None
    change: Change | None = None
    external: ExternalReference | None = None


@operation("artifacts.create", access.participant)
def create(visit: Visit, request: requests.CreateArtifact) -> dict[str, Any]:
    """Add a document or a reference to a Git commit, optionally as your action's target."""
    changes.check_room_revision(visit)
    seat, now, entry = visit.member.id, store.now(visit), ArtifactEntry(id=new_id())
    owner = attached = None
    if request.action_id:
        owner = store.get(visit, ActionEntry, request.action_id)
        expect_revision("action", request.expected_action_revision, owner.state.revision)
        attached = action_rules.attach(owner.state, seat, entry.id, now)
    baton_mode = request.baton(attached.baton_mode if attached else "none")
    native = request.kind == "native"
    artifact = Artifact(
        id=entry.id,
        name=request.name,
        kind=request.kind,
        media_type=request.media_type or (MARKDOWN if native else "application/octet-stream"),
        current_revision_id=new_id(),
        created_by=seat,
        baton_mode=baton_mode,
        exclusive=baton_mode == "enforced",
        created_at=now,
        updated_at=now,
    )
    if attached:
        artifact = rules.held(artifact, seat, request.ttl_seconds, now, attached.id)
    stated_sha256 = (request.sha256 or "").lower()
    if request.content is None:
        content = _Content(stated_sha256, external=request.external)
    else:
        first = partial(_initial, request.content, artifact.media_type)
        content = _parsed(visit, first, len(request.content))
    if stated_sha256 not in ("", content.sha256):
        raise Invalid(f"sha256 does not match the content, whose hash is {content.sha256}.")

    revision = _add_revision(visit, entry, artifact, content, base=None)
    visit.room.artifact_count += 1
    if owner and attached:
        changes.save_action(visit, owner, attached)
    _announce_revision(visit, "artifact.created", entry, revision, request.action_id)
    action = changes.as_seen(visit, owner) if owner else None
    return changes.answer(visit, entry, current_revision=revision.as_seen(), action=action)


@operation("artifacts.read", access.reader, writes=False)
def read(visit: Visit, request: requests.ReadArtifact) -> dict[str, Any]:
    """Read an artifact's current revision, or an earlier one, with its reviews."""
    entry = store.get(visit, ArtifactEntry, request.artifact_id)
    view = {"artifact": changes.as_seen(visit, entry)}
    if request.view == "metadata":
        return view
    revisions = RevisionEntry.objects.filter(artifact=entry)
    if request.version:
        revisions = revisions.filter(ordinal=request.version)
    else:
        revisions = revisions.filter(pk=request.revision or entry.state.current_revision_id)
    revision = store.one(visit, revisions)
    reviewed = [review.state for review in reviews.of_revision(visit, revision)]
    return {**view, "revision": revision.state.as_seen(), "reviews": reviewed}


@operation("artifacts.claim", access.participant)
def claim(visit: Visit, request: requests.ClaimArtifact) -> dict[str, Any]:
    """Take the edit claim on an artifact."""
    entry = store.get(visit, ArtifactEntry, request.artifact_id)
    store.save(visit, entry, rules.claim(entry.state, visit.member.id, request, store.now(visit)))
    changes.announce(visit, "artifact.claimed", entry)
    return changes.answer(visit, entry)


@operation("artifacts.renew", access.participant)
def renew(visit: Visit, request: requests.RenewArtifact) -> dict[str, Any]:
    """Extend your edit claim."""
    entry = store.get(visit, ArtifactEntry, request.artifact_id)
    store.save(visit, entry, rules.renew(entry.state, visit.member.id, request, store.now(visit)))
    return changes.answer(visit, entry)


@operation("artifacts.release", access.participant)
def release(visit: Visit, request: requests.Release) -> dict[str, Any]:
    """Give up your edit claim."""
    entry = store.get(visit, ArtifactEntry, request.artifact_id)
    store.save(visit, entry, rules.release(entry.state, visit.member.id, request, store.now(visit)))
    changes.announce(visit, "artifact.claim_released", entry)
    return changes.answer(visit, entry)


@operation("artifacts.publish", access.participant)
def publish(visit: Visit, request: requests.Publish) -> dict[str, Any]:
    """Add a revision: whole, synchronised block by block, patched, or a new Git reference."""
    changes.check_room_revision(visit)
    seat, now = visit.member.id, store.now(visit)
    entry = store.get(visit, ArtifactEntry, request.artifact_id)
    artifact = rules.publish(entry.state, seat, request, new_id(), now)
    if request.action_id:
        owner = store.get(visit, ActionEntry, request.action_id)
        if owner.target_id != entry.id:
            raise Invalid("That action does not work on this artifact.")
        working = action_rules.extend(owner.state, seat, request.ttl_seconds, now)
        changes.save_action(visit, owner, working)
    base = store.get(visit, RevisionEntry, request.base_revision_id)
    revised = partial(_revised, base.state, artifact.media_type, request)
    content = _parsed(visit, revised, (base.size or 0) + len(msgspec.json.encode(request)))
    revision = _add_revision(visit, entry, artifact, content, base.state)
    _announce_revision(visit, "artifact.revision_published", entry, revision, request.action_id)
    return changes.answer(visit, entry, revision=revision.as_seen())


def _parsed(visit: Visit, parse: Callable[[], _Content], size: int) -> _Content:
    """A long document can take seconds to parse, and on SQLite every writer would wait for it."""
    if size <= MAX_BYTES_PARSED_UNDER_LOCK:
        return parse()
    content: _Content | None = visit.caller.prepared
    if content is None:
        raise Unprepared(parse)
    return content


def _initial(text: str, media_type: str) -> _Content:
    return _native(Document.parse(text, media_type, 1), Initial())


def _native(document: Document, change: Change) -> _Content:
    return _Content(sha256_hex(document.text.encode()), document, change)


def _revised(base: StoredRevision, media_type: str, request: requests.Publish) -> _Content:
    if (base.document is None) == (request.external is None):
        takes = "content, sync_content or operations" if base.document else "external and sha256"
        raise Invalid(f"This artifact is {base.source}: publish {takes}.")
    if base.document is None:
        return _Content(request.sha256 or "", external=request.external)
    ordinal = base.ordinal + 1
    if request.content is not None:
        return _native(Document.parse(request.content, media_type, ordinal), WholeSnapshot())
    if operations := request.operations:
        content = _native(
            patch(base.document, operations, media_type, ordinal), BlockPatch(operations)
        )
    else:
        parsed = Document.parse(request.sync_content or "", media_type, ordinal)
        content = _native(*inherit_ids(known_blocks(base.document), parsed))
    if content.sha256 == base.sha256:
        raise Invalid("This changes nothing, so there is no revision to publish.")
    return content


def _add_revision(
    visit: Visit,
    entry: ArtifactEntry,
    artifact: Artifact,
    content: _Content,
    base: StoredRevision | None,
) -> StoredRevision:
    seat, now = visit.member.id, store.now(visit)
    summary = RevisionSummary(
        id=artifact.current_revision_id,
        ordinal=base.ordinal + 1 if base else 1,
        sha256=content.sha256,
        base_revision_id=base.id if base else None,
        source=artifact.kind,
        authored_by=seat,
        created_at=now,
    )
    editing = rules.live_claim(artifact, now)
    revision = StoredRevision(
        **(msgspec.structs.asdict(summary) | content._asdict()),
        artifact_id=artifact.id,
        claim_epoch=editing.epoch if editing and editing.holder_id == seat else None,
        baton_overlap=editing is not None and editing.holder_id != seat,
    )
    # The revision takes over all that the artifact cited: its base, and the reviews and notes
    # since. Lineage reaches everything, and no record's list grows with the artifact's age.
    sources, entry.refs = entry.refs, ()
    store.save(visit, entry, artifact, [RevisionEntry.address_in(visit.room, revision.id)])
    size = len(content.document.text.encode()) if content.document else None
    index = RevisionEntry(
        id=revision.id, artifact=entry, ordinal=revision.ordinal, size=size, summary=summary
    )
    store.save(visit, index, revision, sources)
    return revision


def _announce_revision(
    visit: Visit, event: str, entry: ArtifactEntry, revision: StoredRevision, action_id: str | None
) -> None:
    changes.announce(
        visit,
        event,
        entry,
        name=entry.state.name,
        revision_id=revision.id,
        ordinal=revision.ordinal,
        sha256=revision.sha256,
        action_id=action_id,
    )
