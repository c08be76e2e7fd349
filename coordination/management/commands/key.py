from typing import Any

from django.core.management.base import CommandParser

from coordination.management.base import OPERATOR, LocalCommand
from provenance import keys, log
from provenance.models import SigningKey
from runtime import clock


class Command(LocalCommand):
    help = "Show or replace the key that signs manifests, checkpoints and receipts."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("list", help="Print the public keys, the current one last.")
        rotate = actions.add_parser("rotate", help="Sign with a new key from now on.")
        rotate.add_argument(
            "--lost", action="store_true", help="the old key is gone, so it cannot endorse the new"
        )

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        if action == "list":
            for key in SigningKey.objects.order_by("number"):
                state = (
                    f"retired {clock.iso(key.retired_at_ms)}" if key.retired_at_ms else "current"
                )
                self.stdout.write(f"{key.key_id}  {key.public_key}  {state}")
        else:
            lost = options["lost"]
            entry = log.perform(
                OPERATOR, "key.rotate", lambda call: keys.rotate(call, lost=lost), {"lost": lost}
            ).result
            self.stdout.write(f"Now signing with key {entry['key_id']}: {entry['public_key']}")
            if lost:
                self.stdout.write("The old key did not endorse it: give it to every verifier.")
