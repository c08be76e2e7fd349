"""A receipt's envelope: a compact JWS over canonical JSON, chained by the hash of its text."""

from collections.abc import Iterable, Mapping
from typing import Any

from provenance import signing
from runtime import canonical

TYPE = "grp-receipt+jwt"


def sign(claims: Mapping[str, Any], signer: signing.Signer) -> str:
    return signer.compact_jws({"alg": "EdDSA", "typ": TYPE, "kid": signer.key_id}, claims)


def receipt_hash(receipt: str) -> str:
    return "sha256:" + canonical.sha256_hex(receipt.encode())


def verified_claims(receipt: str, keys: Iterable[bytes]) -> Any:
    """The claims of a receipt that one of `keys` signed. Raises ValueError otherwise."""
    segments = receipt.split(".")
    decoded = [signing.decode_base64(segment) for segment in segments]
    if len(segments) != 3 or [signing.encode_base64url(raw) for raw in decoded] != segments:
        raise ValueError("it is not a compact JWS")
    header, claims, signature = decoded
    signed = receipt.rpartition(".")[0].encode()
    if not any(signing.verify(key, signed, signature) for key in keys):
        raise ValueError("its signature does not match the key")
    match canonical.loads(header):
        case {"alg": "EdDSA", "typ": kind} if kind == TYPE:
            return canonical.loads(claims)
    raise ValueError(f"its header does not say EdDSA and {TYPE}")
