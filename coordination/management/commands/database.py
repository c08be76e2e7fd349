from pathlib import Path
from typing import Any

from django.core.management import call_command
from django.core.management.base import CommandError, CommandParser

from coordination import databases, installation
from coordination.management.base import LocalCommand
from runtime import db


class Command(LocalCommand):
    help = "Back up this installation, or move it from the embedded database to PostgreSQL."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        backup = actions.add_parser("backup", help="Copy the database and keys, while serving.")
        backup.add_argument("directory", type=Path)
        actions.add_parser("move", help="Move the embedded database to DATABASE_URL.")

    def prepare(self, options: dict[str, Any]) -> None:
        # A backup must not migrate what it is meant to preserve; a move brings its own keys.
        if options["action"] == "backup":
            installation.require()

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        if action == "backup":
            databases.back_up(options["directory"])
            self.stdout.write(f"Backed up to {options['directory']}. It holds the signing keys.")
            return
        if not db.is_postgresql():
            raise CommandError("Set DATABASE_URL to the empty PostgreSQL database to move to.")
        call_command("migrate", verbosity=0)
        self.stdout.write(f"Moved {databases.move_embedded()} rows. Now run `log check`.")
