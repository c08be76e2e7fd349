"""Running the integrity check in the background: when someone asks, and when it is due."""

from threading import Thread

from django.db import connection
from django.db.models import Q

from coordination.models import CheckSchedule
from coordination.oversight.periods import DAY_MS
from provenance import integrity
from provenance.models import Head, IntegrityCheck, Manifest
from runtime import clock, db, jobs, wakeups

# A check reads the whole log, so the larger that is, the longer the pause between two.
PAUSE_MS_PER_MANIFEST = 1000
CLAIM_MS = 60_000
RENEW_SECONDS = 2
SMALL_LOG = 1000


def request() -> None:
    """Check a small log at once, and leave a larger one to the job."""
    if _size() <= SMALL_LOG:
        integrity.check()
    else:
        _note(is_requested=True)


def is_under_way() -> bool:
    running = Q(claimed_until_ms__gt=clock.now_ms())
    return CheckSchedule.objects.filter(running | Q(is_requested=True)).exists()


def unchecked_ms(last: IntegrityCheck | None) -> int:
    """The time since the last check or, before the first, since the log began."""
    began = Manifest.objects.order_by("pk").values_list("issued_at_ms", flat=True)
    since_ms = last.finished_at_ms if last else began.first()
    return clock.now_ms() - since_ms if since_ms else 0


@jobs.every(5, "integrity", may_stall=True)
def check_if_due() -> None:
    if not _is_wanted() or not _claim():
        return
    # A daemon, so that shutting down does not wait for it. Its claim then lapses.
    checking = Thread(target=_check, name="integrity-check", daemon=True)
    checking.start()
    while not wakeups.is_closing():
        checking.join(RENEW_SECONDS)
        if not checking.is_alive():
            return
        with db.writing():
            claimed = CheckSchedule.objects.filter(claimed_until_ms__gt=0)
            claimed.update(claimed_until_ms=clock.now_ms() + CLAIM_MS)


def _is_wanted() -> bool:
    if CheckSchedule.objects.filter(is_requested=True).exists():
        return True
    last = IntegrityCheck.objects.last()
    has_grown = Head.objects.get().rev > (last.rev if last else 0)
    pause_ms = min(DAY_MS, _size() * PAUSE_MS_PER_MANIFEST) if has_grown else DAY_MS
    return unchecked_ms(last) >= pause_ms


def _claim() -> bool:
    now_ms = clock.now_ms()
    with db.writing():
        CheckSchedule.objects.get_or_create(pk=1)
        free = CheckSchedule.objects.filter(claimed_until_ms__lte=now_ms)
        return bool(free.update(claimed_until_ms=now_ms + CLAIM_MS))


def _check() -> None:
    try:
        with jobs.contained("the integrity check"):
            integrity.check()
            _note(is_requested=False, claimed_until_ms=0)
    finally:
        connection.close()


def _note(**facts: object) -> None:
    with db.writing():
        CheckSchedule.objects.update_or_create(pk=1, defaults=facts)


def _size() -> int:
    """About how many manifests there are, without counting them."""
    ids = Manifest.objects.order_by("pk").values_list("pk", flat=True)
    return (ids.last() or 0) - (ids.first() or 0) + 1
