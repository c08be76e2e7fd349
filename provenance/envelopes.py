"""Capability envelopes: the caller's signed limit on what one call may do."""

from functools import lru_cache
from typing import Annotated, Any

import msgspec
from django.conf import settings

from provenance import signing
from provenance.calls import Call
from provenance.capabilities import NotPermitted
from runtime import canonical

MAX_CACHED_BYTES = 1024
MAX_TTL_SECONDS = 24 * 60 * 60
MAX_CLOCK_SKEW_MS = 5 * 60 * 1000
MAX_BYTES = 16 * 1024


class Envelope(msgspec.Struct, frozen=True):
    capabilities: frozenset[str]
    ttl_seconds: Annotated[int, msgspec.Meta(ge=0)]
    issued_at_ms: int
    signature: str
    audience: str | None = None


def apply(call: Call, document: Any) -> None:
    """Bound the call by this envelope (None if it came without one), or refuse it."""
    principal = call.actor.principal
    if document is None:
        if principal and principal.requires_envelope:
            raise NotPermitted("envelope.required", "This principal must send an envelope.")
        return
    encoded = canonical.dumps(document)
    call.envelope_sha = canonical.sha256_hex(encoded)
    if len(encoded) > MAX_BYTES:
        raise NotPermitted("envelope.malformed", f"The envelope is over {MAX_BYTES} bytes.")
    verified = _verified_once if len(encoded) <= MAX_CACHED_BYTES else _verified
    envelope = verified(encoded, tuple(principal.public_keys if principal else ()))
    _check_validity(envelope, call.now_ms)
    for capability in envelope.capabilities:
        if not call.actor.holds(capability):
            raise NotPermitted(
                "envelope.beyond_grants",
                f"The envelope declares {capability}, which is not granted.",
            )
    call.declared = envelope.capabilities


def _verified(encoded: bytes, public_keys: tuple[str, ...]) -> Envelope:
    document = msgspec.json.decode(encoded)
    try:
        envelope = msgspec.convert(document, Envelope)
        signature = signing.from_text(envelope.signature, signing.SIGNATURE_BYTES)
    except ValueError as error:
        raise NotPermitted("envelope.malformed", f"The envelope is malformed: {error}.") from None
    del document["signature"]
    forms = (canonical.dumps({**document, "signature": ""}), canonical.dumps(document))
    if not any(
        signing.verify(signing.from_text(key), form, signature)
        for key in public_keys
        for form in forms
    ):
        raise NotPermitted(
            "envelope.bad_signature", "No key registered to the caller signed this envelope."
        )
    return envelope


# Agents reuse an envelope for its lifetime.
_verified_once = lru_cache(maxsize=4096)(_verified)


def _check_validity(envelope: Envelope, now_ms: int) -> None:
    if envelope.ttl_seconds > MAX_TTL_SECONDS:
        raise NotPermitted("envelope.ttl_too_long", "An envelope may live for a day at most.")
    if envelope.issued_at_ms > now_ms + MAX_CLOCK_SKEW_MS:
        raise NotPermitted("envelope.not_yet_valid", "The envelope is dated in the future.")
    if now_ms > envelope.issued_at_ms + envelope.ttl_seconds * 1000:
        raise NotPermitted("envelope.expired", "The envelope has expired.")
    if envelope.audience not in (None, settings.PUBLIC_URL):
        raise NotPermitted("envelope.wrong_audience", "The envelope is for another server.")
