"""Follows blocks from one revision to another, in O(n log n) whatever the text."""

from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from rooms.work.text.blocks import Document


class Known(NamedTuple):
    """A block that already has an id."""

    id: str
    kind: str
    content: str


class BlockSync(Struct, frozen=True, tag_field="kind", tag="block_sync"):
    preserved: int
    replaced: int
    inserted: int
    deleted: int
    ambiguous_hunks: int


class ChangedBlock(Struct, frozen=True):
    id: str
    change: Literal["inserted", "modified", "deleted"]
    current_number: int | None
    base_number: int | None


def known_blocks(document: Document) -> list[Known]:
    kinds = (span.kind for span in document.spans)
    return list(map(Known, document.ids, kinds, document.contents()))


def inherit_ids(old: Sequence[Known], document: Document) -> tuple[Document, BlockSync]:
    """Give each block of `document` the id of the old block that it continues, if there is one.

    Equal text continues a block wherever it moved. Changed text continues one only when the
    stretch between two unchanged blocks has the same kinds of block before and after.
    """
    before, after = [block.content for block in old], document.contents()
    anchors = _anchors(before, after)
    sources = {new: source for source, new in anchors}
    hunks = list(_between(anchors, len(before), len(after)))
    taken = set(sources.values())
    # Repeated text is matched within its own stretch first, and only then across the document.
    for olds, news in [*hunks, (range(len(before)), range(len(after)))]:
        waiting: defaultdict[str, deque[int]] = defaultdict(deque)
        for index in olds:
            if index not in taken:
                waiting[before[index]].append(index)
        for index in news:
            if index not in sources and waiting[after[index]]:
                sources[index] = waiting[after[index]].popleft()
                taken.add(sources[index])

    preserved, ambiguous = len(sources), 0
    for olds, news in hunks:
        gone = [index for index in olds if index not in taken]
        come = [index for index in news if index not in sources]
        if [old[index].kind for index in gone] == [document.spans[index].kind for index in come]:
            sources.update(zip(come, gone, strict=True))
        elif gone and come:
            ambiguous += 1

    ids = tuple(old[sources[n]].id if n in sources else new for n, new in enumerate(document.ids))
    return replace(document, ids=ids), BlockSync(
        preserved=preserved,
        replaced=len(sources) - preserved,
        inserted=len(after) - len(sources),
        deleted=len(before) - len(sources),
        ambiguous_hunks=ambiguous,
    )


def changed_blocks(base: Document, current: Document) -> list[ChangedBlock]:
    """What a reviewer of `base` has not seen. A block that moved counts as modified."""
    before, after = base.contents(), current.contents()
    places = {block_id: index for index, block_id in enumerate(base.ids)}
    same = [
        (places[block_id], index)
        for index, block_id in enumerate(current.ids)
        if block_id in places and before[places[block_id]] == after[index]
    ]
    unchanged = {index for _, index in _longest_in_order(same)}
    changes = []
    for index, block_id in enumerate(current.ids):
        place = places.pop(block_id, None)
        if place is None:
            changes.append(ChangedBlock(block_id, "inserted", index + 1, None))
        elif index not in unchanged:
            changes.append(ChangedBlock(block_id, "modified", index + 1, place + 1))
    return changes + [ChangedBlock(gone, "deleted", None, at + 1) for gone, at in places.items()]


def _anchors(before: list[str], after: list[str]) -> list[tuple[int, int]]:
    """Pairs of equal blocks, in order: a shared start and end, and unique blocks between."""
    shortest = min(len(before), len(after))
    head = next((n for n in range(shortest) if before[n] != after[n]), shortest)
    tail = next((n for n in range(shortest - head) if before[~n] != after[~n]), shortest - head)
    olds, news = range(head, len(before) - tail), range(head, len(after) - tail)
    old_counts, new_counts = Counter(before[n] for n in olds), Counter(after[n] for n in news)
    places = {before[n]: n for n in olds if old_counts[before[n]] == new_counts[before[n]] == 1}
    return [
        *((n, n) for n in range(head)),
        *_longest_in_order([(places[after[n]], n) for n in news if after[n] in places]),
        *((olds.stop + n, news.stop + n) for n in range(tail)),
    ]


def _between(anchors: list[tuple[int, int]], olds: int, news: int) -> Iterator[tuple[range, range]]:
    for (old, new), (next_old, next_new) in pairwise([(-1, -1), *anchors, (olds, news)]):
        if next_old - old > 1 or next_new - new > 1:
            yield range(old + 1, next_old), range(new + 1, next_new)


def _longest_in_order(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest subsequence whose first members increase, by patience sorting."""
    tops: list[int] = []
    depths = []
    for first, _ in pairs:
        depth = bisect_left(tops, first)
        tops[depth : depth + 1] = [first]
        depths.append(depth)
    chain: list[tuple[int, int]] = []
    for pair, depth in zip(reversed(pairs), reversed(depths), strict=True):
        if depth == len(tops) - len(chain) - 1:
            chain.append(pair)
    return chain[::-1]
