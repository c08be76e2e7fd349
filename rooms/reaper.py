"""Expiry in rooms that nobody is touching."""

from rooms.models import Room
from rooms.operations import settle_deadlines
from runtime import clock, jobs


@jobs.every(1, "reaper")
def reap() -> None:
    due = Room.objects.filter(due_at_ms__lte=clock.now_ms(), deleted_at_ms=None)
    for slug in list(due.values_list("slug", flat=True)):
        settle_deadlines(slug)
