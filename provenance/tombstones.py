from collections.abc import Iterator

import msgspec

from provenance import keepers
from provenance.models import Record
from provenance.verify.pack_format import TOMBSTONE_PREFIX, Tombstone


def up_to(rev: int) -> Iterator[tuple[int, Tombstone]]:
    """Each tombstone with its revision, oldest first. They are large, so one is held at a time."""
    found = Record.objects.filter(keepers.under(TOMBSTONE_PREFIX), delta__lte=rev)
    for pk in list(found.order_by("delta", "position").values_list("pk", flat=True)):
        record = Record.objects.get(pk=pk)
        try:
            yield record.rev, msgspec.convert(record.content, Tombstone)
        except ValueError:
            # Its hash no longer holds, and `log check` names it and all that it accounted for.
            continue
