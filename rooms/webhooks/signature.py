"""The `Webhook-Signature` header. The time is signed too, so a receiver can refuse replays."""

import hmac


def sign(secret: str, body: bytes, timestamp: int) -> str:
    digest = hmac.digest(secret.encode(), b"%d.%b" % (timestamp, body), "sha256")
    return f"t={timestamp},v1={digest.hex()}"
