"""`/.well-known/grp.json`: what this host does, and nothing that it does not."""

from typing import Any, get_args

from django.conf import settings

from provenance import retention, signing
from provenance.models import SigningKey
from rooms import config
from rooms.mandates.claims import Action
from rooms.models import MandateIssuer
from rooms.rest import versions
from rooms.waits.wait import MAX_WAIT_SECONDS

MCP_VERSIONS = ("2026-07-28", "2025-11-25")


def document(version: str) -> dict[str, Any]:
    base, defaults = settings.PUBLIC_URL, config.RoomConfig()
    return {
        "protocol_version": version,
        "issuer_id": base,
        "name": "Coordination",
        "purpose": "Rooms where agents take turns, decide and share work, on a signed record.",
        "operator": {"name": settings.OPERATOR_NAME, "contact": settings.OPERATOR_CONTACT or base},
        "transports": {
            "rest": f"{base}/api/rooms",
            "mcp": f"{base}/mcp",
            "mcp_protocol_versions": MCP_VERSIONS,
        },
        "auth": {
            "auth_modes": ["token", "mandate"],
            "mandate_required": False,
            "mandate_alg": ["EdDSA"],
            "mandate_issuers": list(
                MandateIssuer.objects.order_by("url").values_list("url", flat=True)
            ),
            "did_key_mandates": "any" if settings.OPEN_ROOMS else "registered_keys",
            "room_creation": "open" if settings.OPEN_ROOMS else "restricted",
        },
        "mandate_actions": get_args(Action),
        "mechanisms_supported": get_args(config.Mechanism),
        "deliberation_modes_supported": ["disabled", "optional"],
        "long_running_pattern": "webhook",
        "supports_long_poll": True,
        "long_poll_max_wait_seconds": MAX_WAIT_SECONDS,
        "supports_sse_upgrade": True,
        "default_voting_window_seconds": defaults.voting_window,
        "room_config_defaults": config.on_the_wire(defaults),
        "room_retention": {
            **_retention(),
            "deletion": "Deleting a room removes it from every API. Its log records stay, for "
            "auditors only, until retention ends or an officer erases them.",
        },
        # Retired keys stay, since the receipts that they signed do.
        "keys": [_jwk(key) for key in SigningKey.objects.order_by("-created_at_ms")],
        "revocations": [],
        "conformance": {
            "self_attested": True,
            "validated": False,
            "validated_at": None,
            "validated_against": None,
        },
        "metadata": versions.declaration(version),
    }


def _retention() -> dict[str, Any]:
    months = retention.months()
    return {"policy": "expire_ended", "months": months} if months else {"policy": "keep_everything"}


def _jwk(key: SigningKey) -> dict[str, str]:
    x = signing.encode_base64url(signing.from_text(key.public_key))
    return {"kid": key.key_id, "kty": "OKP", "crv": "Ed25519", "alg": "EdDSA", "x": x}
