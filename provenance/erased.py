"""Tell an address that was erased from one that never existed, without keeping the address."""

from django.db.models.functions import Coalesce
from django.utils.crypto import salted_hmac

from provenance.models import ErasedSpan
from runtime.errors import Gone


def was_erased(name: str, rev: int, *, after: int = 0) -> bool:
    """Whether part of what an address, or a `collection`, held at `rev` has gone since `after`."""
    spans = ErasedSpan.objects.filter(digest=digest(name), first_rev__lte=rev)
    spans = spans.alias(until=Coalesce("until_rev", "erasure__rev"))
    return spans.filter(until__gt=rev, erasure__rev__gt=after).exists()


def refuse_replay(name: str, rev: int, *, after: int = 0) -> None:
    if was_erased(name, rev, after=after):
        raise Gone("record.erased", f"What stood here at revision {rev} has been erased.")


def collection(address: str) -> str:
    """The table of a row, or the events of a room: the address up to and including its `#`."""
    before, mark, _ = address.partition("#")
    return before + mark


def digest(name: str) -> str:
    """Keyed, so that a copy of the database cannot confirm a guess at an erased id."""
    return salted_hmac(__name__, name, algorithm="sha256").hexdigest()[:32]
