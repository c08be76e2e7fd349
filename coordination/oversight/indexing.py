"""Daily counts, spans of ids and fingerprints, kept in step with the Merkle tree.

The tree's leaves are numbered without gaps, in commit order, which manifest ids are not.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date
from typing import Any

import msgspec
from django.db.models import F, Min, Q, QuerySet

from coordination.models import DailyCount, Fingerprint, IndexCursor, Span
from coordination.oversight import outputs
from coordination.oversight.periods import day_of
from provenance import keepers, paging, transparency
from provenance.keepers import Plan
from provenance.models import Leaf, Manifest
from runtime import db, jobs

BATCH = 500

_KEY = ("day", "acting_agent", "scope", "outcome", "is_write", "origin")


class _Origin(msgspec.Struct):
    content_origin: str


_read_origin = msgspec.json.Decoder(_Origin).decode


@jobs.every(30, "indexing")
def index_all() -> None:
    while catch_up():
        pass


def catch_up() -> int:
    """Index one batch of leaves, and return how many are left."""
    checkpoint = transparency.latest()
    size = checkpoint.size if checkpoint else 0
    if size == 0 or IndexCursor.objects.filter(leaves__gte=size).exists():
        return 0
    with db.writing():
        cursor = _locked_cursor()
        end = max(cursor.leaves, min(size, cursor.leaves + BATCH))
        manifests = Manifest.objects.filter(leaf__index__gte=cursor.leaves, leaf__index__lt=end)
        _adjust(manifests, 1)
        _widen_spans(manifests)
        outputs.index(list(manifests.filter(is_write=True).values_list("rev", flat=True)))
        cursor.leaves = end
        cursor.save()
    return max(0, size - end)


def unindexed() -> Q:
    """Selects every manifest that the index lacks, and few others. Read both in one snapshot."""
    cursor = IndexCursor.objects.first()
    leaves = Leaf.objects.filter(index__gte=cursor.leaves if cursor else 0)
    # Adding zero keeps the database from walking the whole tree in the order of its manifests.
    first = leaves.aggregate(first=Min(F("manifest_id") + 0))["first"]
    return transparency.waiting() | (Q(pk__gte=first) if first else Q())


@keepers.eraser
def _forget(plan: Plan) -> None:
    indexed = Manifest.objects.filter(leaf__index__lt=_locked_cursor().leaves)
    for ids in paging.batches(plan.manifests):
        _adjust(indexed.filter(pk__in=ids), -1)
    for ids in plan.record_batches():
        Fingerprint.objects.filter(record_id__in=ids).delete()


def _locked_cursor() -> IndexCursor:
    return IndexCursor.objects.select_for_update().get_or_create(pk=1)[0]


def _widen_spans(manifests: QuerySet[Manifest]) -> None:
    ids: dict[tuple[date, str], list[int]] = defaultdict(list)
    for pk, at_ms, operation in manifests.values_list("pk", "issued_at_ms", "operation"):
        ids[day_of(at_ms), operation].append(pk)
    for span in Span.objects.filter(day__in={day for day, _ in ids}):
        if (span.day, span.operation) in ids:
            ids[span.day, span.operation] += span.first, span.last
    Span.objects.bulk_create(
        (
            Span(day=day, operation=name, first=min(of), last=max(of))
            for (day, name), of in ids.items()
        ),
        update_conflicts=True,
        unique_fields=["day", "operation"],
        update_fields=["first", "last"],
    )


def _adjust(manifests: QuerySet[Manifest], sign: int) -> None:
    changes = Counter(_keys(manifests))
    known = DailyCount.objects.filter(
        day__in={key[0] for key in changes},
        acting_agent__in={key[1] for key in changes},
        scope__in={key[2] for key in changes},
    )
    stored = {
        tuple(key): (pk, calls) for pk, calls, *key in known.values_list("pk", "calls", *_KEY)
    }
    DailyCount.objects.filter(pk__in=[stored[key][0] for key in changes if key in stored]).delete()
    totals = {key: stored.get(key, (0, 0))[1] + sign * calls for key, calls in changes.items()}
    DailyCount.objects.bulk_create(
        DailyCount(calls=calls, **dict(zip(_KEY, key, strict=True)))
        for key, calls in totals.items()
        if calls > 0
    )


def _keys(manifests: QuerySet[Manifest]) -> Iterable[tuple[Any, ...]]:
    columns = ("issued_at_ms", "acting_agent", "scope", "outcome", "is_write", "body")
    for at_ms, agent, scope, outcome, is_write, body in manifests.values_list(*columns):
        if body is not None:
            kind = (outcome, is_write, _origin(body))
            yield day_of(at_ms), agent, scope, *kind
            yield day_of(at_ms), DailyCount.TOTAL, DailyCount.TOTAL, *kind


def _origin(body: bytes) -> str:
    """A damaged manifest must not take down the pages that would report it."""
    try:
        return _read_origin(body).content_origin[:8]
    except msgspec.DecodeError:
        return ""
