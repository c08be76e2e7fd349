import secrets
from typing import Any

import httpx
from django.conf import settings
from django.core.management.base import CommandError, CommandParser
from django.urls import reverse
from rich.console import Console

from coordination import installation
from coordination.admin.sections import url_of
from coordination.client import NotVerified, Refused
from coordination.client.a2a import advertised_key
from coordination.demo import in_a_room, over_a2a
from coordination.demo.stage import Agent, OffScript, Stage
from coordination.management.base import OPERATOR, LocalCommand
from provenance import keys, log, principals
from provenance.models import Manifest
from provenance.signing import Signer
from rooms.models import Room


class Command(LocalCommand):
    help = "Enrol three agents, and play a short story with them against the running server."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--url", help="Default: this installation's public URL.")

    def prepare(self, options: dict[str, Any]) -> None:
        """The server has done that. Where there is none, this must leave nothing behind."""

    def handle(self, *args: Any, url: str | None, **options: Any) -> None:
        url = (url or settings.PUBLIC_URL).rstrip("/")
        try:
            self._play(self._set_stage(url))
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise CommandError(f"No answer from {url} ({error}). Is the server running?") from None
        except (Refused, NotVerified, OffScript) as error:
            raise CommandError(f"The demo stopped: {error}") from None

    def _set_stage(self, url: str) -> Stage:
        server_key = advertised_key(url)
        if not installation.exists() or server_key != keys.current().public_key:
            raise CommandError(
                f"The server at {url} uses another database. Run this where it was started, "
                "with the same COORDINATION_DATA_DIR and DATABASE_URL."
            )
        workspace = f"demo-{secrets.token_hex(3)}"
        agents = [_enrol(name, workspace) for name in in_a_room.REMARKS]
        return Stage(url, server_key, workspace, agents, Console(soft_wrap=True, highlight=False))

    def _play(self, stage: Stage) -> None:
        slug = in_a_room.play(stage)
        written = over_a2a.rows(stage)
        over_a2a.cohort(stage)
        over_a2a.inclusion(stage, written)
        stage.scene("See what happened")
        manifest = Manifest.objects.get(manifest_id=written.manifest["manifest_id"])
        stage.tell(f"The room: {stage.url}{url_of(Room.objects.get(slug=slug))}")
        stage.tell(f"The row and its trail: {stage.url}{url_of(manifest)}")
        stage.tell(f"Every manifest: {stage.url}{reverse('admin:provenance_manifest_changelist')}")


def _enrol(name: str, workspace: str) -> Agent:
    principal = f"{workspace}-{name.lower()}"
    agent = Agent(
        name, principal, f"{principal}@example.com", principals.new_token(), Signer.generate()
    )
    new = principals.NewPrincipal(
        principal,
        emails=[agent.email],
        public_keys=[agent.key.public_text],
        grants=[f"{verb}:workspace/{workspace}" for verb in ("read", "write")],
    )
    log.perform(
        OPERATOR, "principals.add", lambda call: principals.add(call, new, agent.token), new
    )
    return agent
