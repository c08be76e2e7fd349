"""Prepared statements through psycopg's low-level interface.

A cursor gives up the interpreter lock several times a statement, and each time waits behind the
other threads to get it back. One blocking call does so once, at a third of the CPU time.
"""

from collections.abc import Sequence
from typing import Any

import psycopg
from psycopg import abc, pq
from psycopg.adapt import PyFormat, Transformer
from psycopg.errors import error_from_result

Driver = psycopg.Connection[Any]

_OK = (pq.ExecStatus.COMMAND_OK, pq.ExecStatus.TUPLES_OK)
_BINARY, _TEXT = PyFormat.BINARY, PyFormat.TEXT


class Session:
    """The statements prepared on one connection."""

    def __init__(self, driver: Driver) -> None:
        self.driver = driver
        self._libpq = driver.pgconn
        self._prepared: dict[str, tuple[bytes, abc.Transformer]] = {}

    def command(self, text: bytes) -> None:
        self._checked(self._libpq.exec_(text))

    def run(self, statement: str, parameters: Sequence[object]) -> list[Any]:
        if not self.driver.autocommit and not self.in_transaction:
            self.command(b"BEGIN")
        name, adapters = self._prepared.get(statement) or self._prepare(statement)
        # Numbers go as text, which fits a column of any width.
        formats = [_BINARY if type(value) is bytes else _TEXT for value in parameters]
        values: Any = adapters.dump_sequence(parameters, formats)
        result = self._libpq.exec_prepared(name, values, adapters.formats, pq.Format.BINARY)
        if not (rows := self._checked(result).ntuples):
            return []
        adapters.set_pgresult(result)
        return adapters.load_rows(0, rows, tuple)

    @property
    def in_transaction(self) -> bool:
        return self._libpq.transaction_status != pq.TransactionStatus.IDLE

    def _prepare(self, statement: str) -> tuple[bytes, abc.Transformer]:
        name = b"hot%d" % len(self._prepared)
        first, *rest = statement.split("%s")
        numbered = first + "".join(f"${number}{part}" for number, part in enumerate(rest, 1))
        self._checked(self._libpq.prepare(name, numbered.encode()))
        prepared = self._prepared[statement] = name, Transformer(self.driver)
        return prepared

    def _checked(self, result: pq.abc.PGresult) -> pq.abc.PGresult:
        if result.status in _OK:
            return result
        if self._libpq.status == pq.ConnStatus.BAD:
            raise psycopg.OperationalError(result.get_error_message())
        raise error_from_result(result)
