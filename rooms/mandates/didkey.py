"""`did:key` identifiers, each of which spells out one Ed25519 public key."""

from provenance.signing import KEY_BYTES

PREFIX = "did:key:z"
_ALPHABET = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
_ED25519_CODEC = b"\xed\x01"
_DIGITS = 47


def encode(public_key: bytes) -> str:
    number = int.from_bytes(_ED25519_CODEC + public_key)
    return PREFIX + "".join(_ALPHABET[number // 58**n % 58] for n in reversed(range(_DIGITS)))


def decode(did: str) -> bytes | None:
    """The key, or None unless `did` is exactly how `encode` spells an Ed25519 key."""
    number = 0
    for digit in did.removeprefix(PREFIX)[:_DIGITS]:
        number = number * 58 + _ALPHABET.find(digit)
    public_key = (number % 256**KEY_BYTES).to_bytes(KEY_BYTES)
    return public_key if encode(public_key) == did else None
