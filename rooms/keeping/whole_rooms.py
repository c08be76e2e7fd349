"""Erasing a room, at an officer's word or when retention ends."""

from collections.abc import Iterator
from functools import partial

from django.db import transaction
from django.db.models import Q

from provenance import keepers
from provenance.keepers import Plan, Subject
from rooms.models import Room
from rooms.visits import agenda_topic, room_topic
from runtime import wakeups
from runtime.fields import escape_nul


@keepers.locker
def _lock(subject: Subject) -> None:
    if subject.kind == "room":
        Room.objects.select_for_update().filter(slug=escape_nul(subject.name)).first()


@keepers.finder
def _find(plan: Plan) -> None:
    if (slug := plan.named("room")) and "/" not in slug:
        plan.add_all(keepers.with_parts(f"room:{slug}"))


@keepers.eraser
def _erase(plan: Plan) -> None:
    """Every table of a room hangs from its row."""
    for room in Room.objects.filter(slug=escape_nul(plan.named("room") or "")):
        transaction.on_commit(partial(wakeups.wake, {room_topic(room), agenda_topic(room)}))
        room.delete()


@keepers.ended_before
def _ended(cutoff_ms: int) -> Iterator[Subject]:
    ended = Room.objects.filter(Q(concluded_at_ms__lt=cutoff_ms) | Q(deleted_at_ms__lt=cutoff_ms))
    for slug in ended.values_list("slug", flat=True):
        yield Subject("room", slug)
