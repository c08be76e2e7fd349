"""Rebuild the Merkle tree from the manifests, and compare it with what was stored and signed."""

from collections.abc import Iterator

from django.db.models import Count

from provenance import paging, transparency
from provenance.integrity.history import name
from provenance.models import Checkpoint, Leaf, Manifest, Sequencer
from provenance.verify import Keyring, NotVerified, checkpoints, merkle
from runtime import db


def findings(keys: Keyring, kept_checkpoint: str | None) -> Iterator[str]:
    with db.snapshot():
        latest, state = transparency.latest(), Sequencer.objects.get()
        size = latest.size if latest else 0
        if unsigned := Leaf.objects.filter(index__gte=size).first():
            yield f"Leaves from {unsigned.index} on are in no checkpoint."
    rebuilt = _Rebuilt(size)
    signed = Checkpoint.objects.filter(pk__lte=latest.pk if latest else 0)
    for checkpoint in paging.each(signed):
        yield from rebuilt.reach(checkpoint.note, keys, f"Checkpoint {checkpoint.pk}")
        if not rebuilt.matches:
            break
    if kept_checkpoint is not None:
        yield from _check_kept(kept_checkpoint, keys, size)
    yield from _outside_the_tree(state)


class _Rebuilt:
    def __init__(self, size: int) -> None:
        self.tree = merkle.Frontier()
        self.matches = True
        self.last_rev = 0
        self._leaves = self._with_manifests(size)

    def reach(self, note: str, keys: Keyring, what: str) -> Iterator[str]:
        try:
            head = checkpoints.verify(note, keys, what)
        except NotVerified as error:
            yield f"Bad signature: {error}"
            return
        while self.tree.size < head.size and (pair := next(self._leaves, None)):
            yield from self._append(*pair)
        if (self.tree.size, self.tree.root()) != (head.size, head.root):
            self.matches = False
            yield f"{what} signs {head.size} entries that are not the ones stored."

    def _append(self, leaf: Leaf, manifest: Manifest | None) -> Iterator[str]:
        if leaf.index != self.tree.size and self.matches:
            self.matches = False
            yield f"Leaf {self.tree.size} was removed from the tree."
        _, *parents = self.tree.append(bytes(leaf.hash))
        if b"".join(parents) != bytes(leaf.parents) and self.matches:
            self.matches = False
            first = leaf.index + 1 - (1 << len(parents))
            yield f"Leaves {first} to {leaf.index} were changed or reordered."
        if manifest is None:
            yield f"The manifest of leaf {leaf.index}, {bytes(leaf.hash).hex()}, was removed."
        elif manifest.leaf_hash != bytes(leaf.hash).hex():
            yield f"{name(manifest)} was changed or moved: it is not leaf {leaf.index} of the tree."
        elif manifest.is_write:
            if manifest.rev < self.last_rev:
                yield f"{name(manifest)} was reordered: it follows revision {self.last_rev}."
            self.last_rev = manifest.rev

    @staticmethod
    def _with_manifests(size: int) -> Iterator[tuple[Leaf, Manifest | None]]:
        columns = Manifest.objects.only("manifest_id", "rev", "is_write", "leaf_hash")
        for page in paging.pages(Leaf.objects.filter(index__lt=size)):
            manifests = columns.in_bulk([leaf.manifest_id for leaf in page])
            for leaf in page:
                yield leaf, manifests.get(leaf.manifest_id)


def _check_kept(note: str, keys: Keyring, size: int) -> Iterator[str]:
    try:
        kept = checkpoints.verify(note, keys, "The checkpoint you kept")
        if kept.size > size:
            yield f"The log was cut short: it has {size} entries, your checkpoint {kept.size}."
        elif transparency.frontier(kept.size).root() != kept.root:
            yield "The log was rewritten since the checkpoint you kept."
    except (NotVerified, transparency.TreeDamaged) as error:
        yield str(error)


def _outside_the_tree(state: Sequencer) -> Iterator[str]:
    skipped = Manifest.objects.filter(pk__lte=state.cursor, leaf__isnull=True)
    for manifest in paging.each(skipped):
        if not any(first <= manifest.pk <= last for first, last, _ in state.gaps):
            yield f"{name(manifest)} was inserted: the tree passed its place without it."
    repeated = Manifest.objects.values("manifest_id").annotate(copies=Count("pk"))
    for row in repeated.filter(copies__gt=1):
        yield f"Manifest {row['manifest_id']} was inserted again: it has {row['copies']} copies."
