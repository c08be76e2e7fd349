"""Bearer tokens. Only their digests are stored."""

import secrets

from runtime import canonical


def new(prefix: str) -> str:
    return f"{prefix}_{secrets.token_urlsafe(32)}"


def digest(token: str) -> str:
    # A token holds 256 random bits, so a fast unsalted hash is enough.
    return canonical.sha256_hex(token.encode())
