"""Workspace rows. They live in the log alone: a row is its address's latest record."""

from typing import Annotated, Any

import msgspec

from provenance import records
from provenance.actors import Actor
from provenance.calls import Call
from runtime.errors import NotFound

MAX_ID_LENGTH = 256

Name = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}\Z")]


class RowKey(msgspec.Struct):
    workspace: Name
    table: Name
    id: Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_ID_LENGTH)]

    @property
    def address(self) -> str:
        return f"row:workspace/{self.workspace}/{self.table}#{self.id}"


class Put(RowKey):
    data: Any


def put(call: Call, request: Put) -> dict[str, Any]:
    call.require(f"write:workspace/{request.workspace}")
    call.put(request.address, {"data": request.data})
    return {"address": request.address, "rev": call.revision()}


def get(call: Call, request: RowKey) -> dict[str, Any]:
    call.require(f"read:workspace/{request.workspace}")
    record = records.at(request.address, call.read_rev)
    if record is None:
        raise NotFound("row.not_found", f"There is no row {request.address}.")
    call.cite(record)
    return {"address": record.address, "rev": record.rev, **record.content, "refs": record.refs}


@records.read_rule("row")
def _can_read(actor: Actor, address: str) -> str | None:
    capability = "read:" + "/".join(address.removeprefix("row:").split("/")[:2])
    return capability if actor.holds(capability) else None
