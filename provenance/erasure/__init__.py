"""Erase a room, a row or a person from the log and from every live table, keeping all proofs."""

from provenance.erasure.operation import erase, preview
from provenance.keepers import Subject

__all__ = ["Subject", "erase", "preview"]
