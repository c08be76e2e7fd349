"""What a message's data part can ask for."""

from collections.abc import Callable
from typing import Any, NamedTuple

from provenance import lineage, rows
from provenance.calls import Call
from rooms import feed


class Operation(NamedTuple):
    function: Callable[[Call, Any], dict[str, Any]]
    request_type: type
    writes: bool


OPERATIONS = {
    "rows.insert": Operation(rows.insert, rows.Put, writes=True),
    "rows.put": Operation(rows.put, rows.Put, writes=True),
    "rows.get": Operation(rows.get, rows.RowKey, writes=False),
    "rows.delete": Operation(rows.delete, rows.Delete, writes=True),
    "rows.list": Operation(rows.page, rows.Listing, writes=False),
    "lineage.get": Operation(lineage.get, lineage.Query, writes=False),
    "rooms.events": Operation(feed.transcript, feed.Transcript, writes=False),
}
