"""The long files of a pack, each produced line by line from short queries."""

from collections import Counter
from collections.abc import Callable, Iterator

import msgspec
from django.db.models import QuerySet

from provenance import paging, tombstones
from provenance.models import Leaf, Manifest, Record
from provenance.selection import Selection
from provenance.verify.pack_format import RecordLine

# Told after each page: which pass this is, how many of its entries are done, and of how many.
Progress = Callable[[str, int, int], object]

_encode = msgspec.json.Encoder().encode


class Contents:
    """The selected part of the tree's `leaves`, and the counts that its report shows."""

    def __init__(self, selection: Selection, leaves: range, rev: int, progress: Progress) -> None:
        self.leaves = leaves
        self.rev = rev
        self.progress = progress
        self.is_whole = not leaves.start and not selection.as_json()
        self.selected = Manifest.objects.filter(selection.q())
        # A filtered pack shows someone else's erasure only if it vouches for a selected record.
        self.erasures = {
            rev
            for rev, tombstone in tombstones.up_to(rev)
            if not self.is_whole and self._surviving([delta.rev for delta in tombstone.deltas])
        }
        self.included = self.selected | Manifest.objects.filter(
            rev__in=self.erasures, is_write=True
        )
        self.first_leaf: int | None = None
        self.first_ms: int | None = None
        self.last_ms = 0
        self.records = 0
        self.by_agent: Counter[str] = Counter()
        self.by_operation: Counter[str] = Counter()
        self.refusals: Counter[str] = Counter()

    @property
    def manifests(self) -> int:
        return self.by_operation.total()

    def leaf_lines(self) -> Iterator[bytes]:
        for span in self._pages("Leaf hashes"):
            hashes = Leaf.objects.filter(index__range=span).order_by("index")
            yield "".join(
                f"{leaf.hex()}\n" for leaf in hashes.values_list("hash", flat=True)
            ).encode()

    def manifest_lines(self) -> Iterator[bytes]:
        columns = ("leaf__index", "issued_at_ms", "acting_agent", "operation", "outcome", "body")
        for span in self._pages("Manifests"):
            for index, at_ms, agent, operation, outcome, body in self._in(span).values_list(
                *columns
            ):
                self.first_leaf = index if self.first_leaf is None else self.first_leaf
                self.first_ms = min(at_ms, self.first_ms or at_ms)
                self.last_ms = max(at_ms, self.last_ms)
                self.by_agent["seats without a principal" if _is_seat(agent) else agent] += 1
                self.by_operation[operation] += 1
                if outcome != Manifest.OK:
                    self.refusals[outcome] += 1
                yield bytes(body) + b"\n"

    def record_lines(self) -> Iterator[bytes]:
        for span in self._pages("Records"):
            revs = self._in(span).filter(is_write=True).values_list("rev", flat=True)
            yield from self._lines(list(revs))

    def survivor_lines(self) -> Iterator[bytes]:
        for rev, tombstone in tombstones.up_to(self.rev):
            vouched = [delta.rev for delta in tombstone.deltas]
            if self.is_whole:
                yield from self._lines(vouched)
            elif rev in self.erasures:
                yield from self._lines(self._surviving(vouched))

    def _surviving(self, revs: list[int]) -> list[int]:
        writes = self.selected.filter(
            rev__in=revs, is_write=True, leaf__index__gte=self.leaves.start
        )
        records = Record.objects.filter(delta__in=writes.values("rev"), body__isnull=False)
        return list(records.values_list("delta", flat=True).distinct())

    def _lines(self, revs: list[int]) -> Iterator[bytes]:
        records = Record.objects.filter(delta__in=revs).order_by("delta", "position")
        for rev, digest, salt, body in records.values_list(
            "delta", "hash", "salt", "body"
        ).iterator(50):
            line = RecordLine(rev, digest)
            if body is not None:
                line.salt, line.record = bytes(salt or b"").hex(), msgspec.Raw(body)
                self.records += 1
            yield _encode(line) + b"\n"

    def _in(self, span: tuple[int, int]) -> QuerySet[Manifest]:
        return self.included.filter(leaf__index__range=span, body__isnull=False).order_by(
            "leaf__index"
        )

    def _pages(self, label: str) -> Iterator[tuple[int, int]]:
        for first in self.leaves[:: paging.PAGE]:
            stop = min(first + paging.PAGE, self.leaves.stop)
            yield first, stop - 1
            self.progress(label, stop - self.leaves.start, len(self.leaves))


def _is_seat(acting_agent: str) -> bool:
    """There is no bound on how many of these a log has, so they are counted together."""
    return acting_agent.startswith("participant:")
