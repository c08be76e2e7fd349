import json
from typing import Any

from django.core.management.base import CommandParser

from coordination.management.base import OPERATOR, LocalCommand
from provenance import log, principals
from provenance.principals import NewPrincipal


class Command(LocalCommand):
    help = "Add an agent or a person, or change what they may do."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)

        add = actions.add_parser("add", help="Add a principal and print its token, once.")
        add.add_argument("name")
        add.add_argument("--human", action="store_true")
        add.add_argument("--email", action="append", default=[])
        add.add_argument("--public-key", action="append", default=[], metavar="ed25519:…")
        add.add_argument("--grant", action="append", default=[], metavar="CAP")
        add.add_argument("--json", action="store_true")

        grant = actions.add_parser("grant", help="Give a principal one more capability.")
        grant.add_argument("name")
        grant.add_argument("capability")

        revoke = actions.add_parser("revoke", help="Withdraw a capability, or the principal.")
        revoke.add_argument("name")
        revoke.add_argument("capability", nargs="?")

    def handle(self, *args: Any, action: str, name: str, **options: Any) -> None:
        if action == "add":
            self._add(name, options)
            return
        change = principals.grant if action == "grant" else principals.revoke
        capability = options["capability"]
        changed = log.perform(
            OPERATOR,
            f"principals.{action}",
            lambda call: change(call, name, capability),
            {"name": name, "capability": capability},
        ).result
        grants = ", ".join(changed["grants"]) or "nothing"
        self.stdout.write(
            f"{name} is revoked." if changed["revoked"] else f"{name} holds {grants}."
        )

    def _add(self, name: str, options: dict[str, Any]) -> None:
        new = NewPrincipal(
            name, options["human"], options["email"], options["public_key"], options["grant"]
        )
        token = principals.new_token()
        added = log.perform(
            OPERATOR, "principals.add", lambda call: principals.add(call, new, token), new
        ).result
        if options["json"]:
            self.stdout.write(json.dumps({"principal": name, "token": token}))
        else:
            self.stdout.write(f"Added {name}, holding {', '.join(added['grants'])}.")
            self.stdout.write(f"Its token, which is not shown again:\n{token}")
