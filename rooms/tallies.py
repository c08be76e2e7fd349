"""Sliding-window limits that every worker shares."""

from rooms.models import Tally
from runtime import canonical, clock, db, jobs


def seconds_until_allowed(key: str, limit: int, now_ms: int) -> float:
    """Zero while fewer than `limit` uses are in the window."""
    uses = Tally.objects.filter(key=canonical.sha(key), expires_at_ms__gt=now_ms)
    expiries = uses.order_by("-expires_at_ms").values_list("expires_at_ms", flat=True)
    return next(((at_ms - now_ms) / 1000 for at_ms in expiries[limit - 1 : limit]), 0)


def add(key: str, window_seconds: int, now_ms: int) -> None:
    with db.writing():
        Tally.objects.create(key=canonical.sha(key), expires_at_ms=now_ms + window_seconds * 1000)


@jobs.every(600, "tallies")
def forget_expired() -> None:
    with db.writing():
        Tally.objects.filter(expires_at_ms__lte=clock.now_ms()).delete()
