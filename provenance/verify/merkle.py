"""The Merkle tree of RFC 9162, section 2.1.

A proof is a list of spans of leaves. Each span's hash folds from a few perfect subtrees, and a
perfect subtree never changes once its last leaf is appended, so those are all that a log stores.
"""

from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple

HASH_BYTES = 32
EMPTY_ROOT = sha256().digest()


class Subtree(NamedTuple):
    """The perfect subtree of `2 ** height` leaves that ends with leaf number `last`."""

    last: int
    height: int


def leaf_hash(leaf: bytes) -> bytes:
    return sha256(b"\x00" + leaf).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


def fold(hashes: Sequence[bytes]) -> bytes:
    """The root over adjacent perfect subtrees, given largest first."""
    if not hashes:
        return EMPTY_ROOT
    root = hashes[-1]
    for left in reversed(hashes[:-1]):
        root = node_hash(left, root)
    return root


class Frontier:
    """The right edge of a tree: enough to append to it and to know its root."""

    def __init__(self, size: int = 0, hashes: Iterable[bytes] = ()) -> None:
        self.size = size
        self.hashes = list(hashes)
        if len(self.hashes) != size.bit_count():
            raise ValueError(f"a tree of {size} leaves has {size.bit_count()} hashes on its edge")

    def append(self, leaf: bytes) -> list[bytes]:
        """Add a leaf hash. Returns the subtrees that end with it, by height: itself first."""
        completed = [leaf]
        carry = self.size
        while carry & 1:
            completed.append(node_hash(self.hashes.pop(), completed[-1]))
            carry >>= 1
        self.hashes.append(completed[-1])
        self.size += 1
        return completed

    def root(self) -> bytes:
        return fold(self.hashes)


def subtrees(span: range) -> list[Subtree]:
    """Split a whole tree, or a span of a proof, into perfect subtrees, largest first."""
    found = []
    start = span.start
    while start < span.stop:
        height = (span.stop - start).bit_length() - 1
        start += 1 << height
        found.append(Subtree(start - 1, height))
    return found


def span_hash(span: range, stored: Mapping[Subtree, bytes]) -> bytes:
    return fold([stored[subtree] for subtree in subtrees(span)])


def inclusion_spans(index: int, size: int) -> list[range]:
    """The spans whose hashes prove leaf `index` in the tree of `size`, from the leaf upwards."""
    spans = []
    within = range(size)
    while len(within) > 1:
        left, right = _split(within)
        within, sibling = (left, right) if index in left else (right, left)
        spans.append(sibling)
    return spans[::-1]


def consistency_spans(old_size: int, new_size: int) -> list[range]:
    """The spans whose hashes prove that the tree of `new_size` extends that of `old_size`."""
    if old_size == 0:
        return []
    spans = []
    within = range(new_size)
    while within.stop != old_size:
        left, right = _split(within)
        within, sibling = (left, right) if old_size <= left.stop else (right, left)
        spans.append(sibling)
    # A span that starts at 0 is the old tree itself, whose root the verifier already has.
    if within.start:
        spans.append(within)
    return spans[::-1]


def proves_inclusion(
    proof: Sequence[bytes], *, leaf: bytes, index: int, size: int, root: bytes
) -> bool:
    if not 0 <= index < size or not _are_hashes([leaf, *proof]):
        return False
    spans = inclusion_spans(index, size)
    if len(spans) != len(proof):
        return False
    reached = leaf
    for span, sibling in zip(spans, proof, strict=True):
        reached = node_hash(sibling, reached) if span.start < index else node_hash(reached, sibling)
    return reached == root


def proves_consistency(
    proof: Sequence[bytes], *, old_size: int, old_root: bytes, new_size: int, new_root: bytes
) -> bool:
    """Every tree extends the empty one, so an `old_size` of 0 proves nothing and is refused."""
    if not 0 < old_size <= new_size or not _are_hashes(proof):
        return False
    spans = consistency_spans(old_size, new_size)
    if len(spans) != len(proof):
        return False
    steps = list(zip(spans, proof, strict=True))
    old = new = steps.pop(0)[1] if spans and spans[0].stop == old_size else old_root
    for span, sibling in steps:
        if span.start < old_size:
            old, new = node_hash(sibling, old), node_hash(sibling, new)
        else:
            new = node_hash(new, sibling)
    return (old, new) == (old_root, new_root)


def _split(span: range) -> tuple[range, range]:
    largest_power_below = 1 << (len(span) - 1).bit_length() - 1
    return span[:largest_power_below], span[largest_power_below:]


def _are_hashes(values: Iterable[bytes]) -> bool:
    return all(len(value) == HASH_BYTES for value in values)
