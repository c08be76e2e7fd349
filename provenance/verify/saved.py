"""Read files as people save them: in UTF-8 or UTF-16, with or without a byte order mark."""

import json
from pathlib import Path
from typing import Any

from provenance.verify.archive import MAX_PIECE_BYTES
from provenance.verify.errors import NotVerified
from runtime import canonical


def read(path: Path) -> bytes:
    with path.open("rb") as file:
        saved = file.read(MAX_PIECE_BYTES + 1)
    if len(saved) > MAX_PIECE_BYTES:
        raise NotVerified(f"{path} is larger than {MAX_PIECE_BYTES >> 20} MiB.")
    return saved


def text(saved: bytes) -> str:
    return saved.decode(json.detect_encoding(saved), errors="replace")


def document(saved: bytes, what: str) -> Any:
    try:
        return canonical.loads(saved, max_depth=canonical.MAX_ANSWER_DEPTH)
    except canonical.NotCanonical as error:
        raise NotVerified(f"{what} cannot be read: {error}.") from None


def printable(sentence: str) -> str:
    """A sentence may quote what was saved, which must not be able to steer the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in sentence)
