"""What the commands share: a ready installation, and errors in one line."""

from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import OperationalError

from coordination import installation
from provenance.actors import Actor
from runtime.errors import Refusal

OPERATOR = Actor.system("command")


class LocalCommand(BaseCommand):
    """A command that works on this installation's database, setting it up if need be."""

    requires_system_checks = []

    def prepare(self, options: dict[str, Any]) -> None:
        installation.prepare()

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            self.prepare(options)
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(f"{refusal.message} {refusal.hint or ''}".strip()) from None
        except OperationalError as error:
            reason = str(error).strip().splitlines()[0]
            raise CommandError(f"Cannot use the database: {reason}") from None
        except OSError as error:
            raise CommandError(str(error)) from None


class InspectingCommand(LocalCommand):
    """A command that must not vouch for an empty installation made in the wrong place."""

    def prepare(self, options: dict[str, Any]) -> None:
        installation.require()
        super().prepare(options)
