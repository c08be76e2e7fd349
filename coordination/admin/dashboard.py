"""The first page: activity, the log's health, and what needs a person."""

from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.defaultfilters import pluralize

from cohorts.models import Change, Policy
from coordination import roles
from coordination.admin import trails
from coordination.admin.display import chart
from coordination.admin.sections import url_of
from coordination.models import AISystem, DailyCount, Incident
from coordination.oversight import checks, indexing, systems
from coordination.oversight.periods import DAY_MS, today
from coordination.templatetags.console import from_now
from provenance import transparency
from provenance.models import IntegrityCheck, Manifest, Sequencer, Stop
from rooms.models import Room
from runtime import clock

DAYS = 30
LATEST_CALLS = 5
REFUSAL_CODES = 6
COUNT_UP_TO = 99
CHECK_LATE_MS = 2 * DAY_MS
CHECKPOINT_LATE_MS = 60_000


class Tile(NamedTuple):
    name: str
    value: str
    note: str
    url: str
    tone: str = ""


class Item(NamedTuple):
    tone: str
    icon: str
    text: str
    url: str


def build(request: HttpRequest, context: dict[str, Any]) -> dict[str, Any]:
    context["title"] = "Dashboard"
    if not request.user.has_perm(roles.VIEW_OPERATIONS):
        return context
    sees_evidence = request.user.has_perm(roles.VIEW_EVIDENCE)
    behind = indexing.catch_up()
    days, refusals = _activity(today() - timedelta(DAYS - 1))
    check, is_stalled = IntegrityCheck.objects.last(), _checkpoints_are_stalled()
    calls = sum(day.total for day in days)
    manifests = f"{url_of(Manifest)}?since={days[0].day}" if sees_evidence else ""
    refused = f"{refusals.total() / calls:.1%} of calls" if calls else "none"
    latest = Manifest.objects.order_by("-pk")[:LATEST_CALLS]
    attention = [*_log_attention(check, is_stalled), *_operations_attention()]
    if sees_evidence:
        attention += _compliance_attention()
    return context | {
        "behind": behind,
        "chart": chart.stacked_bars(days),
        "has_activity": calls > 0,
        "refusals": refusals.most_common(REFUSAL_CODES),
        "tiles": [
            Tile("Signed calls", f"{calls:,}", f"{days[-1].total:,} today", manifests),
            Tile(
                "Refused",
                f"{refusals.total():,}",
                refused,
                manifests and f"{manifests}&outcome=refused",
            ),
            _integrity_tile(check),
            _checkpoint_tile(is_stalled),
        ],
        "attention": sorted(attention, key=lambda item: item.tone != "bad"),
        "latest": trails.name_seats(latest) if sees_evidence else [],
    }


def _activity(since: date) -> tuple[list[chart.Day], Counter[str]]:
    by_day: dict[date, Counter[str]] = {since + timedelta(n): Counter() for n in range(DAYS)}
    refusals: Counter[str] = Counter()
    for tally in DailyCount.objects.filter(
        acting_agent=DailyCount.TOTAL, day__range=(since, max(by_day))
    ):
        kind = "writes" if tally.is_write else "reads"
        if tally.outcome != Manifest.OK:
            kind = "refusals"
            refusals[tally.outcome] += tally.calls
        by_day[tally.day][kind] += tally.calls
    return [chart.Day(day, **calls) for day, calls in by_day.items()], refusals


def _checkpoints_are_stalled() -> bool:
    """An old checkpoint is fine on a quiet server; a manifest that waits for one is not."""
    waiting = Manifest.objects.filter(pk__gt=Sequencer.objects.get().cursor).order_by("pk")
    since_ms = waiting.values_list("issued_at_ms", flat=True).first()
    return since_ms is not None and clock.now_ms() - since_ms > CHECKPOINT_LATE_MS


def _integrity_tile(check: IntegrityCheck | None) -> Tile:
    url = url_of(IntegrityCheck)
    if check is None:
        return Tile("Log integrity", "Unchecked", "the first check runs by itself", url)
    note = f"to revision {check.rev:,}, {from_now(check.finished_at_ms)} ago"
    value, tone = ("Intact", "good") if check.ok else ("Damaged", "bad")
    return Tile("Log integrity", value, note, url, tone)


def _checkpoint_tile(is_stalled: bool) -> Tile:
    checkpoint, url = transparency.latest(), url_of(IntegrityCheck)
    age = f"{from_now(checkpoint.signed_at_ms)} ago" if checkpoint else "None yet"
    note = f"covers {checkpoint.size if checkpoint else 0:,} entries"
    return Tile("Latest checkpoint", age, note, url, "bad" if is_stalled else "")


def _log_attention(check: IntegrityCheck | None, is_stalled: bool) -> Iterator[Item]:
    url = url_of(IntegrityCheck)
    if is_stalled:
        text = "New manifests are not being checkpointed. Are the Celery worker and beat running?"
        yield Item("bad", "sync_problem", text, url)
    if check and not check.ok:
        yield Item("bad", "gpp_bad", "The last integrity check found faults", url)
    elif checks.unchecked_ms(check) > CHECK_LATE_MS:
        yield Item("warn", "shield_lock", "The log has not been checked for two days", url)


def _operations_attention() -> Iterator[Item]:
    if stops := _some(Stop.objects.all(), "stop"):
        yield Item("bad", "front_hand", f"{stops} in force", url_of(Stop))
    if changes := _some(Change.objects.filter(status="awaiting_approval"), "change"):
        url = f"{url_of(Change)}?status=awaiting_approval"
        yield Item("warn", "merge", f"{changes} waiting for a person's approval", url)
    if changes := _some(Change.objects.filter(flagged=True), "change"):
        url = f"{url_of(Change)}?flagged=1"
        yield Item("warn", "flag", f"{changes} let through in warn mode", url)
    if policies := _some(Policy.objects.filter(mode="warn"), "workspace"):
        yield Item("warn", "policy", f"{policies} lowered from strict to warn", url_of(Policy))
    if rooms := _some(systems.without_overseer(Room.objects.all()), "open room"):
        url = f"{url_of(Room)}?state=unwatched"
        yield Item("warn", "visibility_off", f"{rooms} without an overseer", url)


def _compliance_attention() -> Iterator[Item]:
    for incident in Incident.objects.filter(closed_at_ms=None).order_by("report_by")[:COUNT_UP_TO]:
        if incident.needs_report and (due := incident.report_by):
            tone, verb = ("bad", "was") if due < today() else ("warn", "is")
            text = f"{incident}: its report {verb} due by {due.day} {due:%B}"
            yield Item(tone, "report", text, url_of(incident))
        else:
            yield Item("info", "report", f"{incident}: still open", url_of(incident))
    if not AISystem.objects.exists():
        yield Item("info", "balance", "No AI system is registered yet", url_of(AISystem))
    elif unwatched := _some(AISystem.objects.exclude(overseers__user__is_active=True), "AI system"):
        yield Item("warn", "balance", f"{unwatched} without an overseer", url_of(AISystem))


def _some(rows: QuerySet[Any], noun: str) -> str:
    """`3 rooms`, or nothing. Counting stops early, so a large table costs no more."""
    count = rows[: COUNT_UP_TO + 1].count()
    amount = f"Over {COUNT_UP_TO}" if count > COUNT_UP_TO else count
    return f"{amount} {noun}{pluralize(count)}" if count else ""
