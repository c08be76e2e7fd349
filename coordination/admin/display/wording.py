"""Manifests and room events in plain words."""

from typing import Any

# What an operation does. Any other is "called", by its name.
_DEEDS = {
    "GetTask": "read a task",
    "ListTasks": "list tasks",
    "CancelTask": "cancel a task",
    "SendMessage": "send a message",
    "SendStreamingMessage": "send a message",
    "rows.put": "write a row",
    "rows.insert": "insert a row",
    "rows.delete": "delete a row",
    "rows.get": "read a row",
    "rows.list": "list rows",
    "lineage.get": "trace a record",
    "rooms.events": "read the transcript",
    "rooms.create": "create a room",
    "rooms.expire": "settle a deadline",
    "rooms.delete": "delete a room",
    "rooms.join": "take a seat",
    "rooms.discuss": "speak",
    "rooms.ask": "ask a question",
    "rooms.propose": "propose an option",
    "rooms.start_choosing": "open a vote",
    "rooms.choose": "vote",
    "rooms.abstain": "abstain",
    "rooms.cancel_decision": "cancel a decision",
    "rooms.close": "conclude the work",
    "rooms.create_invite": "invite someone",
    "rooms.revoke_invite": "revoke an invite",
    "rooms.set_role": "change a role",
    "rooms.update_settings": "change the settings",
    "rooms.set_turn_policy": "change the turn rules",
    "rooms.register_webhook": "register a webhook",
    "rooms.unregister_webhook": "remove a webhook",
    "actions.create": "start an action",
    "actions.claim": "claim an action",
    "actions.hand_off": "hand off an action",
    "actions.take_over": "take over an action",
    "actions.resume": "resume an action",
    "actions.complete": "complete an action",
    "actions.fail": "report a failed action",
    "actions.cancel": "cancel an action",
    "actions.request_review": "request a review",
    "actions.review": "review a revision",
    "actions.add_review_note": "add a review note",
    "artifacts.create": "create an artifact",
    "artifacts.publish": "publish a revision",
    "artifacts.review": "review a revision",
    "cohorts.open": "open a change",
    "cohorts.commit": "record a commit",
    "cohorts.exempt": "claim an exemption",
    "cohorts.seal": "seal a change",
    "cohorts.get": "read a change",
    "cohorts.approve": "approve a change",
    "cohorts.set_policy": "set the cohort policy",
    "cohorts.expire_warn": "end warn mode",
    "gateway.update": "record an agent's output",
    "gateway.cancel": "cancel a task",
    "agents.add": "add a gateway agent",
    "agents.remove": "remove a gateway agent",
    "issuers.add": "trust an issuer",
    "issuers.remove": "remove an issuer",
    "issuers.revoke": "revoke a mandate",
    "principals.add": "add a principal",
    "principals.update": "change a principal",
    "principals.grant": "grant a capability",
    "principals.rotate": "rotate a token",
    "principals.revoke": "revoke a principal or a grant",
    "users.save": "save a login",
    "users.change_password": "change their password",
    "key.rotate": "rotate the signing key",
    "oversight.register": "declare an AI system",
    "oversight.assign": "assign an overseer",
    "oversight.unassign": "remove an overseer",
    "oversight.revoke_turn": "revoke a turn",
    "oversight.approve": "approve an output",
    "oversight.override": "override an output",
    "oversight.reverse": "reverse a write",
    "oversight.stop": "order a stop",
    "oversight.resume": "lift a stop",
    "incident.open": "open an incident",
    "incident.note": "add a note to an incident",
    "incident.report": "record an incident's report",
    "incident.close": "close an incident",
    "hold.place": "place a hold",
    "hold.release": "release a hold",
    "retention.set": "set the retention period",
    "erasure.refuse": "refuse an erasure",
    "evidence.erase": "erase records",
    "evidence.export": "export an audit pack",
    "evidence.export_csv": "export manifests as CSV",
}
_IRREGULAR_PAST = {
    "cancel": "cancelled",
    "override": "overrode",
    "read": "read",
    "send": "sent",
    "set": "set",
    "speak": "spoke",
    "take": "took",
    "write": "wrote",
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
_JOBS = {"system:gateway": "The gateway", "system:command": "The command line"}
_PLACES = {"room": "in room", "workspace": "in workspace", "agent": "for agent"}


def who(acting_agent: str, seat_name: str = "") -> str:
    kind, _, name = acting_agent.partition(":")
    if kind == "participant":
        return f"Participant {seat_name or name[:8]}"
    if acting_agent in _JOBS:
        return _JOBS[acting_agent]
    return f"{_KINDS[kind]} {name}" if kind in _KINDS else acting_agent.capitalize() or "Erased"


def did(operation: str, *, refused: bool) -> str:
    deed = _DEEDS.get(operation, f"call {operation}")
    if refused:
        return f"tried to {deed}"
    verb, space, rest = deed.partition(" ")
    return _IRREGULAR_PAST.get(verb, f"{verb.removesuffix('e')}ed") + space + rest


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
