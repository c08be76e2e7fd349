"""Keep everything, or erase what has been out of use for a number of calendar months."""

import calendar
from collections.abc import Callable
from functools import partial
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from provenance import holds, keepers, log, paging
from provenance.actors import Actor
from provenance.calls import Call
from provenance.erasure import operation, planning
from provenance.keepers import Plan, Subject, Version
from provenance.models import Manifest, Record, Retention
from provenance.verify.pack_format import ERASE_OPERATION
from runtime import clock, jobs
from runtime.errors import Invalid

ADDRESS = "policy:retention"
MIN_MONTHS = 6
MAX_MONTHS = 1200
MANIFESTS_PER_PURGE = 2000


def months() -> int | None:
    return Retention.objects.values_list("months", flat=True).first()


def set_months(call: Call, months: int | None, reason: str) -> dict[str, Any]:
    """None keeps everything."""
    policy = holds.begin(call, reason)
    if months is not None and not MIN_MONTHS <= months <= MAX_MONTHS:
        raise Invalid(f"Retention is from {MIN_MONTHS} to {MAX_MONTHS} months, not {months}.")
    policy.months = months
    policy.save()
    call.put(ADDRESS, {"months": months, "reason": reason})
    return {"months": months}


def cutoff_ms(now_ms: int, months: int) -> int:
    """Whatever is older than this has been kept for `months` whole calendar months."""
    now = clock.to_datetime(now_ms)
    year, month = divmod(now.year * 12 + now.month - 1 - months, 12)
    day = min(now.day, calendar.monthrange(year, month + 1)[1])
    return clock.from_datetime(now.replace(year, month + 1, day))


@jobs.every(6 * 60 * 60, "retention")
def purge() -> None:
    if not (period := months()):
        return
    cutoff = cutoff_ms(clock.now_ms(), period)
    for ended in keepers.ended_before:
        for subject in list(ended(cutoff)):
            with jobs.contained(subject.kind):
                _purge(period, " ".join(subject), partial(_plan_subject, subject, cutoff))
    name = f"entries before {clock.iso(cutoff)}"
    rest = old = _older_than(cutoff).order_by("pk").values_list("pk", flat=True)
    while ids := list(rest[:MANIFESTS_PER_PURGE]):
        _purge(period, name, partial(_plan_sweep, ids, cutoff))
        rest = old.filter(pk__gt=ids[-1])


def _purge(period: int, name: str, make_plan: Callable[[], Plan | None]) -> None:
    reason = f"Older than the retention period of {period} months."

    def purge_once(call: Call) -> object:
        # Planned under the lock, so a hold or a longer period set a moment ago is honoured.
        plan = make_plan() if holds.begin(call, reason).months == period else None
        if plan and (plan.records or plan.manifests):
            return operation.carry_out(call, plan, "retention", name, reason)
        return None

    log.perform(Actor.system("retention"), ERASE_OPERATION, purge_once)


def _plan_subject(subject: Subject, cutoff: int) -> Plan | None:
    for lock in keepers.locker:
        lock(subject)
    plan = planning.plan_records(subject)
    last = max(plan.revisions, default=0)
    is_recent = Manifest.objects.filter(rev=last, is_write=True, issued_at_ms__gte=cutoff).exists()
    return None if is_recent or operation.blocking_hold(plan) else plan


def _plan_sweep(ids: list[int], cutoff: int) -> Plan:
    """A read goes by its age. A write goes when every record of its delta can."""
    plan = Plan(None)
    candidates = _older_than(cutoff).filter(pk__in=ids).exclude(holds.held()).order_by("pk")
    for pk, rev, is_write in candidates.values_list("pk", "rev", "is_write"):
        written = list(Record.objects.filter(delta=rev, body__isnull=False)) if is_write else []
        if all(_can_go(record, plan, cutoff) for record in written):
            plan.records.update({r.pk: Version(r.address, r.rev, r.hash) for r in written})
            plan.manifests.add(pk)
    plan.manifests = set(
        planning.erasable().filter(pk__in=plan.manifests).values_list("pk", flat=True)
    )
    plan.addresses = {version.address for version in plan.records.values()}
    for addresses in paging.batches(list(plan.addresses)):
        versions = Record.objects.filter(address__in=addresses).values_list("pk", "address")
        plan.addresses -= {address for pk, address in versions if pk not in plan.records}
    return plan


def _can_go(record: Record, plan: Plan, cutoff: int) -> bool:
    """Versions go oldest first: otherwise an earlier one would come back to life."""
    if not any(is_outlived(record, cutoff) for is_outlived in keepers.outlived):
        return False
    earlier = Record.objects.filter(address=record.address, delta__lt=record.rev)
    return all(pk in plan.records for pk in earlier.values_list("pk", flat=True))


def _older_than(cutoff: int) -> QuerySet[Manifest]:
    has_records = Exists(Record.objects.filter(delta=OuterRef("rev"), body__isnull=False))
    return Manifest.objects.filter(
        Q(body__isnull=False) | Q(has_records, is_write=True), issued_at_ms__lt=cutoff
    ).exclude(operation=ERASE_OPERATION)
