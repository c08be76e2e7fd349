"""An agent's own key, and the server's."""

from pathlib import Path

from provenance import signing
from provenance.signing import Signer
from provenance.verify import Keyring


def load_key(path: str | Path) -> Signer:
    """Read a private key written by `coordination keygen`."""
    return Signer(signing.from_text(Path(path).read_text(encoding="utf-8-sig").strip()))


def pinned(server_key: str | Keyring) -> Keyring:
    return Keyring.of(server_key) if isinstance(server_key, str) else server_key
