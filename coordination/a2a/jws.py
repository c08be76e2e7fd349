"""The two JSON Web Signatures in use: on Agent Cards, and on callers' self-signed tokens."""

from collections.abc import Iterable
from typing import Any, Literal

import msgspec

from provenance import signing
from runtime import canonical
from runtime.errors import Unauthenticated

MAX_TOKEN_LIFE_MS = 60 * 60 * 1000
MAX_CLOCK_SKEW_MS = 5 * 60 * 1000


def card_signature(card: dict[str, Any], signer: signing.Signer) -> dict[str, str]:
    """A detached JWS over the card as A2A's SDKs see it, which is without its empty values."""
    header = {"alg": "EdDSA", "typ": "JOSE", "kid": signer.key_id}
    protected = signing.encode_base64url(canonical.dumps(header))
    payload = signing.encode_base64url(canonical.dumps(_pruned(card)))
    signature = signer.sign(f"{protected}.{payload}".encode())
    return {"protected": protected, "signature": signing.encode_base64url(signature)}


def _pruned(value: object) -> object:
    if isinstance(value, dict):
        members = {name: _pruned(member) for name, member in value.items()}
        return {name: member for name, member in members.items() if member is not None} or None
    if isinstance(value, list):
        return [item for item in map(_pruned, value) if item is not None] or None
    return None if value == "" else value


class _Header(msgspec.Struct):
    alg: Literal["EdDSA"]


class Claims(msgspec.Struct):
    """`iat` and `exp` are in milliseconds, as the extension authors' client writes them."""

    sub: str
    iat: int
    exp: int
    caps: list[str] = []


class SelfSignedToken:
    """A JWT that a principal signs with one of its registered keys."""

    def __init__(self, text: str) -> None:
        try:
            header, claims, signature = map(signing.decode_base64, text.split("."))
            msgspec.convert(canonical.loads(header), _Header)
            self.claims = msgspec.convert(canonical.loads(claims), Claims)
        except (ValueError, msgspec.ValidationError) as error:
            raise _refusal(f"it is not an EdDSA JWT with sub, iat and exp ({error})") from None
        self._signed = text.rpartition(".")[0].encode()
        self._signature = signature

    def check(self, public_keys: Iterable[bytes], now_ms: int) -> None:
        if not any(signing.verify(key, self._signed, self._signature) for key in public_keys):
            raise _refusal("it is not signed by a key registered to its subject")
        if self.claims.exp <= now_ms:
            raise _refusal("it has expired (iat and exp are in milliseconds)")
        if self.claims.iat > now_ms + MAX_CLOCK_SKEW_MS:
            raise _refusal("it is issued in the future")
        if self.claims.exp - self.claims.iat > MAX_TOKEN_LIFE_MS:
            raise _refusal("it is valid for more than an hour")


def _refusal(why: str) -> Unauthenticated:
    return Unauthenticated("auth.invalid_token", f"The token is refused: {why}.")
