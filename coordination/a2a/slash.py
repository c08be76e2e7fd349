"""The four slash methods that the extension authors' client calls, translated to and from 1.0.

Requests come in that client's shorthand or in A2A 0.3 shapes; results go out in 0.3 shapes.
"""

from typing import Any

METHODS = {
    "message/send": "SendMessage",
    "tasks/get": "GetTask",
    "tasks/cancel": "CancelTask",
    "agent/getAuthenticatedExtendedCard": "GetExtendedAgentCard",
}

Json = dict[str, Any]

_FILE_MEMBERS = {"bytes": "raw", "uri": "url", "name": "filename", "mimeType": "mediaType"}


def params_to_current(params: Json) -> Json:
    """Whatever is not recognised passes through, for the 1.0 types to accept or refuse."""
    current = dict(params)
    if "task_id" in current:
        current["id"] = current.pop("task_id")
    message = current.get("message")
    if isinstance(message, str):
        message = {"role": "user", "parts": [{"text": message}]}
    if isinstance(message, dict):
        current["message"] = {"contextId": params.get("session_id"), **_message_in(message)}
    if isinstance(configuration := current.get("configuration"), dict):
        current["configuration"] = {
            "returnImmediately": configuration.get("blocking") is False,
            "taskPushNotificationConfig": _push_in(configuration.get("pushNotificationConfig")),
            **configuration,
        }
    return current


def result_to_legacy(result: Json) -> Json:
    if "message" in result:
        return _message_out(result["message"])
    task = result.get("task", result)
    return _task_out(task) if "status" in task else result


def _message_in(message: Json) -> Json:
    current = dict(message)
    if message.get("role") in ("user", "agent"):
        current["role"] = f"ROLE_{message['role'].upper()}"
    if isinstance(message.get("parts"), list):
        current["parts"] = [_part_in(part) for part in message["parts"]]
    return current


def _part_in(part: object) -> object:
    if not isinstance(part, dict) or not isinstance(file := part.get("file"), dict):
        return part
    return part | {new: file[old] for old, new in _FILE_MEMBERS.items() if old in file}


def _push_in(config: object) -> object:
    if isinstance(config, dict):
        match config.get("authentication"):
            case {"schemes": [scheme, *_], **rest}:
                return config | {"authentication": {"scheme": scheme, **rest}}
    return config


def _task_out(task: Json) -> Json:
    status = dict(task["status"])
    status["state"] = status["state"].removeprefix("TASK_STATE_").lower().replace("_", "-")
    if "message" in status:
        status["message"] = _message_out(status["message"])
    legacy = task | {"kind": "task", "status": status}
    if "history" in task:
        legacy["history"] = [_message_out(message) for message in task["history"]]
    if "artifacts" in task:
        legacy["artifacts"] = [_with_parts_out(artifact) for artifact in task["artifacts"]]
    return legacy


def _message_out(message: Json) -> Json:
    role = message["role"].removeprefix("ROLE_").lower()
    return _with_parts_out(message) | {"kind": "message", "role": role}


def _with_parts_out(holder: Json) -> Json:
    return holder | {"parts": [_part_out(part) for part in holder.get("parts", [])]}


def _part_out(part: Json) -> Json:
    legacy = {name: part[name] for name in ("text", "data", "metadata") if name in part}
    for kind in ("text", "data"):
        if kind in part:
            return legacy | {"kind": kind}
    file = {old: part[new] for old, new in _FILE_MEMBERS.items() if new in part}
    return legacy | {"kind": "file", "file": file}
