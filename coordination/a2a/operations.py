"""What a message's data part can ask for."""

from collections.abc import Callable
from typing import Any, NamedTuple

from provenance import rows
from provenance.calls import Call


class Operation(NamedTuple):
    function: Callable[[Call, Any], dict[str, Any]]
    request_type: type
    writes: bool


OPERATIONS = {
    "rows.put": Operation(rows.put, rows.Put, writes=True),
    "rows.get": Operation(rows.get, rows.RowKey, writes=False),
}
