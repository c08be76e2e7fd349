import os
from typing import Any

from django.core.management.base import CommandError, CommandParser

from coordination.a2a import cards
from coordination.a2a.gateway import agents
from coordination.management.base import OPERATOR, LocalCommand
from coordination.models import GatewayAgent


class Command(LocalCommand):
    help = "Put an existing A2A agent behind the gateway, or take it away."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)

        add = actions.add_parser("add", help="Read an agent's card and start serving it.")
        add.add_argument("name")
        add.add_argument("--url", required=True, help="Of the agent's card, or its base URL.")
        add.add_argument(
            "--token-env", metavar="VARIABLE", help="Holds a bearer token that the agent requires."
        )
        add.add_argument(
            "--timeout",
            type=int,
            default=agents.DEFAULT_TIMEOUT_SECONDS,
            metavar="SECONDS",
            help="Fail a task after this long without progress (default: %(default)s).",
        )
        add.add_argument("--replace", action="store_true", help="Update an agent already added.")

        actions.add_parser("remove", help="Cancel its tasks and stop.").add_argument("name")
        actions.add_parser("list", help="Show the agents being served.")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        if action == "add":
            self._add(options)
        elif action == "remove":
            agents.remove(OPERATOR, options["name"])
            self.stdout.write(f"Removed {options['name']}.")
        else:
            for agent in GatewayAgent.objects.filter(removed_at_ms=None).order_by("name"):
                self.stdout.write(f"{agent.name}\t{cards.endpoint(agent)}\t{agent.endpoint}")

    def _add(self, options: dict[str, Any]) -> None:
        variable = options["token_env"]
        token = os.environ.get(variable, "").strip() if variable else ""
        if variable and not token:
            raise CommandError(f"The environment variable {variable} is not set.")
        name, url, timeout = options["name"], options["url"], options["timeout"]
        agent = agents.add(OPERATOR, name, url, token, timeout, replace=options["replace"])
        self.stdout.write(f"Added {name}. Callers reach it at {cards.endpoint(agent)}")
        self.stdout.write(f"To allow one: coordination principal grant NAME {agent.capability}")
