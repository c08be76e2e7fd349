"""References between records: checking them on a write, and following them back."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Any

import msgspec
from django.db.models import Exists, OuterRef

from provenance import erased, records
from provenance.actors import Actor
from provenance.calls import Call
from provenance.capabilities import NotPermitted
from provenance.models import Citation, Record
from runtime import canonical, sql
from runtime.errors import NotFound

MAX_ANCESTORS = 200

Address = Annotated[str, msgspec.Meta(min_length=1, max_length=1024)]

_CITATIONS = sql.Insert(Citation, "target_sha", "rev")


class Query(msgspec.Struct, forbid_unknown_fields=True):
    address: Address


def unresolved(call: Call, addresses: Iterable[str]) -> list[str]:
    """Those that are missing or unreadable, which look alike. The others join the trail."""
    readable = {address: records.can_read(call.actor, address) for address in addresses}
    for capability in filter(None, readable.values()):
        _exercise(call, capability)
    missing = []
    for address, capability_used in readable.items():
        if capability_used and (record := records.at(address, call.revision())):
            call.cite(record, capability_used)
        else:
            missing.append(address)
    return missing


def protect(call: Call, addresses: Iterable[str]) -> None:
    """Index the refs of this call's records, for `is_cited`."""
    for address in set(addresses):
        call.insert(_CITATIONS, canonical.sha(address), call.revision())


def is_cited(address: str) -> bool:
    """Whether the current version of any other record refers to this address."""
    revisions = Citation.objects.filter(target_sha=canonical.sha(address)).values("rev")
    newer = Record.objects.filter(address=OuterRef("address"), delta__gt=OuterRef("delta"))
    current = Record.objects.filter(~Exists(newer), delta__in=revisions).exclude(address=address)
    return any(address in record.refs for record in current.iterator(chunk_size=20))


def get(call: Call, request: Query) -> dict[str, Any]:
    """The readable records that an address derives from, each in the version that was cited."""
    _read(call, request.address)
    if call.is_replay:
        erased.refuse_replay(request.address, call.read_rev)
    root = records.at(request.address, call.read_rev)
    if root is None:
        raise NotFound("record.not_found", f"There is no record {request.address}.")
    # A replay shows what the caller could see then, or is refused: it is never filtered anew.
    viewer = _as_at(call.actor, call.read_rev) if call.is_replay else call.actor
    found, truncated = records.within_budget(ancestors(viewer, root), MAX_ANCESTORS, records.size)
    if call.is_replay:
        for address, rev in {cited for each in (root, *found) for cited in _citations(each)}:
            erased.refuse_replay(address, rev, after=call.read_rev)
    shown = [_shown(call, viewer, record) for record in (root, *found)]
    return {**shown[0], "records": shown[1:], "truncated": truncated}


def ancestors(actor: Actor, record: Record) -> Iterator[Record]:
    """Nearest first. What lies behind an unreadable or erased record stays hidden with it."""
    seen, waiting = {record.pk}, deque(_citations(record))
    while waiting:
        address, rev = waiting.popleft()
        cited = records.can_read(actor, address) and records.at(address, rev)
        # Where the version cited is gone, the one found is an earlier one.
        if cited and cited.pk not in seen and not erased.was_erased(address, rev):
            seen.add(cited.pk)
            waiting += _citations(cited)
            yield cited


def _citations(record: Record) -> list[tuple[str, int]]:
    """A record that names its own address builds on the version before it."""
    return [(address, record.rev - (address == record.address)) for address in record.refs]


def _shown(call: Call, viewer: Actor, record: Record) -> dict[str, Any]:
    call.cite(record, _read(call, record.address))
    return {
        "address": record.address,
        "rev": record.rev,
        "data": record.content["data"] if record.address.startswith("row:") else record.content,
        "refs": _readable(viewer, record.refs),
    }


def _read(call: Call, address: str) -> str:
    capability = records.can_read(call.actor, address)
    if capability is None:
        raise NotPermitted("capability.not_granted", f"{call.actor.name} may not read {address}.")
    _exercise(call, capability)
    return capability


def _exercise(call: Call, capability: str) -> None:
    if call.actor.holds(capability):
        call.require(capability)
    else:
        call.require_declared(capability)


def _readable(actor: Actor, addresses: Sequence[str]) -> list[str]:
    return [address for address in addresses if records.can_read(actor, address)]


def _as_at(actor: Actor, rev: int) -> Actor:
    then = records.at(actor.principal.address, rev) if actor.principal else None
    return replace(actor, grants=frozenset(then.content["grants"])) if then else actor
