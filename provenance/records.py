"""Reading the log, and who may read what."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from provenance import capabilities
from provenance.actors import Actor
from provenance.models import Record
from runtime import sql
from runtime.fields import escape_nul

T = TypeVar("T")

# A revision that no log reaches.
LATEST = 2**62
ANSWER_BYTES = 4 * 1024 * 1024

_AT = sql.Select(Record, "WHERE address = %s AND rev <= %s ORDER BY rev DESC, id DESC LIMIT 1")

# Given an actor and an address: the capability under which they may read it, or None.
ReadRule = Callable[[Actor, str], str | None]

_read_rules: dict[str, ReadRule] = {}


def at(address: str, rev: int = LATEST) -> Record | None:
    """The address as it stood at a revision; None if it did not exist or had been deleted."""
    record = _AT.first(escape_nul(address), rev)
    return None if record is None or record.is_deletion else record


def within_budget(found: Iterable[T], limit: int, size: Callable[[T], int]) -> tuple[list[T], bool]:
    """As many from the start as one answer should carry, at least one; and whether more follow."""
    taken: list[T] = []
    total = 0
    for each in found:
        total += size(each)
        if len(taken) == limit or (taken and total > ANSWER_BYTES):
            return taken, True
        taken.append(each)
    return taken, False


def size(record: Record) -> int:
    return len(record.body or b"")


def read_rule(kind: str) -> Callable[[ReadRule], ReadRule]:
    """Register the rule for addresses that start with `kind:`. Without one, only auditors read."""

    def register(rule: ReadRule) -> ReadRule:
        _read_rules[kind] = rule
        return rule

    return register


def can_read(actor: Actor, address: str) -> str | None:
    """The capability that lets this actor read the address today, or None."""
    rule = _read_rules.get(address.partition(":")[0])
    if rule and (capability := rule(actor, address)):
        return capability
    return capabilities.AUDIT if actor.holds(capabilities.AUDIT) else None
