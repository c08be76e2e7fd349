from hashlib import sha256

from hypothesis import given, settings
from hypothesis import strategies as st

from provenance.verify import merkle

# The definitions of RFC 9162, section 2.1, with no thought for speed.


def split(leaves):
    k = 1
    while k * 2 < len(leaves):
        k *= 2
    return k


def naive_root(leaves):
    if len(leaves) < 2:
        return sha256(b"\0" + leaves[0] if leaves else b"").digest()
    k = split(leaves)
    return sha256(b"\1" + naive_root(leaves[:k]) + naive_root(leaves[k:])).digest()


def naive_path(m, leaves):
    if len(leaves) == 1:
        return []
    k = split(leaves)
    if m < k:
        return [*naive_path(m, leaves[:k]), naive_root(leaves[k:])]
    return [*naive_path(m - k, leaves[k:]), naive_root(leaves[:k])]


def naive_consistency(m, leaves, whole=True):
    if m == len(leaves):
        return [] if whole else [naive_root(leaves)]
    k = split(leaves)
    if m <= k:
        return [*naive_consistency(m, leaves[:k], whole), naive_root(leaves[k:])]
    return [*naive_consistency(m - k, leaves[k:], False), naive_root(leaves[:k])]


def grow(leaves):
    frontier, stored = merkle.Frontier(), {}
    for index, leaf in enumerate(leaves):
        for height, node in enumerate(frontier.append(merkle.leaf_hash(leaf))):
            stored[merkle.Subtree(index, height)] = node
    return frontier, stored


def damaged(proof):
    yield [*proof, bytes(32)]
    for at in range(len(proof)):
        yield proof[:at] + proof[at + 1 :]
        yield [*proof[:at], bytes(32), *proof[at + 1 :]]


@st.composite
def trees(draw):
    size = draw(st.integers(1, 200))
    seed = draw(st.binary(max_size=4))
    return [seed + str(n).encode() for n in range(size)], draw(st.integers(0, size - 1))


def test_the_empty_tree_has_the_hash_of_nothing():
    assert merkle.Frontier().root() == naive_root([])


@settings(deadline=None)
@given(trees())
def test_inclusion_proofs_match_the_definition_and_break_when_damaged(tree):
    leaves, index = tree
    frontier, stored = grow(leaves)
    proof = [merkle.span_hash(s, stored) for s in merkle.inclusion_spans(index, len(leaves))]
    claim = {"leaf": merkle.leaf_hash(leaves[index]), "size": len(leaves), "root": frontier.root()}

    assert frontier.root() == naive_root(leaves)
    assert proof == naive_path(index, leaves)
    assert merkle.proves_inclusion(proof, index=index, **claim)
    assert not merkle.proves_inclusion(proof, index=index + 1, **claim)
    assert not any(merkle.proves_inclusion(bad, index=index, **claim) for bad in damaged(proof))


@settings(deadline=None)
@given(trees())
def test_consistency_proofs_match_the_definition_and_break_when_damaged(tree):
    leaves, index = tree
    old = index + 1
    frontier, stored = grow(leaves)
    proof = [merkle.span_hash(s, stored) for s in merkle.consistency_spans(old, len(leaves))]
    claim = {"old_size": old, "new_size": len(leaves), "new_root": frontier.root()}
    old_root, forked_root = naive_root(leaves[:old]), naive_root([b"fork", *leaves[1:old]])

    assert proof == naive_consistency(old, leaves)
    assert merkle.proves_consistency(proof, old_root=old_root, **claim)
    assert not merkle.proves_consistency(proof, old_root=forked_root, **claim)
    assert not any(merkle.proves_consistency(p, old_root=old_root, **claim) for p in damaged(proof))


def test_a_proof_in_a_tree_of_a_trillion_leaves_reads_under_eighty_hashes():
    spans = merkle.inclusion_spans(123_456_789, 10**12 - 1)

    assert sum(len(merkle.subtrees(span)) for span in spans) < 80
