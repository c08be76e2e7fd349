from django.core.management.base import BaseCommand

from coordination import verify


class Command(BaseCommand):
    """Lists `verify` in the help. `coordination.cli` runs it, without loading Django."""

    def print_help(self, prog_name: str, subcommand: str) -> None:
        verify.main(["--help"])
