"""The transparency log: append stored manifests to the tree, sign its head, and give proofs."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from urllib.parse import urlsplit

from django.conf import settings
from django.db.models import Q

from provenance import authority, keys
from provenance.models import Checkpoint, Leaf, Manifest, Sequencer, SigningKey
from provenance.verify import NotVerified, checkpoints, merkle, saved, verify_manifest
from provenance.verify.checkpoints import TreeHead
from runtime import clock, db, jobs, sql
from runtime.errors import Internal, Invalid, NotFound

BATCH = 2000
# An id that is still missing after a day belongs to a transaction that rolled back.
GAP_LIFETIME_MS = 24 * 60 * 60 * 1000

Gap = tuple[int, int, int]

_LEAVES = sql.Insert(Leaf, "index", "manifest", "hash", "parents")


class TreeDamaged(Internal):
    def __init__(self) -> None:
        super().__init__(
            "log.damaged", "The stored tree does not match its checkpoint; run `log check`."
        )


@dataclass
class Standing:
    """Where one manifest stands now. `index` is None for the seconds before it joins the tree."""

    erased: bool
    problem: str = ""
    index: int | None = None
    checkpoint: Checkpoint | None = None
    hashes: list[bytes] = field(default_factory=list)


def latest() -> Checkpoint | None:
    return Checkpoint.objects.last()


@jobs.every(2, "checkpoints")
def advance() -> Checkpoint:
    """Put every manifest committed so far into the tree, and return a checkpoint that covers it."""
    newest = Manifest.objects.order_by("pk").values_list("pk", flat=True).last() or 0
    state, checkpoint = Sequencer.objects.get(), latest()
    if checkpoint and state.cursor >= newest and not state.gaps and _has_current_key(checkpoint):
        return checkpoint
    while True:
        cursor, checkpoint = _append_batch()
        if cursor is None or cursor >= newest:
            return checkpoint


def waiting() -> Q:
    """Selects the manifests that have not joined the tree yet."""
    state = Sequencer.objects.get()
    return Q(pk__gt=state.cursor) | _in_gaps(state)


def inclusion(leaf_hash: bytes, size: int) -> tuple[int, list[bytes]]:
    _require_signed(size)
    leaf = Leaf.objects.filter(hash=leaf_hash, index__lt=size).first()
    if leaf is None:
        raise NotFound("log.leaf_not_found", f"No such leaf is among the first {size} entries.")
    return leaf.index, _hashes(merkle.inclusion_spans(leaf.index, size))


def consistency(old_size: int, new_size: int) -> list[bytes]:
    if old_size > new_size:
        raise Invalid("The earlier tree cannot be larger than the later one.")
    _require_signed(new_size)
    return _hashes(merkle.consistency_spans(old_size, new_size))


def frontier(size: int) -> merkle.Frontier:
    edge = merkle.subtrees(range(size))
    stored = _stored(edge)
    return merkle.Frontier(size, (stored[subtree] for subtree in edge))


def standing(manifest: Manifest) -> Standing:
    """Check a stored manifest as an outsider would: its signature, then its inclusion."""
    found = Standing(erased=manifest.body is None, checkpoint=latest())
    trusted = keys.keyring()
    try:
        leaf_hash = bytes.fromhex(manifest.leaf_hash)
        if manifest.body is not None:
            verify_manifest(saved.document(bytes(manifest.body), "The manifest"), trusted)
            leaf_hash = merkle.leaf_hash(bytes(manifest.body))
        leaf = Leaf.objects.filter(manifest=manifest).first()
        if leaf and found.checkpoint and leaf.index < found.checkpoint.size:
            head = checkpoints.verify(found.checkpoint.note, trusted)
            found.index = leaf.index
            found.hashes = _hashes(merkle.inclusion_spans(leaf.index, head.size))
            if not merkle.proves_inclusion(
                found.hashes, leaf=leaf_hash, index=leaf.index, size=head.size, root=head.root
            ):
                raise NotVerified("The manifest is not the one that the checkpoint covers.")
    except (NotVerified, TreeDamaged, ValueError) as error:
        found.problem = str(error)
    return found


def _append_batch() -> tuple[int | None, Checkpoint]:
    """Leaves, cursor and checkpoint commit together, so a crash leaves nothing half done.

    Returns the highest new manifest id, if there was one.
    """
    with db.writing():
        state = Sequencer.objects.select_for_update().get()
        checkpoint = latest()
        head = _head(checkpoint)
        tree = frontier(head.size)
        if tree.root() != head.root:
            raise TreeDamaged
        # The first checkpoint is of the empty tree, so that every pack has one to open with.
        checkpoint = checkpoint or _sign(head)
        # New ids are read before late ones: a write that is visible now follows only writes that
        # committed earlier, so the tree never holds a revision without those before it.
        fresh = _manifests(Q(pk__gt=state.cursor), BATCH)
        late = _manifests(_in_gaps(state))
        _LEAVES.add_all([_leaf(tree, *manifest) for manifest in late + fresh])
        _move_cursor(state, [pk for pk, _ in late], [pk for pk, _ in fresh])
        if tree.size > head.size or not _has_current_key(checkpoint):
            checkpoint = _sign(TreeHead(head.origin, tree.size, tree.root()))
        return state.cursor if fresh else None, checkpoint


def _sign(head: TreeHead) -> Checkpoint:
    signer = authority.now().authority.signer
    return Checkpoint.objects.create(
        size=head.size,
        note=checkpoints.sign(head, signer),
        key_id=signer.key_id,
        signed_at_ms=clock.now_ms(),
    )


def _head(checkpoint: Checkpoint | None) -> TreeHead:
    """The origin is chosen once: it must outlive a change of address and of key."""
    if checkpoint is None:
        host = urlsplit(settings.PUBLIC_URL).netloc
        return TreeHead(
            f"{host}/log/{SigningKey.objects.get(number=1).key_id}", 0, merkle.EMPTY_ROOT
        )
    try:
        return checkpoints.verify(checkpoint.note, keys.keyring())
    except NotVerified:
        raise TreeDamaged from None


def _has_current_key(checkpoint: Checkpoint) -> bool:
    return SigningKey.objects.filter(pk=checkpoint.key_id, retired_at_ms=None).exists()


def _in_gaps(state: Sequencer) -> Q:
    ranges = (Q(pk__range=(first, last)) for first, last, _ in state.gaps)
    return reduce(operator.or_, ranges, Q(pk__in=()))


def _manifests(condition: Q, limit: int | None = None) -> list[tuple[int, str]]:
    rows = Manifest.objects.filter(condition).order_by("pk")
    return list(rows.values_list("pk", "leaf_hash")[:limit])


def _leaf(tree: merkle.Frontier, manifest_id: int, leaf_hash: str) -> sql.Row:
    own, *parents = tree.append(bytes.fromhex(leaf_hash))
    return tree.size - 1, manifest_id, own, b"".join(parents)


def _move_cursor(state: Sequencer, late: list[int], fresh: list[int]) -> None:
    """Ids are handed out before they commit, so remember each one that was stepped over."""
    now = clock.now_ms()
    gaps = [part for gap in state.gaps for part in _without(gap, late)]
    if fresh:
        gaps += _without((state.cursor + 1, fresh[-1], now), fresh)
        state.cursor = fresh[-1]
    gaps = [gap for gap in gaps if now - gap[2] < GAP_LIFETIME_MS]
    if fresh or gaps != state.gaps:
        state.gaps = gaps
        state.save()


def _without(gap: Gap, ascending_ids: list[int]) -> Iterator[Gap]:
    first, last, noticed = gap
    for taken in ascending_ids:
        if first <= taken <= last:
            if first < taken:
                yield first, taken - 1, noticed
            first = taken + 1
    if first <= last:
        yield first, last, noticed


def _require_signed(size: int) -> None:
    signed = checkpoint.size if (checkpoint := latest()) else 0
    if size > signed:
        raise Invalid(f"The latest checkpoint has {signed} entries, not {size}.")


def _hashes(spans: Sequence[range]) -> list[bytes]:
    stored = _stored(subtree for span in spans for subtree in merkle.subtrees(span))
    return [merkle.span_hash(span, stored) for span in spans]


def _stored(subtrees: Iterable[merkle.Subtree]) -> dict[merkle.Subtree, bytes]:
    wanted = list(subtrees)
    leaves = Leaf.objects.in_bulk({subtree.last for subtree in wanted})
    try:
        return {subtree: leaves[subtree.last].subtree_hash(subtree.height) for subtree in wanted}
    except KeyError:
        raise TreeDamaged from None
