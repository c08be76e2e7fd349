from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from provenance import signing
from runtime.secret_files import write_secret


class Command(BaseCommand):
    help = "Make an agent's key pair: write the private key to FILE and print the public key."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        signer = signing.Signer.generate()
        try:
            write_secret(file, signing.to_text(signer.seed))
        except OSError as error:
            raise CommandError(f"Cannot write {file}: {error.strerror}.") from None
        self.stdout.write(signer.public_text)
