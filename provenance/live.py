"""Compare a live table with the latest records of the log."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import msgspec
from django.db import models

from provenance import holds, keepers, paging, principals, records, retention
from provenance.erasure import operation
from provenance.models import Erasure, Head, Hold, Principal, Record
from runtime import canonical, db

M = TypeVar("M", bound=models.Model)


def compare(
    rows: models.QuerySet[M],
    describe: Callable[[M], tuple[str, Mapping[str, Any]]],
    prefix: str,
    rest: str = ".+",
    project: Callable[[dict[str, Any]], dict[str, Any]] = dict,
) -> Iterator[str]:
    """Each row must agree with its record, and each record must have its row.

    `describe` gives a row's address and the members that its record's content must have, as
    `project` shows it. Records need a row if their address is `prefix` and then the pattern `rest`.
    """
    head = Head.objects.get().rev
    seen: set[str] = set()
    for keys in paging.pages(rows.model._default_manager.only("pk")):
        with db.snapshot():
            page = dict(map(describe, rows.filter(pk__in=[row.pk for row in keys])))
            faults = [_compare_one(address, state, project) for address, state in page.items()]
        seen.update(page)
        yield from filter(None, faults)
    pattern = re.compile(re.escape(prefix) + rest, re.DOTALL)
    logged = Record.objects.filter(keepers.under(prefix), delta__lte=head)
    for address in logged.values_list("address", flat=True).distinct().iterator():
        if address not in seen and pattern.fullmatch(address) and _still_stands(address, head):
            yield disagreement(f"{address} is missing")


def disagreement(fault: str) -> str:
    return f"Live state disagrees with the log: {fault}."


def is_logged(address: str) -> bool:
    return records.at(address) is not None


def _compare_one(
    address: str, state: Mapping[str, Any], project: Callable[[dict[str, Any]], dict[str, Any]]
) -> str | None:
    record = records.at(address)
    if record is None:
        return disagreement(f"{address} is not in the log")
    try:
        logged = project(record.content)
        differing = [name for name, value in state.items() if not _agree(value, logged.get(name))]
    except (ValueError, TypeError):
        differing = list(state)
    if differing:
        names = ", ".join(differing)
        return disagreement(f"{address} has another {names} than at revision {record.rev}")
    return None


def _agree(value: object, logged: object) -> bool:
    if isinstance(value, msgspec.Struct):
        # A field added since the record was written takes its default on both sides.
        return value == msgspec.convert(logged, type(value))
    return canonical.dumps(value) == canonical.dumps(logged)


def _still_stands(address: str, head: int) -> bool:
    """False also for one written while its table was being read."""
    record = records.at(address)
    return record is not None and record.rev <= head


@keepers.live_check
def _check_own_tables() -> Iterator[str]:
    people = Principal.objects.select_related("user")
    yield from compare(people, lambda p: (p.address, principals.describe(p)), "principal:")
    yield from compare(Hold.objects.all(), lambda h: (h.address, holds.describe(h)), "hold:")
    erasures = Erasure.objects.all()
    yield from compare(erasures, lambda e: (e.address, operation.describe(e)), "erasure:")
    with db.snapshot():
        policy, months = records.at(retention.ADDRESS), retention.months()
    if months != (policy.content["months"] if policy else None):
        yield disagreement("the retention period is not the one that was set")
