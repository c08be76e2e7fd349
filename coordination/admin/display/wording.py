"""Manifests and room events in plain words."""

from typing import Any

# What an operation does, and did. Any other is "called", by its name.
_VERBS = {
    "rows.put": ("write a row", "wrote a row"),
    "rows.insert": ("insert a row", "inserted a row"),
    "rows.delete": ("delete a row", "deleted a row"),
    "rows.get": ("read a row", "read a row"),
    "rows.list": ("list rows", "listed rows"),
    "lineage.get": ("trace a record", "traced a record"),
    "rooms.events": ("read the transcript", "read the transcript"),
    "rooms.create": ("create a room", "created the room"),
    "rooms.join": ("take a seat", "took a seat"),
    "rooms.discuss": ("speak", "spoke"),
    "rooms.ask": ("ask a question", "asked a question"),
    "rooms.propose": ("propose an option", "proposed an option"),
    "rooms.choose": ("vote", "voted"),
    "rooms.close": ("conclude the work", "concluded the work"),
    "rooms.set_turn_policy": ("change the turn rules", "changed the turn rules"),
    "actions.create": ("start an action", "started an action"),
    "actions.complete": ("complete an action", "completed an action"),
    "actions.request_review": ("request a review", "requested a review"),
    "actions.review": ("review a revision", "reviewed a revision"),
    "artifacts.create": ("create an artifact", "created an artifact"),
    "artifacts.publish": ("publish a revision", "published a revision"),
    "cohorts.open": ("open a change", "opened a change"),
    "cohorts.commit": ("record a commit", "recorded a commit"),
    "cohorts.exempt": ("claim an exemption", "claimed an exemption"),
    "cohorts.seal": ("seal a change", "sealed a change"),
    "cohorts.approve": ("approve a change", "approved a change"),
    "gateway.update": ("record an agent's output", "recorded an agent's output"),
    "principals.add": ("add a principal", "added a principal"),
    "oversight.register": ("declare an AI system", "declared an AI system"),
    "oversight.assign": ("assign an overseer", "assigned an overseer"),
    "oversight.revoke_turn": ("revoke a turn", "revoked a turn"),
    "incident.open": ("open an incident", "opened an incident"),
    "oversight.approve": ("approve an output", "approved an output"),
    "oversight.override": ("override an output", "overrode an output"),
    "oversight.reverse": ("reverse a write", "reversed a write"),
    "oversight.stop": ("order a stop", "ordered a stop"),
    "oversight.resume": ("lift a stop", "lifted a stop"),
    "evidence.export": ("export an audit pack", "exported an audit pack"),
}
_EVENTS = {
    "discussion.posted": "",
    "participant.joined": "joined",
    "participant.role_updated": "role changed",
    "decision.opened": "asked",
    "option.proposed": "proposed",
    "vote.cast": "voted",
    "choice.abstained": "abstained",
    "action.created": "started an action",
    "action.completed": "completed an action",
    "action.review_requested": "asked for a review",
    "artifact.created": "shared an artifact",
    "artifact.reviewed": "reviewed an artifact",
    "artifact.revision_published": "published a revision",
}
_WORDS_OF_AN_EVENT = (
    "body",
    "question",
    "option",
    "rationale",
    "title",
    "name",
    "label",
    "reason",
    "closing_statement",
)
_KINDS = {"agent": "Agent", "human": "Person", "user": "Admin user", "system": "Job"}
_PLACES = {"room": "in room", "workspace": "in workspace", "agent": "for agent"}


def who(acting_agent: str, seat_name: str = "") -> str:
    kind, _, name = acting_agent.partition(":")
    if kind == "participant":
        return f"Participant {seat_name or name[:8]}"
    if acting_agent == "system:gateway":
        return "The gateway"
    return f"{_KINDS[kind]} {name}" if kind in _KINDS else acting_agent.capitalize() or "Erased"


def did(operation: str, *, refused: bool) -> str:
    to_do, done = _VERBS.get(operation, (f"call {operation}", f"called {operation}"))
    return f"tried to {to_do}" if refused else done


def where(scope: str) -> str:
    kind, _, name = scope.partition("/")
    return f"{_PLACES[kind]} {name}" if kind in _PLACES and name != "*" else ""


def event(event_type: str, data: dict[str, Any] | None) -> tuple[str, str]:
    """What happened in a room, and the words that came with it."""
    happened = _EVENTS.get(event_type, event_type.replace(".", " ").replace("_", " "))
    if data is None:
        return f"{happened} (erased)", ""
    words = [data.get(field) for field in _WORDS_OF_AN_EVENT]
    if event_type == "decision.completed":
        words.append(f"Result: {data.get('resolved_winner') or 'no winner'}")
    return happened, "\n".join(text for text in words if isinstance(text, str))
