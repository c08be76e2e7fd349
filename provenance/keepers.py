"""Where an app that keeps live tables beside the log says how to check and erase them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeVar

from django.db.models import Q, QuerySet

from provenance import paging
from provenance.actors import Actor
from provenance.models import Record
from provenance.verify.pack_format import ERASE_OPERATION

F = TypeVar("F")

# Stands in for text in a live row that has to stay.
ERASED = "[erased]"


class Subject(NamedTuple):
    """A room's slug, a row's address, or a person: a principal's name or `participant:ID`."""

    kind: Literal["room", "row", "person"]
    name: str


class Version(NamedTuple):
    address: str
    rev: int
    hash: str


@dataclass
class Plan:
    """What an erasure removes from the log. `subject` is None in retention's sweep."""

    subject: Subject | None
    # Addresses of which no version will be left.
    addresses: set[str] = field(default_factory=set)
    records: dict[int, Version] = field(default_factory=dict)
    manifests: set[int] = field(default_factory=set)
    # Every name under which the person has acted.
    acting_agents: set[str] = field(default_factory=set)
    # Things that others had a hand in too, by kind, to warn the officer of.
    shared: Counter[str] = field(default_factory=Counter)

    @property
    def revisions(self) -> set[int]:
        return {version.rev for version in self.records.values()}

    def named(self, kind: str) -> str | None:
        return self.subject.name if self.subject and self.subject.kind == kind else None

    def add_addresses(self, addresses: Iterable[str]) -> None:
        for batch in paging.batches(set(addresses) - self.addresses):
            self.add_all(Q(address__in=batch))

    def add_all(self, condition: Q) -> None:
        """Erase the addresses that `condition` selects every version of."""
        self.addresses.update(self.add_versions(Record.objects.filter(condition)))

    def add_versions(self, records: QuerySet[Record]) -> set[str]:
        # An erasure's own delta is the evidence for it, and holds nothing that it erased.
        rows = records.filter(body__isnull=False).exclude(delta__operation=ERASE_OPERATION)
        columns = rows.values_list("pk", "address", "delta", "hash")
        found = {pk: Version(address, rev, digest) for pk, address, rev, digest in columns}
        self.records.update(found)
        return {version.address for version in found.values()}

    def record_batches(self) -> Iterator[list[int]]:
        return paging.batches(self.records)

    def names_under(self, prefix: str) -> Iterator[list[str]]:
        """In batches, what follows `prefix` in the addresses that are erased outright."""
        return paging.batches(
            address.removeprefix(prefix) for address in self.addresses if address.startswith(prefix)
        )


class Registry(list[F]):
    def __call__(self, function: F) -> F:
        self.append(function)
        return function


def under(prefix: str) -> Q:
    """Addresses that start with `prefix`, as a range so that the index serves it."""
    return Q(address__gte=prefix, address__lt=prefix[:-1] + chr(ord(prefix[-1]) + 1))


def with_parts(address: str) -> Q:
    return Q(address=address) | under(f"{address}/")


# Yields a sentence for each disagreement between live tables and the log.
live_check: Registry[Callable[[], Iterable[str]]] = Registry()

# Ends what a person has under way, in ordinary logged operations, before they are erased.
withdrawer: Registry[Callable[[Actor, str], None]] = Registry()

# Locks live rows, so that nothing is added to the subject while it is being erased.
locker: Registry[Callable[[Subject], None]] = Registry()

# Adds the subject's records to the plan. It changes nothing else.
finder: Registry[Callable[[Plan], None]] = Registry()

# Runs after every finder, to add records that repeat the ones found.
follower: Registry[Callable[[Plan], None]] = Registry()

# Removes from live tables what the plan removes from the log, in the same transaction.
eraser: Registry[Callable[[Plan], None]] = Registry()

# Yields the subjects that ended before a time, for retention to erase whole.
ended_before: Registry[Callable[[int], Iterable[Subject]]] = Registry()

# Says whether a record stopped being needed before a time. One that none speaks for is kept.
outlived: Registry[Callable[[Record, int], bool]] = Registry()
