"""Triggers that make the log append-only in the database itself, erasure excepted.

They stop mistakes and anyone who can only run queries. The tables' owner can drop them; against
that, there are signatures and checkpoints.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.db import models

from provenance.models import Checkpoint, Delta, Leaf, Manifest, Record
from runtime import db


@dataclass(frozen=True)
class Rule:
    """An update must null every `nulled` column, may blank the `blanked`, and keep the rest."""

    model: type[models.Model]
    nulled: tuple[str, ...] = ()
    blanked: tuple[str, ...] = ()

    def forbidden_update(self, same: str) -> str:
        if not self.nulled:
            return "1 = 1"
        terms = []
        for field in self.model._meta.concrete_fields:
            new, old = f'NEW."{field.column}"', f'OLD."{field.column}"'
            if field.name in self.nulled:
                terms.append(f"{new} IS NULL")
            elif field.name in self.blanked:
                terms.append(f"({new} = '' OR {new} {same} {old})")
            else:
                terms.append(f"{new} {same} {old}")
        return f"NOT ({' AND '.join(terms)})"


RULES = [
    Rule(Delta),
    Rule(Record, nulled=("address", "body", "salt")),
    Rule(Manifest, nulled=("body",), blanked=("acting_agent", "scope", "capability", "result_sha")),
    Rule(Leaf),
    Rule(Checkpoint),
]

_REFUSE = """
    CREATE OR REPLACE FUNCTION provenance_refuse() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        RAISE integrity_constraint_violation USING MESSAGE = TG_TABLE_NAME || ' is append-only';
    END $$
"""


def install() -> None:
    """Add whichever triggers are missing. Creating one locks its table, so leave the rest be."""
    absent = missing()
    with db.connection().cursor() as cursor:
        if absent and db.is_postgresql():
            cursor.execute(_REFUSE)
        for name, table, definition in _triggers():
            if name in absent:
                cursor.execute(_drop(name, table))
                cursor.execute(f"CREATE TRIGGER {name} {definition}")


def missing() -> list[str]:
    """The triggers that are absent or switched off."""
    with db.connection().cursor() as cursor:
        cursor.execute(
            "SELECT tgname FROM pg_trigger WHERE tgenabled <> 'D' AND pg_table_is_visible(tgrelid)"
            if db.is_postgresql()
            else "SELECT name FROM sqlite_master WHERE type = 'trigger'"
        )
        present = {name for (name,) in cursor.fetchall()}
    return [name for name, _, _ in _triggers() if name not in present]


@contextmanager
def lifted() -> Iterator[None]:
    """For a migration that must rewrite log rows, and for emptying a test database."""
    with db.connection().cursor() as cursor:
        for name, table, _ in _triggers():
            cursor.execute(_drop(name, table))
    try:
        yield
    finally:
        install()


def _drop(name: str, table: str) -> str:
    return f"DROP TRIGGER IF EXISTS {name}" + (f" ON {table}" if db.is_postgresql() else "")


def _triggers() -> Iterator[tuple[str, str, str]]:
    """Name, table and definition. None fires on insert, so the hot path pays nothing."""
    for rule in RULES:
        table = rule.model._meta.db_table
        if db.is_postgresql():
            refuse = "EXECUTE FUNCTION provenance_refuse()"
            delete = f"BEFORE DELETE OR TRUNCATE ON {table} {refuse}"
            forbidden = rule.forbidden_update("IS NOT DISTINCT FROM")
        else:
            refuse = f"BEGIN SELECT RAISE(ABORT, '{table} is append-only'); END"
            delete = f"BEFORE DELETE ON {table} {refuse}"
            forbidden = rule.forbidden_update("IS")
        update = f"BEFORE UPDATE ON {table} FOR EACH ROW WHEN ({forbidden}) {refuse}"
        yield f"{table}_no_delete", table, delete
        yield f"{table}_no_update", table, update
