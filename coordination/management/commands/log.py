from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from coordination.management.base import InspectingCommand
from provenance import integrity
from provenance.verify import saved
from runtime.wording import counted


class Command(InspectingCommand):
    help = "Check the log against its signatures, its tree and the live tables."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        check = actions.add_parser("check", help="Name every fault, and exit with 1 if any.")
        check.add_argument(
            "--checkpoint",
            type=Path,
            metavar="FILE",
            help="one you kept, which the log must extend",
        )

    def handle(self, *args: Any, checkpoint: Path | None, **options: Any) -> None:
        check = integrity.check(saved.text(checkpoint.read_bytes()) if checkpoint else None)
        for finding in check.findings:
            self.stdout.write(saved.printable(finding))
        if not check.ok:
            raise CommandError(f"The check found {counted(len(check.findings), 'fault')}.")
        self.stdout.write(
            f"The log is intact: {counted(check.rev, 'revision')} "
            f"and {counted(check.manifests, 'manifest')}."
        )
