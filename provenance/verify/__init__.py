"""Checks that need no server, database or settings. Nothing in this package imports Django."""

from provenance.verify.errors import NotVerified
from provenance.verify.keyring import Keyring
from provenance.verify.responses import (
    EXTENSION_URI,
    manifest_from_header,
    verify_manifest,
    verify_response,
)

__all__ = [
    "EXTENSION_URI",
    "Keyring",
    "NotVerified",
    "manifest_from_header",
    "verify_manifest",
    "verify_response",
]
