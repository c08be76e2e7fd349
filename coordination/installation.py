"""Making a data directory and a database ready for use, the first time and after an upgrade."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files import locks
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from provenance import keys
from provenance.models import SigningKey
from runtime import db, sql
from runtime.errors import NotFound
from runtime.secret_files import write_secret

ADMIN_USERNAME = "admin"
_ADVISORY_LOCK = 0x636F6F7264


def prepare() -> None:
    """Migrate, and make the keys if this is the first start. Safe to run at once in many places."""
    settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _exclusively():
        _ensure_secret_key()
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0)
        keys.ensure_first()


def exists() -> bool:
    """Whether `prepare` has ever run on this database. Asking creates nothing."""
    if not db.is_postgresql() and not Path(connection.settings_dict["NAME"]).exists():
        return False
    tables = connection.introspection.table_names()
    return SigningKey._meta.db_table in tables and SigningKey.objects.exists()


def require() -> None:
    """For commands whose answer about a new, empty installation would mislead."""
    if not exists():
        raise NotFound(
            "installation.not_found",
            f"There is no installation in {place()}.",
            hint="Run this where `serve` runs, with the same environment.",
        )


def place() -> str:
    name = connection.settings_dict["NAME"]
    return f"the database {name}" if db.is_postgresql() else str(Path(name).parent)


def ensure_admin() -> str | None:
    """Create the first user. Returns the password if one had to be made up."""
    with _exclusively():
        if User.objects.exists():
            return None
        chosen = os.environ.get("COORDINATION_ADMIN_PASSWORD")
        password = chosen or secrets.token_urlsafe(15)
        User.objects.create_superuser(ADMIN_USERNAME, "", password)
        return None if chosen else password


def _ensure_secret_key() -> None:
    path = settings.DATA_DIR / "secret_key"
    if not os.environ.get("COORDINATION_SECRET_KEY"):
        if not path.exists():
            write_secret(path, secrets.token_urlsafe(48))
        settings.SECRET_KEY = path.read_text().strip()


@contextmanager
def _exclusively() -> Iterator[None]:
    if db.is_postgresql():
        sql.run("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
        try:
            yield
        finally:
            sql.run("SELECT pg_advisory_unlock(%s)", [_ADVISORY_LOCK])
    else:
        with (settings.DATA_DIR / "install.lock").open("w") as file:
            locks.lock(file, locks.LOCK_EX)
            yield
