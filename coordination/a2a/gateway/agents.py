"""Registering the agents behind the gateway."""

import asyncio
import re
from typing import Any
from urllib.parse import urlsplit

from coordination.a2a import upstream
from coordination.a2a.gateway import cancel
from coordination.models import GatewayAgent
from provenance import capabilities, log
from provenance.actors import Actor
from provenance.authority import Authority
from provenance.calls import Call
from runtime.errors import Conflict, Invalid, NotFound, Refusal

DEFAULT_TIMEOUT_SECONDS = 300
MAX_TIMEOUT_SECONDS = 7 * 24 * 60 * 60


def add(
    actor: Actor,
    name: str,
    url: str,
    token: str = "",
    timeout_seconds: int = DEFAULT_TIMEOUT_SECONDS,
    *,
    replace: bool = False,
) -> GatewayAgent:
    """Read the card at or under `url`, which may be private: the operator vouches for it."""
    _check(name, url, token, timeout_seconds)
    try:
        card, interface = asyncio.run(upstream.discover(url, token))
    except upstream.UpstreamFailure as failure:
        raise Refusal(failure.reason, f"Cannot use the card at {url}. {failure}") from None

    def write(call: Call) -> dict[str, Any]:
        call.revision()
        agent = GatewayAgent.objects.filter(name=name).first()
        if agent and agent.removed_at_ms is None and not replace:
            raise Conflict("agent.exists", f"There is already an agent named {name}.")
        agent = agent or GatewayAgent(name=name)
        agent.endpoint, agent.tenant, agent.card = interface.url, interface.tenant, card
        agent.token, agent.timeout_seconds = token, timeout_seconds
        agent.removed_at_ms = None
        return _save(call, agent)

    log.perform(actor, "agents.add", write, {"name": name})
    return GatewayAgent.objects.get(name=name)


def remove(actor: Actor, name: str) -> None:
    """Refuse new messages and cancel what is running. Its tasks stay readable."""

    def write(call: Call) -> dict[str, Any]:
        call.revision()
        agent = active(_stored(name))
        agent.removed_at_ms = call.now_ms
        return _save(call, agent)

    log.perform(actor, "agents.remove", write, {"name": name})
    cancel.cancel_all(actor, agent=name)


def named(in_force: Authority, name: str) -> GatewayAgent:
    return in_force.remember(("agent", name), lambda: _stored(name))


def active(agent: GatewayAgent) -> GatewayAgent:
    if agent.removed_at_ms is not None:
        raise NotFound("agent.removed", f"The agent {agent.name} has been removed.")
    return agent


def _stored(name: str) -> GatewayAgent:
    agent = GatewayAgent.objects.filter(name=name).first()
    if agent is None:
        raise NotFound("agent.not_found", f"There is no agent named {name}.")
    return agent


def _check(name: str, url: str, token: str, timeout_seconds: int) -> None:
    if not re.fullmatch(capabilities.NAME, name):
        raise Invalid(f"{name!r} is not an agent's name: use lower-case letters, digits, hyphens.")
    if not _is_plain_http_url(url):
        raise Invalid("Give a valid http:// or https:// URL, without a user name or password.")
    if not re.fullmatch(r"[!-~]*", token):
        raise Invalid("The agent's token may hold only printable ASCII, without spaces.")
    if not 1 <= timeout_seconds <= MAX_TIMEOUT_SECONDS:
        raise Invalid(f"The timeout must be between 1 and {MAX_TIMEOUT_SECONDS} seconds.")


def _is_plain_http_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_address = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return has_address and parts.scheme in ("http", "https") and parts.username is None


def describe(agent: GatewayAgent) -> dict[str, Any]:
    return {
        "name": agent.name,
        # A query string may hold a key.
        "endpoint": urlsplit(agent.endpoint)._replace(query="").geturl(),
        "title": agent.card.name,
        "version": agent.card.version,
        "timeout_seconds": agent.timeout_seconds,
        "removed": agent.removed_at_ms is not None,
    }


def _save(call: Call, agent: GatewayAgent) -> dict[str, Any]:
    agent.save()
    call.capability = f"manage:agent/{agent.name}"
    call.put(agent.address, content := describe(agent))
    call.change_authority()
    return content
