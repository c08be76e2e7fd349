"""How an action ends without exact review: by its holder, by agreement, or by every member."""

from datetime import datetime, timedelta
from typing import Any, Literal

from msgspec import UNSET
from msgspec.structs import replace

from rooms.work import requests
from rooms.work.fields import DEFAULT_LEASE_SECONDS
from rooms.work.resources import Action, Progress, Report, Result
from rooms.work.rules.actions import apply, permit
from rooms.work.rules.counters import expect_revision, fenced
from runtime.errors import Conflict, Invalid


def complete(action: Action, seat: str, request: requests.Finish, now: datetime) -> Action:
    """Under group completion this only proposes, and the caller opens the decision."""
    if action.mode == "all":
        return _report(action, seat, request, "completed", now)
    _check_fences(action, request)
    if action.completion == "holder":
        return apply(action, "complete", seat, now, result=request.result)
    permit(action, "propose completing", seat)
    if action.amendment:
        raise Invalid("an amendment completes only through exact review; use request-review")
    if request.result is None:
        raise Invalid("group completion needs a result for the group to agree to")
    proposal = _proposal(request.result, seat, now)
    return apply(action, "propose completing", seat, now, **proposal)


def fail(action: Action, seat: str, request: requests.Finish, now: datetime) -> Action:
    if action.mode == "all":
        return _report(action, seat, request, "failed", now)
    _check_fences(action, request)
    return apply(action, "fail", seat, now, result=request.result)


def resume(action: Action, seat: str, request: requests.Resume, now: datetime) -> Action:
    expect_revision("action", request.expected_revision, action.revision)
    return _reopen(action, "resume", seat, now)


def settle(action: Action, *, agreed: bool, now: datetime) -> Action:
    """The completion decision has ended."""
    return apply(action, "agree to", "", now) if agreed else _reopen(action, "decline", "", now)


def _reopen(action: Action, move: str, seat: str, now: datetime) -> Action:
    lease = now + timedelta(seconds=DEFAULT_LEASE_SECONDS)
    return apply(action, move, seat, now, lease_expires_at=lease, **_proposal(None, None, None))


def _proposal(result: Result | None, seat: str | None, at: datetime | None) -> dict[str, Any]:
    return {
        "result": result,
        "completion_decision_id": None,
        "completion_proposed_by_id": seat,
        "completion_proposed_at": at,
    }


def _check_fences(action: Action, request: requests.Finish) -> None:
    if request.expected_revision is None:
        raise Invalid("expected_revision is required, except in mode 'all'")
    expect_revision("action", request.expected_revision, action.revision)
    if request.claim_epoch and request.claim_epoch != action.holder_epoch:
        raise fenced(request.claim_epoch)


def _report(
    action: Action,
    seat: str,
    request: requests.Finish,
    status: Literal["completed", "failed"],
    now: datetime,
) -> Action:
    # Reports commute: a peer's report in between must not make this one stale.
    if request.expected_revision and int(request.expected_revision) > int(action.revision):
        expect_revision("action", request.expected_revision, action.revision)
    permit(action, "report on", seat)
    if Report(seat) not in action.participants:
        raise Conflict("action.conflict", "you have already reported on this action")
    own = Report(seat, status, now, request.result or UNSET)
    reports = tuple(own if r.participant_id == seat else r for r in action.participants)
    done = sum(report.status == "completed" for report in reports)
    reported = replace(action, participants=reports, progress=Progress(done, len(reports)))
    if status == "failed":
        return apply(reported, "report failure of", seat, now, result=request.result)
    return apply(reported, "report last on" if done == len(reports) else "report on", seat, now)
