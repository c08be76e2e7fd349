"""Choosing a GRP version. Only discovery and one header differ: the guards are the same."""

from typing import Any

from runtime.errors import Conflict

ACCEPT_HEADER = "X-GRP-Accept-Protocol"
BASE = "0.1"
LATEST = "0.2"


def negotiate(accepted: str | None) -> str:
    """The newest version that the client lists. Clients of 0.1 predate the header."""
    if accepted is None:
        return BASE
    listed = [version.strip() for version in accepted.split(",")]
    for version in (LATEST, BASE):
        if version in listed:
            return version
    raise Conflict(
        "protocol.version_unsupported",
        f"This host speaks GRP {BASE} and {LATEST}, and {ACCEPT_HEADER} lists neither.",
        supported_versions=[BASE, LATEST],
    )


def headers(version: str) -> dict[str, str]:
    return {"X-GRP-Protocol-Version": version, "Vary": ACCEPT_HEADER}


def declaration(version: str) -> dict[str, Any]:
    """The members of discovery's `metadata` that tell a client to send the coordination guards."""
    if version == BASE:
        return {"experimental_coordination_state": {"status": "experimental"}}
    # Clients compare each of these exactly.
    return {
        "coordination": {
            "version": LATEST,
            "status": "candidate",
            "profile": "rest-token",
            "transports": ["rest"],
            "mutation_auth": ["participant_token"],
            "mandate_mutations": False,
            "mcp_tools": False,
        }
    }
