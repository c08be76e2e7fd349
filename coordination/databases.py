"""Copying an installation: to a backup, or from the embedded database to PostgreSQL."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management.color import no_style
from django.db import OperationalError, connection, connections, models
from django.db.migrations.recorder import MigrationRecorder

from provenance.models import SigningKey
from runtime import db
from runtime.errors import Conflict, NotFound, Refusal

DUMP_NAME = "coordination.pgdump"

_EMBEDDED = "embedded"


def back_up(directory: Path) -> None:
    """Write a consistent copy of a running installation into a new directory."""
    directory.mkdir(mode=0o700, parents=True)
    if db.is_postgresql():
        _dump(directory / DUMP_NAME)
    else:
        with connection.cursor() as cursor:
            cursor.execute("VACUUM INTO %s", [str(directory / settings.EMBEDDED_DATABASE.name)])
    # After the database, so that a key made meanwhile is one too many and never one too few.
    for name, copy in (("keys", shutil.copytree), ("secret_key", shutil.copy2)):
        if (settings.DATA_DIR / name).exists():
            copy(settings.DATA_DIR / name, directory / name)


def _dump(path: Path) -> None:
    # Django's own client knows how to pass these settings on, with the password kept off argv.
    (_, *arguments), env = connection.client.settings_to_cmd_args_env(connection.settings_dict, [])
    command = ["pg_dump", "--format=custom", f"--file={path}", *arguments]
    dumped = subprocess.run(command, env=os.environ | (env or {}), capture_output=True, text=True)
    if dumped.returncode:
        raise Refusal("backup.failed", dumped.stderr.strip())


def move_embedded() -> int:
    """Copy every row of the embedded database into the migrated, unused PostgreSQL database."""
    path: Path = settings.EMBEDDED_DATABASE
    if not path.exists():
        raise NotFound("move.no_source", f"There is no embedded database at {path}.")
    if SigningKey.objects.exists():
        raise Conflict("move.target_in_use", "That database has been used; give an empty one.")
    tables = list(apps.get_models(include_auto_created=True))
    with _embedded_alone(path), db.writing(), connection.cursor() as cursor:
        for model in tables:
            # Only what migrating seeded, such as groups and the counter.
            if model._base_manager.exists():
                cursor.execute(f"DELETE FROM {model._meta.db_table}")
        moved = sum(map(_copy, tables))
        for statement in connection.ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)
    # Left in place, it could be served again, and one key would sign two histories.
    path.rename(path.with_suffix(".moved"))
    return moved


@contextmanager
def _embedded_alone(path: Path) -> Iterator[None]:
    options = {
        "init_command": "PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT",
        "timeout": 1,
    }
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": path, "OPTIONS": options}
    connections.settings[_EMBEDDED] = connections.configure_settings({"default": database})[
        "default"
    ]
    source = connections[_EMBEDDED]
    try:
        source.ensure_connection()
    except OperationalError:
        raise Conflict("move.source_in_use", "Stop the embedded server first.") from None
    try:
        applied = (set(MigrationRecorder(c).applied_migrations()) for c in (source, connection))
        if next(applied) != next(applied):
            raise Conflict("move.other_version", "Start this version once without DATABASE_URL.")
        yield
    finally:
        source.close()


def _copy(model: type[models.Model]) -> int:
    """PostgreSQL reads each value as SQLite stores it, so no model instance is needed."""
    table = model._meta.db_table
    stored = (field for field in model._meta.concrete_fields if not field.generated)
    columns = ", ".join(f'"{field.column}"' for field in stored)
    with connection.cursor() as cursor, connection.wrap_database_errors:
        with cursor.copy(f"COPY {table} ({columns}) FROM STDIN") as target:
            for row in connections[_EMBEDDED].connection.execute(f"SELECT {columns} FROM {table}"):
                target.write_row(row)
        return int(cursor.rowcount)
