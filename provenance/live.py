"""Compare a live table with the latest records of the log."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from django.db import models

from provenance import holds, keepers, paging, principals, records, retention
from provenance.erasure import operation
from provenance.models import Erasure, Head, Hold, Principal, Record
from runtime import canonical, db

M = TypeVar("M", bound=models.Model)

_ANY_REVISION = 2**62


def compare(
    rows: models.QuerySet[M],
    describe: Callable[[M], tuple[str, Mapping[str, Any]]],
    prefix: str,
    rest: str = ".+",
) -> Iterator[str]:
    """Each row must agree with its record, and each record must have its row.

    `describe` gives a row's address and the members that its record's content must have. The
    records that need a row are those whose address is `prefix` followed by the pattern `rest`.
    """
    head = Head.objects.get().rev
    seen: set[str] = set()
    for keys in paging.pages(rows.model._default_manager.only("pk")):
        with db.snapshot():
            page = dict(map(describe, rows.filter(pk__in=[row.pk for row in keys])))
            faults = [_disagreement(address, state) for address, state in page.items()]
        seen.update(page)
        yield from filter(None, faults)
    pattern = re.compile(re.escape(prefix) + rest, re.DOTALL)
    logged = Record.objects.filter(keepers.under(prefix), delta__lte=head)
    for address in logged.values_list("address", flat=True).distinct().iterator():
        if address not in seen and pattern.fullmatch(address) and _still_stands(address, head):
            yield f"Live state disagrees with the log: {address} is missing."


def _disagreement(address: str, state: Mapping[str, Any]) -> str | None:
    record = records.at(address, _ANY_REVISION)
    if record is None:
        return f"Live state disagrees with the log: {address} is not in the log."
    try:
        logged = dict(record.content)
    except (ValueError, TypeError):
        logged = {}
    differing = [
        name
        for name, value in state.items()
        if canonical.dumps(value) != canonical.dumps(logged.get(name))
    ]
    if differing:
        return (
            f"Live state disagrees with the log: {address} has another "
            f"{', '.join(differing)} than at revision {record.rev}."
        )
    return None


def _still_stands(address: str, head: int) -> bool:
    """False also for one written while its table was being read."""
    record = records.at(address, _ANY_REVISION)
    return record is not None and record.rev <= head


@keepers.live_check
def _check_own_tables() -> Iterator[str]:
    people = Principal.objects.select_related("user")
    yield from compare(people, lambda p: (p.address, principals.describe(p)), "principal:")
    yield from compare(Hold.objects.all(), lambda h: (h.address, holds.describe(h)), "hold:")
    erasures = Erasure.objects.all()
    yield from compare(erasures, lambda e: (e.address, operation.describe(e)), "erasure:")
    with db.snapshot():
        policy, months = records.at(retention.ADDRESS, _ANY_REVISION), retention.months()
    if months != (policy.content["months"] if policy else None):
        yield "Live state disagrees with the log: the retention period is not the one set."
