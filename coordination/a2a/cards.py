"""Signed Agent Cards, for the server itself and for each agent behind the gateway."""

from typing import Any

import msgspec
from django.conf import settings

from coordination import __version__
from coordination.a2a import jws, wire
from coordination.a2a.operations import OPERATIONS
from coordination.models import GatewayAgent
from provenance.actors import Actor
from provenance.signing import Signer
from provenance.verify import EXTENSION_URI

DESCRIPTION_PATH = "ext/provable-coordination/v1"


def endpoint(agent: GatewayAgent | None) -> str:
    return f"{settings.PUBLIC_URL}/a2a" + (f"/agents/{agent.name}" if agent else "")


def build(
    agent: GatewayAgent | None, signer: Signer, caller: Actor | None = None
) -> dict[str, Any]:
    """With `caller`, the extended card, which also lists what that caller is granted."""
    config: dict[str, Any] = {
        "capability_classifier": f"{settings.PUBLIC_URL}/{DESCRIPTION_PATH}",
        "provenance_signer_pubkey": signer.public_text,
    }
    if caller:
        config |= {"acting_agent": caller.name, "grants": sorted(caller.grants)}
    interface = {
        "url": endpoint(agent),
        "protocolBinding": "JSONRPC",
        "protocolVersion": wire.PROTOCOL_VERSION,
    }
    card = {
        **(_identity_of(agent) if agent else _own_identity()),
        "supportedInterfaces": [interface],
        "capabilities": {
            "streaming": True,
            "pushNotifications": True,
            "extendedAgentCard": True,
            "extensions": [{"uri": EXTENSION_URI, "params": config}],
        },
        "securitySchemes": {"bearer": {"httpAuthSecurityScheme": {"scheme": "Bearer"}}},
        "securityRequirements": [{"schemes": {"bearer": {"list": []}}}],
    }
    # A2A's SDKs drop the extension's own two members before verifying, so these stay unsigned.
    return card | {
        "signatures": [jws.card_signature(card, signer)],
        "service_endpoint": endpoint(agent),
        "extensions": [{"uri": EXTENSION_URI, "required": False, "config": config}],
    }


def description() -> dict[str, Any]:
    """The extension as this server implements it."""
    return {
        "uri": EXTENSION_URI,
        "manifest_version": "1",
        "manifest": "In extensions[uri] of every JSON-RPC answer and stream frame. The Ed25519 "
        'signature covers its RFC 8785 form with signature set to "". request_sha and result_sha '
        "are the SHA-256 of the RFC 8785 request and of the result or error member.",
        "capability_envelope": "In params, in params.metadata[uri], or base64url-encoded in the "
        "Capability-Envelope header. Signed like a manifest, with a key registered to the caller.",
        "hydrate_log_rev": "In params or params.metadata[uri]: replays GetTask or a read.",
        "capabilities": {
            "read:workspace/NAME": "Read a workspace's rows, changes and tasks.",
            "write:workspace/NAME": "Write a workspace's rows and changes.",
            "attest:workspace/NAME": "Vouch for a change's commits, as CI does.",
            "read:room/SLUG": "Read a room's transcript.",
            "create:room/*": "Create rooms.",
            "delegate:agent/NAME": "Call an agent behind the gateway.",
            "audit:log/all": "Follow lineage through any record.",
        },
        "errors": {
            "-32005": "Beyond the grants or the envelope, or a required extension is unsupported.",
            "-32006": "The invariant in data.invariant does not hold.",
            "-32603": "The answer could not be signed.",
        },
        "operations": {
            name: {"writes": each.writes, "arguments": msgspec.json.schema(each.request_type)}
            for name, each in OPERATIONS.items()
        },
    }


def _own_identity() -> dict[str, Any]:
    return {
        "name": "Coordination",
        "description": "Shared rows, room transcripts and cohort checks, with a signed provenance "
        'manifest on every answer. Send a data part {"operation": SKILL_ID, ...}; plain text is '
        "kept as a note in your workspace.",
        "version": __version__,
        "documentationUrl": f"{settings.PUBLIC_URL}/{DESCRIPTION_PATH}",
        "defaultInputModes": ["application/json", "text/plain"],
        "defaultOutputModes": ["application/json"],
        "skills": [
            {
                "id": name,
                "name": name,
                "description": (each.function.__doc__ or name).partition("\n")[0],
                "tags": [name.partition(".")[0], "write" if each.writes else "read"],
            }
            for name, each in OPERATIONS.items()
        ],
    }


def _identity_of(agent: GatewayAgent) -> dict[str, Any]:
    card = agent.card
    return {
        "name": card.name,
        "description": card.description,
        "version": card.version,
        "defaultInputModes": card.default_input_modes,
        "defaultOutputModes": card.default_output_modes,
        "skills": msgspec.to_builtins(card.skills),
    }
