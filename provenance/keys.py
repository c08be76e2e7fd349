"""The key that signs manifests: its private half in the data directory, its public in the log."""

from pathlib import Path

from django.conf import settings

from provenance import signing
from provenance.models import SigningKey
from provenance.signing import Signer
from runtime import clock
from runtime.errors import Internal
from runtime.secret_files import write_secret


class KeyUnavailable(Internal):
    def __init__(self, message: str) -> None:
        super().__init__("signing.key_unavailable", message)


def ensure_first() -> None:
    """Make a key for a database that never had one. A lost key is never replaced."""
    if not SigningKey.objects.exists():
        signer = Signer.generate()
        write_secret(_path(signer.key_id), signing.to_text(signer.seed))
        SigningKey.objects.create(
            key_id=signer.key_id, public_key=signer.public_text, created_at_ms=clock.now_ms()
        )


def load_current() -> Signer:
    key = SigningKey.objects.get(retired_at_ms=None)
    try:
        return Signer(signing.from_text(_path(key.key_id).read_text().strip()))
    except (OSError, ValueError):
        raise KeyUnavailable(
            f"The signing key keys/{key.key_id}.key is missing from the data directory or "
            "unreadable; restore it from a backup."
        ) from None


def _path(key_id: str) -> Path:
    return Path(settings.DATA_DIR, "keys", f"{key_id}.key")
