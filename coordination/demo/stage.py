"""The demo's agents, and its narrator."""

from dataclasses import dataclass

from rich.console import Console
from rich.markup import escape

from coordination.client import A2AClient, Host
from provenance.signing import Signer


class OffScript(Exception):
    """The server did something that the story says it cannot."""


@dataclass(frozen=True)
class Agent:
    name: str
    principal: str
    email: str
    token: str
    key: Signer


@dataclass(frozen=True)
class Stage:
    url: str
    server_key: str
    workspace: str
    agents: list[Agent]
    console: Console

    def host(self, agent: Agent) -> Host:
        return Host(self.url, agent.token, server_key=self.server_key)

    def a2a(self, agent: Agent, *more_capabilities: str) -> A2AClient:
        declared = [f"read:workspace/{self.workspace}", f"write:workspace/{self.workspace}"]
        return A2AClient(
            self.url,
            agent.token,
            server_key=self.server_key,
            key=agent.key,
            capabilities=[*declared, *more_capabilities],
        )

    def scene(self, title: str) -> None:
        self.console.print(f"\n[bold]{escape(title)}[/]")

    def tell(self, line: str, proof: str = "") -> None:
        self.console.print(f"  {escape(line)}" + (f" [green]({escape(proof)})[/]" if proof else ""))
