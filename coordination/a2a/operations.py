"""What a message's data part can ask for."""

from collections.abc import Callable
from typing import Any, NamedTuple

from cohorts import changes, requests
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
    "cohorts.open": Operation(changes.open_fanout, requests.Open, writes=True),
    "cohorts.commit": Operation(changes.record_commit, requests.RecordCommit, writes=True),
    "cohorts.exempt": Operation(changes.exempt, requests.Exempt, writes=True),
    "cohorts.seal": Operation(changes.seal, requests.SealChange, writes=True),
    "cohorts.submit": Operation(changes.submit, requests.Submit, writes=True),
    "cohorts.flag": Operation(changes.flag, requests.Submit, writes=True),
    "cohorts.get": Operation(changes.get, requests.ChangeKey, writes=False),
}
