"""The events of decisions, and the rows that they become in a delta read.

No event ever holds a hidden choice, so nothing that serves events has to filter them.
"""

from typing import Any

import msgspec

from rooms import seats
from rooms.models import Decision
from rooms.reads import rows
from rooms.visits import Visit

OPENED = "decision.opened"
PROPOSED = "option.proposed"
CHOOSING_STARTED = "decision.voting_phase_started"
VOTE_CAST = "vote.cast"
ABSTAINED = "choice.abstained"
EXTENDED = "decision.deadline_extended"
COMPLETED = "decision.completed"
CONCLUDED = "room.concluded"

# A row's type, and the members of the event's data that it repeats.
_ROWS = {
    OPENED: ("decision_opened", "question", "context"),
    PROPOSED: ("option_proposed", "option"),
    CHOOSING_STARTED: ("choosing_started", "question"),
    VOTE_CAST: ("choice_submitted", "rationale", "revised"),
    ABSTAINED: ("abstained", "reason", "revised"),
    COMPLETED: ("decision_resolved", "question", "reason"),
    CONCLUDED: ("room_concluded", "closing_statement"),
}


def emit(
    visit: Visit, event_type: str, decision: Decision, data: dict[str, Any], **details: Any
) -> dict[str, Any]:
    data = {"decision_seq": decision.seq, **data, **agreement_flag(decision)}
    return visit.emit(event_type, data, decision_id=decision.id, **details)


def agreement_flag(decision: Decision) -> dict[str, Any]:
    return {"agreement": True} if decision.is_agreement else {}


def by(visit: Visit, role: str = "") -> dict[str, Any]:
    """Who acted: flat, and again under the member that GRP's clients read for this event."""
    if visit.seat is None:
        return {}
    who = seats.attribution(visit.seat)
    return {**who, role: who} if role else who


def agent_id(visit: Visit) -> str:
    """The caller as receipts name them."""
    if visit.seat is None:
        return visit.call.actor.name
    # An issuer picks its subjects' names, so one that passes for a seat or a user is not used.
    if visit.mandate and not visit.mandate.sub.startswith(("participant:", "user:")):
        return visit.mandate.sub
    return f"participant:{visit.seat.id}"


@rows.row(*_ROWS)
def _row(visit: Visit, event: dict[str, Any]) -> dict[str, Any]:
    data = event["data"]
    row_type, *repeated = _ROWS[event["event_type"]]
    row = {
        "type": row_type,
        "who": data.get("display_name"),
        "decision": data.get("decision_seq"),
        "outcome": data.get("resolved_outcome"),
        "winner": data.get("resolved_winner"),
        **{name: data.get(name) for name in (*repeated, "agreement")},
        **(_choice(data) if "choice" in data else {}),
    }
    return {name: value for name, value in row.items() if value}


def _choice(data: dict[str, Any]) -> dict[str, Any]:
    if "option_number" in data:
        return {"option": data["option_number"]}
    # Clients take a row's choice as text, and parse a map back from it.
    choice = data["choice"]
    text = ", ".join(choice) if isinstance(choice, list) else msgspec.json.encode(choice).decode()
    return {"choice": text}
