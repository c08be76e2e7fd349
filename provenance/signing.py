"""Ed25519 keys and signatures as they appear on the wire. Imports no Django."""

import base64
import binascii
from collections.abc import Mapping
from typing import Any, Self

import nacl.bindings
import nacl.exceptions
import nacl.utils

from runtime import canonical

PREFIX = "ed25519:"
KEY_BYTES = 32
SIGNATURE_BYTES = 64


def to_text(raw: bytes) -> str:
    return PREFIX + base64.b64encode(raw).decode()


def from_text(text: str, length: int = KEY_BYTES) -> bytes:
    """Read `ed25519:` and base64 in either alphabet, padded or not."""
    try:
        raw = decode_base64(text.removeprefix(PREFIX))
    except ValueError:
        raw = b""
    if not text.startswith(PREFIX) or len(raw) != length:
        raise ValueError(f"expected '{PREFIX}' followed by {length} bytes in base64")
    return raw


def decode_base64(text: str) -> bytes:
    bare = text.rstrip("=")
    try:
        return base64.b64decode(bare + "=" * (-len(bare) % 4), altchars=b"-_", validate=True)
    except binascii.Error as error:
        raise ValueError(f"not base64: {error}") from None


def encode_base64url(raw: bytes) -> str:
    return base64.urlsafe_b64encode(raw).rstrip(b"=").decode()


def key_id(public_key: bytes) -> str:
    return canonical.sha256_hex(public_key)[:16]


class Signer:
    """A private key. `seed` is the 32 bytes to keep secret."""

    def __init__(self, seed: bytes) -> None:
        self.seed = seed
        self.public_key, self._secret = nacl.bindings.crypto_sign_seed_keypair(seed)
        self.public_text = to_text(self.public_key)
        self.key_id = key_id(self.public_key)

    @classmethod
    def generate(cls) -> Self:
        return cls(nacl.utils.random(KEY_BYTES))

    def sign(self, message: bytes) -> bytes:
        return nacl.bindings.crypto_sign(message, self._secret)[:SIGNATURE_BYTES]

    def signed(self, document: Mapping[str, Any]) -> dict[str, Any]:
        """Add a `signature` over the canonical document with that member set to ""."""
        signature = self.sign(canonical.dumps({**document, "signature": ""}))
        return {**document, "signature": to_text(signature)}

    def compact_jws(self, header: Mapping[str, Any], claims: Mapping[str, Any]) -> str:
        signed = ".".join(encode_base64url(canonical.dumps(part)) for part in (header, claims))
        return f"{signed}.{encode_base64url(self.sign(signed.encode()))}"


def verify(public_key: bytes, message: bytes, signature: bytes) -> bool:
    if len(public_key) != KEY_BYTES or len(signature) != SIGNATURE_BYTES:
        return False
    try:
        nacl.bindings.crypto_sign_open(signature + message, public_key)
    except nacl.exceptions.BadSignatureError:
        return False
    return True


def is_signed_by(public_key: bytes, document: Mapping[str, Any]) -> bool:
    """Check a document made by `Signer.signed`."""
    try:
        signature = from_text(str(document.get("signature")), SIGNATURE_BYTES)
        return verify(public_key, canonical.dumps({**document, "signature": ""}), signature)
    except ValueError:
        return False
