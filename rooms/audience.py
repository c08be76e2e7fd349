"""Who may read a room's records in the log, through lineage, replay or a citation."""

from collections.abc import Callable

from provenance import records
from provenance.actors import Actor
from rooms.models import Room
from runtime.fields import escape_nul

RecordRule = Callable[[Actor, Room, str], bool]

_rules: dict[str, RecordRule] = {}


def record_rule(kind: str) -> Callable[[RecordRule], RecordRule]:
    """Say which of a room's readers see `room:SLUG/KIND#…`. Without a rule, only auditors do."""

    def register(rule: RecordRule) -> RecordRule:
        _rules[kind] = rule
        return rule

    return register


def living_room(slug: str) -> Room | None:
    return Room.objects.filter(slug=escape_nul(slug), deleted_at_ms=None).first()


def reading_capability(actor: Actor, room: Room) -> str | None:
    capability = f"read:room/{room.slug}"
    if actor.holds(capability) or room.config.visibility == "public":
        return capability
    if actor.principal and room.seats.filter(principal_name=actor.principal.name).exists():
        return capability
    return None


@records.read_rule("room")
def _can_read(actor: Actor, address: str) -> str | None:
    slug, _, record = address.removeprefix("room:").partition("/")
    kind, room = record.partition("#")[0], living_room(slug)
    if room is None or (capability := reading_capability(actor, room)) is None:
        return None
    is_open = kind in ("", "event") or (kind in _rules and _rules[kind](actor, room, address))
    return capability if is_open else None
