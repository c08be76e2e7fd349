"""Each manifest against its signature, and each delta against its manifest or tombstone."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from django.db.models import Max

from provenance import paging, tombstones
from provenance.keys import keyring
from provenance.models import Delta, Head, Manifest, Record
from provenance.verify import Keyring, NotVerified, merkle, verify_manifest
from provenance.verify.pack_format import Tombstone
from runtime import canonical, db


class _Erased:
    def __init__(self, found: Iterable[tuple[int, Tombstone]]) -> None:
        self.hashes: set[str] = set()
        self.vouched: dict[int, str] = {}
        for _, tombstone in found:
            self.hashes.update(tombstone.leaves, tombstone.records)
            self.vouched.update((delta.rev, delta.delta_sha) for delta in tombstone.deltas)


def findings(head: int, keys: Keyring) -> Iterator[str]:
    erased = _Erased(tombstones.up_to(head))
    for manifest in paging.each(Manifest.objects.filter(rev__lte=head)):
        yield from _check_manifest(manifest, keys, erased)
    for first in range(1, head + 1, paging.PAGE):
        yield from _check_revisions(first, min(head, first + paging.PAGE - 1), erased)
    yield from _beyond_the_head()


def findings_of(manifest: Manifest) -> list[str]:
    """The checks of one manifest and, if it is a write's, of its delta."""
    # Erasing a record also empties its manifest, so one that is whole needs no tombstone.
    erased = _Erased(tombstones.up_to(Head.objects.get().rev) if manifest.body is None else ())
    faults = list(_check_manifest(manifest, keyring(), erased))
    if manifest.is_write:
        faults += _check_revisions(manifest.rev, manifest.rev, erased)
    return faults


def name(manifest: Manifest) -> str:
    return f"Manifest {manifest.manifest_id} (revision {manifest.rev})"


def _check_manifest(manifest: Manifest, keys: Keyring, erased: _Erased) -> Iterator[str]:
    if manifest.body is None:
        if manifest.leaf_hash not in erased.hashes:
            yield f"{name(manifest)} was emptied, and no erasure accounts for it."
        return
    try:
        signed = verify_manifest(_parsed(manifest.body), keys, what=name(manifest))
    except NotVerified as error:
        yield f"Bad signature: {error}"
        return
    if merkle.leaf_hash(bytes(manifest.body)).hex() != manifest.leaf_hash:
        yield f"{name(manifest)} was changed: it no longer has its leaf hash."
    if manifest.leaf_hash in erased.hashes:
        yield f"{name(manifest)} was erased, and is back."
    columns = {
        column: signed.get(column)
        for column in ("manifest_id", "issued_at_ms", "acting_agent", "operation", "outcome")
    } | {
        "rev": signed.get("hydrate_log_rev"),
        "is_write": "delta_sha" in signed,
        "result_sha": signed.get("result_sha"),
    }
    for column, value in columns.items():
        if getattr(manifest, column) != value:
            yield f"{name(manifest)} was changed: its {column} column is not what it signs."


def _check_revisions(first: int, last: int, erased: _Erased) -> Iterator[str]:
    deltas = Delta.objects.filter(rev__range=(first, last)).in_bulk()
    manifests, hashes = defaultdict(list), defaultdict(list)
    for manifest in Manifest.objects.filter(rev__range=(first, last), is_write=True):
        manifests[manifest.rev].append(manifest)
    written = Record.objects.filter(delta__gte=first, delta__lte=last)
    for record in written.order_by("delta", "position").iterator(50):
        hashes[record.rev].append(record.hash)
        if fault := _record_fault(record, erased):
            yield f"Record {record.position} of revision {record.rev} {fault}."
    for rev in range(first, last + 1):
        if rev not in deltas:
            yield f"Revision gap: the delta of revision {rev} was removed."
        elif len(manifests[rev]) != 1:
            yield f"Revision {rev} has {len(manifests[rev])} manifests, and should have one."
        else:
            yield from _check_delta(deltas[rev], manifests[rev][0], hashes[rev], erased)


def _check_delta(
    delta: Delta, manifest: Manifest, hashes: list[str], erased: _Erased
) -> Iterator[str]:
    if manifest.body is None:
        signed_sha = erased.vouched.get(delta.rev)
    else:
        signed_sha = _parsed(manifest.body).get("delta_sha")
    signed = (signed_sha, manifest.operation, manifest.issued_at_ms)
    if (delta.sha, delta.operation, delta.at_ms) != signed:
        yield f"The delta of revision {delta.rev} was changed or moved: it is not the one signed."
    if canonical.sha(hashes) != signed_sha:
        yield f"Revision {delta.rev} had a record removed, inserted, replaced or reordered."


def _record_fault(record: Record, erased: _Erased) -> str | None:
    if record.body is None:
        return (
            None if record.hash in erased.hashes else "was emptied, and no erasure accounts for it"
        )
    if canonical.sha256_hex(bytes(record.salt or b"") + bytes(record.body)) != record.hash:
        return f"({record.address}) was changed"
    if record.hash in erased.hashes:
        return "was erased, and is back"
    body = _parsed(record.body)
    if (body.get("address"), body.get("content") is None) != (record.address, record.is_deletion):
        return f"was changed: it is not filed as what it says of {body.get('address')}"
    return None


def _beyond_the_head() -> list[str]:
    with db.snapshot():
        head = Head.objects.get().rev
        newest = {
            "delta": Delta.objects.aggregate(rev=Max("rev"))["rev"],
            "record": Record.objects.aggregate(rev=Max("delta"))["rev"],
            "manifest": Manifest.objects.aggregate(rev=Max("rev"))["rev"],
        }
        early = Record.objects.filter(delta__lt=1).values_list("delta", flat=True).first()
    found = [
        f"A {what} was inserted at revision {rev}, beyond the head at {head}."
        for what, rev in newest.items()
        if (rev or 0) > head
    ]
    if early is not None:
        found.append(f"A record was inserted at revision {early}, before the first.")
    return found


def _parsed(body: bytes | memoryview) -> dict[str, Any]:
    try:
        return msgspec.json.decode(body, type=dict)
    except ValueError:
        return {}
