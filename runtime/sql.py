"""Prepared statements for the few queries on hot paths. Everything else uses the ORM.

Compiling a QuerySet costs several times what running it does. These classes take their column
lists from the models, so the only SQL written by hand is a short tail, the same on both databases.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any, Generic, TypeVar

from django.db import models

from runtime import db

M = TypeVar("M", bound=models.Model)
N = TypeVar("N", bound=models.Model)
Row = tuple[Any, ...]
Statement = tuple[str, Sequence[object]]

# Ends a SELECT. SQLite needs no row lock: its write transactions already run one at a time.
LOCK = " FOR NO KEY UPDATE"
MAX_ROWS_PER_STATEMENT = 200
MAX_COMBINED_STATEMENTS = 8


def run(statement: str, parameters: Sequence[object] = ()) -> list[Row]:
    """Run a statement with `%s` placeholders and return its rows."""
    database = db.connection()
    if database.connection is None:
        database.ensure_connection()
    with database.wrap_database_errors:
        if database.vendor != "postgresql":
            return list(database.connection.execute(_for_sqlite(statement), parameters))
        return db.session().run(statement, parameters)


@lru_cache(maxsize=512)
def _for_sqlite(statement: str) -> str:
    return statement.removesuffix(LOCK).replace("%s", "?")


def _fields(model: type[models.Model], names: Sequence[str]) -> list[Any]:
    return [model._meta.get_field(name) for name in names]


def _columns(model: type[models.Model]) -> str:
    meta = model._meta
    return ", ".join(f'{meta.db_table}."{field.column}"' for field in meta.concrete_fields)


class Select(Generic[M]):
    """`Select(Seat, "WHERE token_hash = %s").first(digest)` returns a whole model instance."""

    def __init__(self, model: type[M], tail: str) -> None:
        self._model = model
        self._statement = f"SELECT {_columns(model)} FROM {model._meta.db_table} {tail}"

    def all(self, *parameters: object) -> list[M]:
        return [self.instance(row) for row in run(self._statement, parameters)]

    def first(self, *parameters: object) -> M | None:
        rows = run(self._statement, parameters)
        return self.instance(rows[0]) if rows else None

    def instance(self, row: Row) -> M:
        database, values = db.connection(), list(row)
        for index, column, convert in self._converters:
            values[index] = convert(values[index], column, database)
        return self._model.from_db(database.alias, (), values)

    @cached_property
    def _converters(self) -> list[tuple[int, Any, Callable[..., Any]]]:
        database, meta = db.connection(), self._model._meta
        columns = [field.get_col(meta.db_table) for field in meta.concrete_fields]
        return [
            (index, column, convert)
            for index, column in enumerate(columns)
            for convert in database.ops.get_db_converters(column)
            + column.get_db_converters(database)
        ]


class SelectWith(Generic[M, N]):
    """As `Select`, where the tail left-joins a second model."""

    def __init__(self, model: type[M], joined: type[N], tail: str) -> None:
        self._main, self._joined = Select(model, ""), Select(joined, "")
        self._width = len(model._meta.concrete_fields)
        columns = f"{_columns(model)}, {_columns(joined)}"
        self._statement = f"SELECT {columns} FROM {model._meta.db_table} {tail}"

    def first(self, *parameters: object) -> tuple[M | None, N | None]:
        for row in run(self._statement, parameters):
            main, joined = row[: self._width], row[self._width :]
            return self._main.instance(main), self._joined.instance(joined) if joined[0] else None
        return None, None


class Update(Generic[M]):
    """`Update(Room, "event_seq").of(room)` is the statement that saves that field of the room."""

    def __init__(self, model: type[M], *names: str) -> None:
        key = model._meta.pk
        self._fields = [*_fields(model, names), key]
        assignments = ", ".join(f'"{field.column}" = %s' for field in self._fields[:-1])
        self._statement = f"UPDATE {model._meta.db_table} SET {assignments} WHERE {key.column} = %s"

    def of(self, instance: M) -> Statement:
        database = db.connection()
        values = [
            field.get_db_prep_value(getattr(instance, field.attname), database)
            for field in self._fields
        ]
        return self._statement, values


class Insert:
    """Rows are tuples of plain database values, in the order of `names`. No default applies."""

    def __init__(self, model: type[models.Model], *names: str) -> None:
        columns = ", ".join(f'"{field.column}"' for field in _fields(model, names))
        self._start = f"INSERT INTO {model._meta.db_table} ({columns}) VALUES "
        self._placeholders = f"({', '.join(['%s'] * len(names))})"

    def statement(self, rows: int = 1) -> str:
        return self._start + ", ".join([self._placeholders] * rows)

    def add(self, *row: object) -> None:
        run(self.statement(), row)

    def add_all(self, rows: Sequence[Row]) -> None:
        """`bulk_create` without its cost. Only powers of two, so few statements get prepared."""
        done = 0
        while left := min(len(rows) - done, MAX_ROWS_PER_STATEMENT):
            count = 1 << left.bit_length() - 1
            run(
                self.statement(count), [value for row in rows[done : done + count] for value in row]
            )
            done += count


def insert_together(batches: dict[Insert, list[Row]]) -> None:
    """Insert into the first table, then the others."""
    if db.is_postgresql() and sum(map(len, batches.values())) <= MAX_ROWS_PER_STATEMENT:
        run_together(
            [
                (insert.statement(len(rows)), [value for row in rows for value in row])
                for insert, rows in batches.items()
            ]
        )
    else:
        for insert, rows in batches.items():
            insert.add_all(rows)


def run_together(statements: Sequence[Statement]) -> None:
    """Run writes that touch different rows; in one round trip where round trips cost."""
    if db.is_postgresql() and len(statements) <= MAX_COMBINED_STATEMENTS:
        # PostgreSQL runs the main statement, written last, before clauses that it does not read.
        texts, parameters = zip(*reversed(statements), strict=True)
        run(_combined(texts), [value for values in parameters for value in values])
    else:
        for statement in statements:
            run(*statement)


@lru_cache(maxsize=256)
def _combined(texts: tuple[str, ...]) -> str:
    *others, last = texts
    clauses = ", ".join(f"part{index} AS ({other})" for index, other in enumerate(others))
    return f"WITH {clauses} {last}" if others else last
