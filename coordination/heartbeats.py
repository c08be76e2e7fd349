"""Noting in the database that jobs run, so that every server can tell when one has stalled."""

from typing import Any

from django.dispatch import receiver

from coordination.models import Heartbeat
from runtime import clock, db, jobs

NOTE_EVERY_MS = 5000

_noted_at_ms: dict[str, int] = {}


@receiver(jobs.finished)
def note(sender: jobs.Job, **_: Any) -> None:
    now_ms = clock.now_ms()
    if abs(now_ms - _noted_at_ms.get(sender.name, 0)) >= NOTE_EVERY_MS:
        with db.writing():
            Heartbeat.objects.update_or_create(job=sender.name, defaults={"at_ms": now_ms})
        _noted_at_ms[sender.name] = now_ms


def ages() -> dict[str, float]:
    """Seconds since each job last finished."""
    return {beat.job: (clock.now_ms() - beat.at_ms) / 1000 for beat in Heartbeat.objects.all()}
