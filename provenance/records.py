"""Reading the log, and who may read what."""

from collections.abc import Callable, Iterable

from provenance import capabilities
from provenance.actors import Actor
from provenance.models import Record
from runtime import sql
from runtime.fields import escape_nul

ANSWER_BYTES = 4 * 1024 * 1024

_LATEST = sql.Select(Record, "WHERE address = %s AND rev <= %s ORDER BY rev DESC, id DESC LIMIT 1")

# Given an actor and an address: the capability under which they may read it, or None.
ReadRule = Callable[[Actor, str], str | None]

_read_rules: dict[str, ReadRule] = {}


def at(address: str, rev: int) -> Record | None:
    """The address as it stood at a revision; None if it did not exist or had been deleted."""
    record = _LATEST.first(escape_nul(address), rev)
    return None if record is None or record.is_deletion else record


def within_budget(found: Iterable[Record]) -> list[Record]:
    """As many from the start as one answer should carry, and at least one. It reads one more."""
    fitting: list[Record] = []
    size = 0
    for record in found:
        size += len(record.body or b"")
        if fitting and size > ANSWER_BYTES:
            break
        fitting.append(record)
    return fitting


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
