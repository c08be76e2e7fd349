"""Ways to fill the log, and to look at what is left of it, without a server."""

import io

from django.db import connection

from provenance import export, integrity, keys, log, records, transparency
from provenance.actors import Actor
from provenance.calls import Call
from provenance.selection import Selection
from provenance.verify.packs import verify_pack
from tests.cast import OPERATOR


def address(row, workspace="w"):
    return f"row:workspace/{workspace}/t#{row}"


def _agent(name):
    return Actor(f"agent:{name}", is_operator=True)


def write(row, data="x", *, by="alice", workspace="w", cites=None):
    """Put one row, or delete it if `data` is None. Returns the revision."""

    def put(call):
        call.require(f"write:workspace/{workspace}")
        if cites:
            call.cite(records.at(address(cites), call.read_rev))
        call.put(address(row, workspace), data and {"data": data})
        return call.revision()

    return log.perform(_agent(by), "rows.put", put).result


def read(row=None, *, by="alice"):
    """Store the manifest of a read, and return its bytes."""
    call = Call.begin(_agent(by), "rows.get")
    call.require("read:workspace/w")
    if row:
        call.cite(records.at(address(row), call.read_rev))
    return log.attest(call, {}).manifest


def as_officer(operation, *arguments, **options):
    return log.perform(OPERATOR, "test", lambda call: operation(call, *arguments, **options)).result


def pack(selection=None, **options):
    file = io.BytesIO()
    export.write_pack(file, OPERATOR, selection or Selection(), **options)
    return file


def assert_intact(kept_checkpoint=None):
    """The log passes its own check, and an outsider's."""
    transparency.advance()
    assert integrity.check(kept_checkpoint).findings == []
    verify_pack(pack(), keys.keyring(), kept_checkpoint)


def tables_holding(text):
    """Read every cell of every table."""
    found = set()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {table}")
            for cell in (cell for row in cursor.fetchall() for cell in row):
                is_binary = isinstance(cell, bytes | memoryview)
                if text.encode() in (bytes(cell) if is_binary else str(cell).encode()):
                    found.add(table)
    return found
