"""An action's life: who may move it, from which status, to which."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from msgspec.structs import replace

from rooms.work import requests
from rooms.work.fields import Status, following
from rooms.work.resources import Action, Progress, Report
from rooms.work.rules.counters import expect_revision, fenced
from runtime.errors import Conflict, Forbidden, Invalid

ACTIVE: tuple[Status, ...] = ("open", "in_progress", "in_review", "awaiting_completion")
FREEZING: tuple[Status, ...] = ("in_review", "awaiting_completion")


class Role(NamedTuple):
    name: str
    includes: Callable[[Action, str], bool]


def _owns(action: Action, seat: str) -> bool:
    requester = action.review.requested_by_id if action.review else None
    return seat in (action.created_by, action.holder_id) or (
        action.status == "in_review" and seat == requester
    )


def _reviews(action: Action, seat: str) -> bool:
    review = action.review
    return bool(
        review and seat != review.requested_by_id and seat in review.required_participant_ids
    )


ANYONE = Role("a participant", lambda action, seat: True)
HOLDER = Role("its holder", lambda action, seat: seat == action.holder_id)
PEER = Role("someone other than its holder", lambda action, seat: seat != action.holder_id)
OWNER = Role("its creator, holder or review requester", _owns)
REVIEWER = Role("a required reviewer other than the requester", _reviews)
PROPOSER = Role("the proposer", lambda action, seat: seat == action.completion_proposed_by_id)
MEMBER = Role(
    "a required participant",
    lambda action, seat: any(seat == report.participant_id for report in action.participants),
)


class Move(NamedTuple):
    sources: tuple[Status, ...]
    role: Role
    target: Status


# fmt: off
MOVES = {
    #                           from                       by        to
    "claim":               Move(("open", "in_progress"),   ANYONE,   "in_progress"),
    "hand off":            Move(("in_progress",),          HOLDER,   "in_progress"),
    "take over":           Move(("in_progress",),          PEER,     "in_progress"),
    "work on":             Move(("in_progress",),          HOLDER,   "in_progress"),
    "complete":            Move(("in_progress",),          HOLDER,   "completed"),
    "fail":                Move(("in_progress",),          HOLDER,   "failed"),
    "cancel":              Move(ACTIVE,                    OWNER,    "cancelled"),
    # Group completion by an agreement decision.
    "propose completing":  Move(("in_progress",),          HOLDER,   "awaiting_completion"),
    "resume":              Move(("awaiting_completion",),  PROPOSER, "in_progress"),
    "agree to":            Move(("awaiting_completion",),  ANYONE,   "completed"),
    "decline":             Move(("awaiting_completion",),  ANYONE,   "in_progress"),
    # Group completion by exact review.
    "request review of":   Move(("in_progress",),          HOLDER,   "in_review"),
    "review":              Move(("in_review",),            REVIEWER, "in_review"),
    "approve":             Move(("in_review",),            ANYONE,   "completed"),
    "send back":           Move(("in_review",),            ANYONE,   "in_progress"),
    # Mode `all`.
    "report on":           Move(("in_progress",),          MEMBER,   "in_progress"),
    "report last on":      Move(("in_progress",),          MEMBER,   "completed"),
    "report failure of":   Move(("in_progress",),          MEMBER,   "failed"),
}
# fmt: on


def permit(action: Action, move: str, seat: str) -> Status:
    sources, role, target = MOVES[move]
    if action.status not in sources:
        code = "action.review_in_progress" if action.status == "in_review" else "action.conflict"
        raise Conflict(code, f"cannot {move} an action that is {action.status}")
    if not role.includes(action, seat):
        raise Forbidden("action.forbidden", f"only {role.name} may {move} this action")
    return target


def apply(action: Action, move: str, seat: str, now: datetime, **changes: Any) -> Action:
    """Make one move of the table. Only work in progress has a lease."""
    status = permit(action, move, seat)
    if status != "in_progress":
        changes |= {"lease_expires_at": None, "available": False}
    if status not in ACTIVE:
        changes["completed_at"] = now
    return replace(
        action, status=status, revision=following(action.revision), updated_at=now, **changes
    )


def passing_to(action: Action, holder: str | None, now: datetime, seconds: int) -> dict[str, Any]:
    """The changes that give an action to a new holder, or to nobody, fencing the old epoch."""
    return {
        "holder_id": holder,
        "assignee_id": holder,
        "previous_holder_id": action.holder_id or action.previous_holder_id,
        "holder_epoch": following(action.holder_epoch),
        "holder_changed_at": now,
        "lease_expires_at": now + timedelta(seconds=seconds) if holder else None,
        "available": holder is None,
    }


def as_seen(action: Action, now: datetime) -> Action:
    """A lapsed lease moves nothing: the holder may go on, and a peer may take over."""
    lapsed = action.lease_expires_at is not None and action.lease_expires_at <= now
    return replace(action, recoverable=True) if lapsed else action


def create(
    request: requests.CreateAction,
    *,
    action_id: str,
    seat: str,
    workers: Sequence[str],
    predecessor: Action | None,
    now: datetime,
) -> Action:
    members = request.participant_ids or workers
    require_workers([*members, request.assignee_id or seat], workers)
    action = Action(
        id=action_id,
        title=request.title,
        description=request.description,
        created_by=seat,
        mode=request.mode,
        completion=request.completion or "holder",
        deadline_at=request.deadline_at,
        assignee_id=request.assignee_id,
        target_artifact_id=request.target_artifact_id,
        baton_mode=request.baton("enforced"),
        created_at=now,
        updated_at=now,
    )
    if predecessor:
        action = _succeeding(predecessor, action, request)
    if request.mode == "all":
        return replace(
            action,
            status="in_progress",
            completion="all",
            participants=tuple(map(Report, members)),
            progress=Progress(required=len(members)),
        )
    if not request.start:
        return replace(action, available=request.assignee_id is None)
    holding = passing_to(action, request.assignee_id or seat, now, request.ttl_seconds)
    return replace(action, status="in_progress", **holding)


def require_workers(seats: Sequence[str], workers: Sequence[str]) -> None:
    if strangers := set(seats).difference(workers):
        raise Invalid(f"{min(strangers)} is not a joined participant who can take on work")


def _succeeding(predecessor: Action, action: Action, request: requests.CreateAction) -> Action:
    if predecessor.status in ACTIVE:
        raise Invalid(f"only an ended action can be superseded; this one is {predecessor.status}")
    action = replace(action, supersedes_action_id=predecessor.id)
    if not (predecessor.amendment or passed_review(predecessor)):
        return action
    artifact_id = predecessor.target_artifact_id
    if request.mode == "all" or request.completion == "holder":
        raise Invalid("a reviewed result is amended with group completion and exact review")
    if request.target_artifact_id not in (None, artifact_id):
        raise Invalid(f"an amendment keeps its predecessor's artifact, {artifact_id}")
    return replace(action, amendment=True, completion="group", target_artifact_id=artifact_id)


def owing(action: Action) -> list[str]:
    """The seats that the action is waiting on for a report or a review."""
    if action.status == "in_review" and action.review:
        return action.review.outstanding
    if action.status == "in_progress":
        return [r.participant_id for r in action.participants if r.status == "pending"]
    return []


def passed_review(action: Action) -> bool:
    return action.review is not None and action.review.state == "approved"


def claim(action: Action, seat: str, request: requests.Claim, now: datetime) -> Action:
    expect_revision("action", request.expected_revision, action.revision)
    permit(action, "claim", seat)
    if action.mode == "all":
        raise Invalid("an action of mode 'all' has no holder; report with complete or fail")
    if action.holder_id:
        raise Conflict(
            "claim.active",
            f"{action.holder_id} holds this action",
            hint="Wait for a handoff, or take it over with a reason.",
        )
    if action.assignee_id not in (None, seat):
        raise Forbidden("action.forbidden", f"this action is assigned to {action.assignee_id}")
    return apply(action, "claim", seat, now, **passing_to(action, seat, now, request.ttl_seconds))


def renew(action: Action, seat: str, request: requests.Renew, now: datetime) -> Action:
    if (seat, request.claim_epoch) != (action.holder_id, action.holder_epoch):
        raise fenced(request.claim_epoch)
    return extend(action, seat, request.ttl_seconds, now)


def extend(action: Action, seat: str, seconds: int, now: datetime) -> Action:
    """A longer lease leaves the revision alone, so it makes nobody's read stale."""
    permit(action, "work on", seat)
    return replace(action, lease_expires_at=now + timedelta(seconds=seconds))


def hand_off(action: Action, seat: str, request: requests.Handoff, now: datetime) -> Action:
    expect_revision("action", request.expected_revision, action.revision)
    if action.mode != "handoff":
        raise Invalid(f"only mode 'handoff' can be handed off; this action is '{action.mode}'")
    permit(action, "hand off", seat)
    if request.to_participant_id == seat:
        raise Invalid("you already hold this action")
    holding = passing_to(action, request.to_participant_id, now, request.ttl_seconds)
    return apply(action, "hand off", seat, now, handoff_note=request.note, **holding)


def take_over(action: Action, seat: str, request: requests.Takeover, now: datetime) -> Action:
    expect_revision("action", request.expected_revision, action.revision)
    permit(action, "take over", seat)
    if action.holder_id is None:
        raise Conflict("action.conflict", "nobody holds this action, so it cannot be taken over")
    live = not as_seen(action, now).recoverable
    if live and not request.override:
        raise Conflict(
            "claim.active",
            f"the lease of {action.holder_id} has not lapsed",
            hint="Wait for it to lapse, or send override: true.",
        )
    holding = passing_to(action, seat, now, request.ttl_seconds)
    recovery = {"recovery_reason": request.reason, "recovery_override": live}
    return apply(action, "take over", seat, now, **holding, **recovery)


def attach(action: Action, seat: str, artifact_id: str, now: datetime) -> Action:
    if action.mode == "all":
        raise Invalid("an action of mode 'all' has no artifact")
    attached = apply(action, "work on", seat, now, target_artifact_id=artifact_id)
    if action.target_artifact_id:
        raise Conflict(
            "action.conflict",
            f"this action already works on artifact {action.target_artifact_id}",
            hint="Publish a revision of that artifact.",
        )
    return attached


def cancel(action: Action, seat: str, request: requests.Cancel, now: datetime) -> Action:
    expect_revision("action", request.expected_revision, action.revision)
    review = None if action.status == "in_review" else action.review
    return apply(action, "cancel", seat, now, review=review, result=None)
