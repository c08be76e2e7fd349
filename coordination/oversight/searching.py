"""Finding manifests by what the log has no index on, at a cost that does not grow with it."""

import re

from django.db.models import BigIntegerField, ExpressionWrapper, F, Max, Min, Q, QuerySet

from coordination.models import Span
from coordination.oversight import indexing, outputs
from coordination.oversight.periods import Period
from provenance.models import Delta, Leaf, Manifest, Record
from provenance.models.log import BUSY_OPERATIONS, NOT_BUSY
from runtime import db


def identified_by(text: str) -> Q:
    """By a revision, a result, leaf or delta hash, an address, a task's id or its own."""
    if re.fullmatch(r"[0-9]{1,18}", text):
        return Q(rev=int(text))
    if re.fullmatch(r"[0-9a-fA-F]{64}", text):
        return _hashed(text.lower())
    versions = Record.objects.filter(address__in=[text, f"task:{text}"])
    if versions.exists():
        return Q(is_write=True, rev__in=versions.values("delta"))
    return Q(manifest_id=text.lower())


def of_operation(name: str) -> Q:
    return Q(operation=name) & (Q() if name in BUSY_OPERATIONS else NOT_BUSY)


def in_use(column: str, guesses: list[str]) -> list[str]:
    """Drop the guesses that match nothing: one value is read from the index already in order."""
    return [guess for guess in guesses if Manifest.objects.filter(**{column: guess}).exists()]


def within(rows: QuerySet[Manifest], period: Period) -> QuerySet[Manifest]:
    """Adding zero hides the time index, which would have the whole period sorted by id."""
    at_ms = F("issued_at_ms")
    # Left to itself Django types the sum as 32 bits, and drops any bound beyond that.
    rows = rows.alias(
        plus=ExpressionWrapper(at_ms + 0, BigIntegerField()),
        minus=ExpressionWrapper(at_ms - 0, BigIntegerField()),
    )
    # PostgreSQL takes two bounds on one expression to match almost nothing, and then sorts.
    since, until = Period(period.since, None), Period(None, period.until)
    return rows.filter(since.covers("plus"), until.covers("minus"))


def id_range(period: Period, operation: str) -> Q:
    """The ids between which all such manifests lie. Every index ends in the id, so it can seek."""
    named = Q(operation=operation) if operation else Q()
    with db.snapshot():
        spans = Span.objects.filter(named, day__range=period.days)
        recent = Manifest.objects.filter(indexing.unindexed())
        # As a filter on the aggregates, this cannot tempt the database to use another index.
        matching = (named & period.covers("issued_at_ms")) or None
        ends = [
            *spans.aggregate(Min("first"), Max("last")).values(),
            *recent.aggregate(
                first=Min(F("pk") + 0, filter=matching), last=Max(F("pk") + 0, filter=matching)
            ).values(),
        ]
    ids = [end for end in ends if end is not None]
    return Q(pk__gte=min(ids), pk__lte=max(ids)) if ids else Q(pk__in=())


def _hashed(sha: str) -> Q:
    leaves = Leaf.objects.filter(hash=bytes.fromhex(sha)).values_list("manifest", flat=True)
    direct = Q(result_sha=sha) | Q(pk__in=list(leaves))
    if Manifest.objects.filter(direct).exists():
        return direct
    with db.snapshot():
        recent = Manifest.objects.filter(indexing.unindexed()).values("rev")
        revs = Delta.objects.filter(rev__in=recent, sha=sha).values_list("rev", flat=True)
        return Q(is_write=True, rev__in=[*revs, *outputs.revisions_hashed(sha)])
