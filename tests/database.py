"""Putting the test database back as it was just after migration, faster than a flush."""

import sqlite3

import pytest
from django.conf import settings
from django.db import connection, transaction

ON_POSTGRESQL = "postgresql" in settings.DATABASES["default"]["ENGINE"]

needs_postgresql = pytest.mark.skipif(
    not (ON_POSTGRESQL and settings.REDIS_URL), reason="needs DATABASE_URL and REDIS_URL"
)


def fresh_copy():
    """Remember the database's contents, and return the function that restores them."""
    connection.ensure_connection()
    return _copy_postgresql() if ON_POSTGRESQL else _copy_sqlite()


def disconnect_others():
    """Pool threads keep their connections, and PostgreSQL drops no database that is in use."""
    if ON_POSTGRESQL:
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                " WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )


def _copy_sqlite():
    copy = sqlite3.connect(":memory:")
    connection.connection.backup(copy)

    def restore():
        connection.ensure_connection()
        copy.backup(connection.connection)

    return restore


def _copy_postgresql():
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT table_name, string_agg(quote_ident(column_name), ', ')"
            " FROM information_schema.columns"
            " WHERE table_schema = 'public' AND is_generated = 'NEVER' GROUP BY table_name"
        )
        tables = dict(cursor.fetchall())
        cursor.execute("DROP SCHEMA IF EXISTS fresh CASCADE; CREATE SCHEMA fresh")
        cursor.execute(";".join(f"CREATE TABLE fresh.{name} AS TABLE {name}" for name in tables))
    script = ";".join(
        f"DELETE FROM {name}; INSERT INTO {name} ({columns}) SELECT {columns} FROM fresh.{name}"
        for name, columns in tables.items()
    )

    def restore():
        with transaction.atomic(), connection.cursor() as cursor:
            # As a replica, the session fires no triggers: neither foreign keys nor append-only.
            cursor.execute(f"SET LOCAL session_replication_role = replica; {script}")

    return restore
