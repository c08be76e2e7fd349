"""Registering AI systems and assigning the people who oversee them."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from coordination.models import AISystem, Intervention, Overseer
from coordination.oversight.periods import Period
from provenance import keepers
from provenance.calls import Call
from provenance.models import Manifest, Record
from provenance.selection import Selection
from rooms.models import Room
from runtime.errors import Conflict, NotFound

DECLARED = (
    "name",
    "version",
    "role",
    "risk_class",
    "purpose",
    "agents",
    "scopes",
    "instructions",
    "accuracy",
    "notices",
    "disclosure",
)


def save(call: Call, system: AISystem) -> dict[str, Any]:
    call.require("oversee:system/*")
    call.revision()
    if AISystem.objects.filter(name=system.name).exclude(pk=system.pk).exists():
        raise Conflict("system.exists", f"A system named {system.name} is already registered.")
    system.save()
    call.put(system.address, {field: getattr(system, field) for field in DECLARED})
    return {"id": system.pk}


def assign(call: Call, target: AISystem | Room, user: User, competence: str) -> None:
    call.require(_capability(target))
    if target.overseers.select_for_update().filter(user=user).exists():
        raise Conflict("overseer.exists", f"{user.username} already oversees {target}.")
    target.overseers.create(user=user, competence=competence, assigned_at_ms=call.now_ms)
    call.put(_address(target, user), {"user": user.username, "competence": competence})


def unassign(call: Call, target: AISystem | Room, user: User) -> None:
    call.require(_capability(target))
    deleted, _ = target.overseers.filter(user=user).delete()
    if not deleted:
        raise NotFound("overseer.not_found", f"{user.username} does not oversee {target}.")
    call.put(_address(target, user), None)


def without_overseer(rooms: QuerySet[Room]) -> QuerySet[Room]:
    """Open rooms that no one with a working login oversees, directly or through a system."""
    active = Overseer.objects.filter(user__is_active=True)
    systems = AISystem.objects.filter(overseers__in=active).only("scopes")
    covered = {slug for system in systems for slug in names_in(system, "room")}
    open_rooms = rooms.filter(concluded_at_ms=None, deleted_at_ms=None)
    return open_rooms.exclude(overseers__in=active).exclude(slug__in=covered)


def names_in(system: AISystem, kind: str) -> list[str]:
    return [scope.partition("/")[2] for scope in system.scopes if scope.startswith(f"{kind}/")]


def selection_of(system: AISystem, period: Period) -> Selection:
    """The narrowest selection that holds all of a system's calls: at worst, the whole period."""
    selection = Selection(period.since_ms, period.until_ms)
    if not system.scopes:
        selection.principals = [agent.partition(":")[2] for agent in system.agents]
    elif not system.agents and len(system.scopes) == 1 and (rooms := names_in(system, "room")):
        selection.room = rooms[0]
    return selection


def stewards(system: AISystem) -> list[str]:
    """The admin users who declared the system, handled its incidents or stepped in."""
    addresses = [system.address, *(incident.address for incident in system.incidents.all())]
    about = Q(address__in=addresses) | keepers.under(f"overseer:{system.address}#")
    writes = Manifest.objects.filter(
        is_write=True, rev__in=Record.objects.filter(about).values("delta")
    )
    names = {
        *writes.values_list("acting_agent", flat=True),
        *Intervention.objects.filter(system.interventions).values_list("by", flat=True).distinct(),
    }
    return sorted(names - {""})


def _capability(target: AISystem | Room) -> str:
    return f"oversee:room/{target.slug}" if isinstance(target, Room) else "oversee:system/*"


def _address(target: AISystem | Room, user: User) -> str:
    return f"overseer:{target.address}#{user.username}"
