"""Workspace rows. They live in the log alone: a row is its address's latest record."""

from typing import Annotated, Any, Self

import msgspec
from msgspec import Meta

from provenance import capabilities, erased, lineage, records, signing
from provenance.actors import Actor
from provenance.calls import Call
from provenance.models import Record
from runtime import sql
from runtime.errors import Conflict, Invalid, NotFound, Stale
from runtime.fields import escape_nul

MAX_ID_LENGTH = 256
MAX_REFS = 100

Name = Annotated[str, Meta(pattern=rf"^{capabilities.RESOURCE_NAME}\Z")]
Revision = Annotated[int, Meta(ge=0)]

# Hops from one address to the next in the index, so a row's old versions cost nothing.
_NEXT_ADDRESS = """(
    SELECT address FROM provenance_record WHERE address > {} AND address < %s AND rev <= %s
    ORDER BY address LIMIT 1
)"""
_PAGE = sql.Select(
    Record,
    f"""WHERE id IN (
        WITH RECURSIVE page(name, length) AS (
            SELECT {_NEXT_ADDRESS.format("%s")}, 1
            UNION ALL
            SELECT {_NEXT_ADDRESS.format("name")}, length + 1
            FROM page WHERE name IS NOT NULL AND length < %s
        )
        SELECT (
            SELECT id FROM provenance_record WHERE address = name AND rev <= %s
            ORDER BY rev DESC, id DESC LIMIT 1
        ) FROM page
    ) ORDER BY address""",
)


class Table(msgspec.Struct, forbid_unknown_fields=True):
    workspace: Name
    table: Name

    @property
    def prefix(self) -> str:
        return f"row:workspace/{self.workspace}/{self.table}#"


class Listing(Table):
    cursor: str | None = None
    limit: Annotated[int, Meta(ge=1, le=100)] = 50


class RowKey(Table):
    id: Annotated[str, Meta(min_length=1, max_length=MAX_ID_LENGTH)]

    @classmethod
    def of(cls, address: str) -> Self:
        place, _, row_id = address.partition("#")
        _, workspace, table = place.split("/")
        return cls(workspace, table, row_id)

    @property
    def address(self) -> str:
        return self.prefix + self.id


class Put(RowKey):
    data: Any
    refs: Annotated[list[lineage.Address], Meta(max_length=MAX_REFS)] = []
    if_rev: Revision | None = None


class Delete(RowKey):
    if_rev: Revision | None = None


def insert(call: Call, request: Put) -> dict[str, Any]:
    """Add a row whose id is not in use."""
    written = put(call, request)
    if records.at(request.address, call.revision()):
        raise Conflict("row.exists", f"The row {request.address} already exists.")
    return written


def put(call: Call, request: Put) -> dict[str, Any]:
    """Add or replace a row. With `if_rev`, only if it is still at that revision (0: absent)."""
    call.require(f"write:workspace/{request.workspace}")
    call.put(request.address, {"data": request.data}, request.refs)
    if missing := lineage.unresolved(call, request.refs):
        message = f"{missing[0]} does not exist or is not yours to read."
        raise Conflict("ref.unresolved", message, invariant="I1")
    lineage.protect(call, request.refs)
    if request.if_rev is not None:
        _require_revision(records.at(request.address, call.revision()), request.if_rev)
    return {"address": request.address, "rev": call.revision()}


def delete(call: Call, request: Delete) -> dict[str, Any]:
    """Delete a row that nothing cites. Earlier revisions still show it."""
    call.require(f"write:workspace/{request.workspace}")
    record = _existing(request, call.revision())
    if request.if_rev is not None:
        _require_revision(record, request.if_rev)
    if lineage.is_cited(request.address):
        message = f"Another record cites {request.address}, so it cannot be deleted."
        raise Conflict("row.cited", message, invariant="I1")
    call.put(request.address, None)
    return {"address": request.address, "rev": call.revision(), "data": None, "refs": []}


def get(call: Call, request: RowKey) -> dict[str, Any]:
    """Read one row."""
    call.require(f"read:workspace/{request.workspace}")
    if call.is_replay:
        erased.refuse_replay(request.address, call.read_rev)
    return _shown(call, _existing(request, call.read_rev))


def page(call: Call, request: Listing) -> dict[str, Any]:
    """List a table's rows in the order of their ids."""
    call.require(f"read:workspace/{request.workspace}")
    if call.is_replay:
        erased.refuse_replay(request.prefix, call.read_rev)
    found = _rows_after(request, _id_in(request.cursor), call.read_rev)
    fitting, has_more = records.within_budget(found, request.limit, records.size)
    shown = [_shown(call, record) for record in fitting]
    cursor = None
    if has_more:
        cursor = signing.encode_base64url(RowKey.of(fitting[-1].address).id.encode())
    return {"rows": shown, "next_cursor": cursor}


def _rows_after(listing: Listing, row_id: str, rev: int) -> list[Record]:
    """More than `limit` rows, unless the table ends first."""
    after, wanted = listing.prefix + row_id, listing.limit + 1
    bounds = (listing.prefix.replace("#", "$"), rev)
    found: list[Record] = []
    while len(found) < wanted:
        batch = _PAGE.all(escape_nul(after), *bounds, *bounds, wanted, rev)
        found += (record for record in batch if not record.is_deletion)
        if len(batch) < wanted:
            break
        after = batch[-1].address
    return found


def _id_in(cursor: str | None) -> str:
    try:
        return signing.decode_base64(cursor or "").decode()
    except ValueError:
        raise Invalid("The cursor is not one that rows.list returned.") from None


def _existing(key: RowKey, rev: int) -> Record:
    record = records.at(key.address, rev)
    if record is None:
        raise NotFound("row.not_found", f"There is no row {key.address}.")
    return record


def _require_revision(record: Record | None, expected: int) -> None:
    if (actual := record.rev if record else 0) != expected:
        raise Stale("row.stale", f"The row is at revision {actual}, not {expected}.", rev=actual)


def _shown(call: Call, record: Record) -> dict[str, Any]:
    call.cite(record)
    return {"address": record.address, "rev": record.rev, **record.content, "refs": record.refs}


@records.read_rule("row")
def _can_read(actor: Actor, address: str) -> str | None:
    capability = "read:" + "/".join(address.removeprefix("row:").split("/")[:2])
    return capability if actor.holds(capability) else None
