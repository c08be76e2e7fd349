"""Every operation of every door: who may call it, and a sound request for it."""

from collections.abc import Callable
from typing import NamedTuple

from tests.a2a.calling import message
from tests.bad_input import rules
from tests.bad_input.scene import unique
from tests.cast import new_request_id, ok
from tests.cohorts.team import lower_to_warn
from tests.work.cast import COMMIT, PLAN, text


class Row(NamedTuple):
    rule: rules.Rule
    # Given the scene (and an A2A method, the endpoint): the arguments, and any `headers`.
    arguments: Callable = lambda *_: {}
    # The room that it needs.
    config: dict = {}


def _participant(arguments):
    return Row(rules.PARTICIPANT, arguments)


def _turn(operation):
    def arguments(scene):
        if operation == "request":
            return {"operation": operation, "request_id": new_request_id()}
        scene.owner.request_turn()
        holder = ok(scene.owner.get())["speaking_turn"]["holder"]
        return {"operation": operation, **{name: holder[name] for name in ("request_id", "epoch")}}

    return Row(rules.SPEAKER, arguments, {"conversation_policy": "speaking_turns"})


def _on_decision(arguments, **asked):
    return _participant(lambda s: {"decision": s.decision(**asked)["seq"], **arguments})


def _flag(scene):
    lower_to_warn(workspace="alice")
    return scene.submission()


_QUESTION = {"question": "Which?", "options": ["a", "b"]}
_EXTERNAL = {"kind": "external", "external": COMMIT, "sha256": "0" * 64}
_PATCH = [{"op": "replace_text", "find": "Friday", "replace": "Monday", "expected_matches": 1}]
_ACTION = "~/actions/{action_id}"
_ARTIFACT = "~/artifacts/{artifact_id}"

# `~` is the room's path.
REST = {
    "GET /healthz": Row(rules.PUBLIC),
    "GET /readyz": Row(rules.PUBLIC),
    "GET /metrics": Row(rules.METRICS),
    "GET /api/docs": Row(rules.PUBLIC),
    "GET /api/openapi.json": Row(rules.PUBLIC),
    "GET /.well-known/grp.json": Row(rules.PUBLIC),
    "GET /.well-known/agent-card.json": Row(rules.PUBLIC),
    "GET /a2a/agents/{agent}/.well-known/agent-card.json": Row(rules.PUBLIC),
    "GET /ext/provable-coordination/v1": Row(rules.PUBLIC),
    "GET /log/checkpoint": Row(rules.PUBLIC),
    "GET /log/inclusion": Row(rules.PUBLIC, lambda s: s.leaf()),
    "GET /log/consistency": Row(rules.PUBLIC, lambda s: {"from": 1, "to": s.leaf()["size"]}),
    "GET /log/keys": Row(rules.PUBLIC),
    "GET /r/{slug}": Row(rules.PUBLIC),
    "POST /api/rooms": Row(rules.CREATOR, lambda s: _QUESTION | {"config": {"quorum": 1}}),
    "GET ~": Row(rules.READER),
    "DELETE ~": Row(rules.ROOM_OPERATOR, lambda s: {"headers": {"X-Confirm-Delete": s.room.slug}}),
    "PATCH ~/settings": Row(rules.ROOM_OPERATOR, lambda s: {"settings": {"quorum": 2}}),
    "PATCH ~/members/{participant}": Row(
        rules.ROOM_OPERATOR, lambda s: {"participant": s.peer.id, "role": "observer"}
    ),
    "POST ~/join": Row(rules.JOINER, lambda s: {"display_name": unique()}),
    "GET ~/invites": Row(rules.PARTICIPANT_READS),
    "POST ~/invites": _participant(lambda s: {"label": unique(), "binding": {"kind": "token"}}),
    "DELETE ~/invites/{code}": _participant(lambda s: {"code": s.invite()}),
    "GET ~/events": Row(rules.READER),
    "GET ~/events/stream": Row(rules.READER),
    "GET ~/webhooks": Row(rules.SEAT_READS),
    "POST ~/webhooks": Row(rules.SEAT_WRITES, lambda s: {"url": s.hook_url}),
    "DELETE ~/webhooks/{webhook_id}": Row(rules.OWN_WEBHOOK, lambda s: {"webhook_id": s.webhook()}),
    "GET ~/next-action": Row(rules.SEAT_READS, lambda s: {"wait": 0, "for": "activity"}),
    "POST ~/turns": _turn("request"),
    "POST ~/composing": Row(rules.PARTICIPANT),
    "POST ~/working-signals": _participant(
        lambda s: {"scope": {"kind": "room"}, "kind": "drafting"}
    ),
    "PUT ~/working-signals/{signal_id}": _participant(lambda s: s.signal()),
    "DELETE ~/working-signals/{signal_id}": _participant(lambda s: s.signal()),
    "POST ~/discuss": _participant(lambda s: {"body": "Hello"}),
    "POST ~/ask": _participant(lambda s: _QUESTION),
    "POST ~/options": _on_decision({"option": "c"}),
    "POST ~/start-choosing": _on_decision({}, proposal_window=600),
    "GET ~/choose": _on_decision({"choice": "a"}),
    "POST ~/choose": _on_decision({"choice": "a"}),
    "POST ~/abstain": _on_decision({"reason": "No view"}),
    "POST ~/decisions/{decision}/cancel": _on_decision({"reason": "Moot"}),
    "GET ~/decisions": Row(rules.READER),
    "GET ~/outcome": Row(rules.READER),
    "POST ~/close": Row(rules.PARTICIPANT),
    "POST ~/actions": _participant(lambda s: {"title": "Write"}),
    f"GET {_ACTION}": Row(rules.READER, lambda s: s.review_round() | {"reviews": 1}),
    f"POST {_ACTION}/claim": _participant(lambda s: s.action(start=False)),
    f"PUT {_ACTION}/claim": _participant(lambda s: s.action_lease()),
    f"POST {_ACTION}/handoff": _participant(
        lambda s: s.action(mode="handoff") | {"to_participant_id": s.peer.id}
    ),
    f"POST {_ACTION}/takeover": _participant(
        lambda s: s.action(s.peer) | {"reason": "Urgent", "override": True}
    ),
    f"POST {_ACTION}/complete": _participant(lambda s: s.action() | {"result": text("Done")}),
    f"POST {_ACTION}/fail": _participant(lambda s: s.action()),
    f"POST {_ACTION}/cancel": _participant(lambda s: s.action()),
    f"POST {_ACTION}/resume": _participant(lambda s: s.proposed_completion() | {"reason": "More"}),
    f"POST {_ACTION}/request-review": _participant(lambda s: s.draft()),
    f"PUT {_ACTION}/review": _participant(lambda s: s.review_round() | {"disposition": "approve"}),
    f"POST {_ACTION}/review-notes": _participant(
        lambda s: s.review_round() | {"kind": "late", "body": "One more thing"}
    ),
    "POST ~/artifacts": _participant(lambda s: {"name": "Plan", **_EXTERNAL}),
    f"GET {_ARTIFACT}": Row(rules.READER, lambda s: s.artifact()),
    f"POST {_ARTIFACT}/claim": _participant(lambda s: s.artifact(exclusive=True)),
    f"PUT {_ARTIFACT}/claim": _participant(lambda s: s.artifact_lease()),
    f"DELETE {_ARTIFACT}/claim": _participant(lambda s: s.artifact_lease()),
    f"POST {_ARTIFACT}/revisions": _participant(
        lambda s: s.artifact(content=PLAN) | {"operations": _PATCH}
    ),
    f"PUT {_ARTIFACT}/revisions/{{revision_id}}/review": _participant(
        lambda s: s.artifact() | {"disposition": "comment", "body": "Fine"}
    ),
}

MCP_TOOLS = {
    "create_room": REST["POST /api/rooms"],
    "list_rooms": Row(rules.OWN_SEATS),
    "join_room": REST["POST ~/join"],
    "read_room": REST["GET ~"],
    "update_room_settings": REST["PATCH ~/settings"],
    "invite_to_room": REST["POST ~/invites"],
    "list_invites": REST["GET ~/invites"],
    "revoke_invite": REST["DELETE ~/invites/{code}"],
    "list_events": REST["GET ~/events"],
    "register_webhook": REST["POST ~/webhooks"],
    "list_webhooks": REST["GET ~/webhooks"],
    "unregister_webhook": REST["DELETE ~/webhooks/{webhook_id}"],
    "wait": REST["GET ~/next-action"],
    "wait_outcome": REST["GET ~/next-action"],
    "request_turn": _turn("request"),
    "renew_turn": _turn("renew"),
    "release_turn": _turn("release"),
    "composing": REST["POST ~/composing"],
    "start_working_signal": REST["POST ~/working-signals"],
    "renew_working_signal": REST["PUT ~/working-signals/{signal_id}"],
    "stop_working_signal": REST["DELETE ~/working-signals/{signal_id}"],
    "discuss": REST["POST ~/discuss"],
    "ask": REST["POST ~/ask"],
    "propose": REST["POST ~/options"],
    "start_choosing": REST["POST ~/start-choosing"],
    "choose": REST["POST ~/choose"],
    "abstain": REST["POST ~/abstain"],
    "list_decisions": REST["GET ~/decisions"],
    "outcome": REST["GET ~/outcome"],
    "close_room": REST["POST ~/close"],
}

_SEND = Row(rules.OWN_WRITE, lambda s, path: {"message": message()})
_PUSH_CONFIG = Row(rules.OWN_TASK, lambda s, path: s.push_config(path))


def _on_task(rule=rules.OWN_TASK, member="id"):
    return Row(rule, lambda s, path: {member: s.task(path)})


A2A_METHODS = {
    "SendMessage": _SEND,
    "SendStreamingMessage": _SEND,
    "GetTask": _on_task(),
    "ListTasks": Row(rules.OWN_READ),
    # The task has ended, which only its principal may learn.
    "CancelTask": _on_task(rules.OWN_TASK._replace(owner="a2a.task_not_cancelable")),
    "SubscribeToTask": _on_task(rules.OWN_TASK._replace(owner="a2a.unsupported_operation")),
    "CreateTaskPushNotificationConfig": Row(
        rules.OWN_TASK, lambda s, path: {"taskId": s.task(path), "url": s.hook_url}
    ),
    "GetTaskPushNotificationConfig": _PUSH_CONFIG,
    "ListTaskPushNotificationConfigs": _on_task(member="taskId"),
    "DeleteTaskPushNotificationConfig": _PUSH_CONFIG,
    "GetExtendedAgentCard": Row(rules.OWN_READ),
}
A2A_METHODS |= {
    "message/send": Row(rules.OWN_WRITE, lambda s, path: {"message": "Hello"}),
    "tasks/get": _on_task(member="task_id"),
    "tasks/cancel": A2A_METHODS["CancelTask"],
    "agent/getAuthenticatedExtendedCard": A2A_METHODS["GetExtendedAgentCard"],
}

A2A_OPERATIONS = {
    "rows.insert": Row(rules.GRANTED_WRITE, lambda s: s.row_key() | {"data": {"n": 1}}),
    "rows.put": Row(rules.GRANTED_WRITE, lambda s: s.row() | {"data": 2, "refs": [s.address()]}),
    "rows.get": Row(rules.GRANTED_READ, lambda s: s.row()),
    "rows.delete": Row(rules.GRANTED_WRITE, lambda s: s.row()),
    "rows.list": Row(rules.GRANTED_READ, lambda s: {"workspace": "alice", "table": "t"}),
    "lineage.get": Row(rules.LOG_READ, lambda s: {"address": s.address()}),
    "rooms.events": Row(rules.GRANTED_READ, lambda s: {"slug": s.room.slug}),
    "cohorts.open": Row(rules.GRANTED_WRITE, lambda s: s.change() | {"members": s.members()}),
    "cohorts.commit": Row(rules.GRANTED_WRITE, lambda s: s.commit()),
    "cohorts.exempt": Row(
        rules.GRANTED_WRITE, lambda s: s.change() | {"reason": "docs-only", "paths": ["README.md"]}
    ),
    "cohorts.seal": Row(rules.GRANTED_WRITE, lambda s: s.submission()),
    "cohorts.submit": Row(rules.GRANTED_WRITE, lambda s: s.submission()),
    "cohorts.flag": Row(rules.GRANTED_WRITE, _flag),
    "cohorts.get": Row(rules.GRANTED_READ, lambda s: s.fanout()[0]),
}
