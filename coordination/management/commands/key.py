from typing import Any

from django.core.management.base import CommandParser

from coordination.management.base import OPERATOR, LocalCommand
from provenance import keys, log, signing
from provenance.models import SigningKey
from runtime import clock


class Command(LocalCommand):
    help = "Show or replace the key that signs manifests, checkpoints and receipts."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("list", help="Print the public keys, the current one last.")
        actions.add_parser("generate", help=f"Print a new private key for {keys.VARIABLE}.")
        rotate = actions.add_parser("rotate", help="Sign with a new key from now on.")
        rotate.add_argument(
            "--lost", action="store_true", help="the old key is gone, so it cannot endorse the new"
        )

    def needs_installation(self, options: dict[str, Any]) -> bool:
        # A key for the environment is made before the first start, which would make its own.
        return bool(options["action"] != "generate")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        if action == "generate":
            self.stdout.write(signing.to_text(signing.Signer.generate().seed))
        elif action == "list":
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
