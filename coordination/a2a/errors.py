"""Refusals as JSON-RPC errors."""

from enum import IntEnum
from typing import Any

from provenance.capabilities import NotPermitted
from runtime.errors import Internal, Refusal, Unauthenticated, Unavailable

UNAUTHENTICATED = -32000
# The extension's two codes. A2A 1.0 gives the same numbers other meanings.
UNSUPPORTED_EXTENSION = -32005
INVARIANT_VIOLATED = -32006
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
PARSE_ERROR = -32700


class Reason(IntEnum):
    """A2A's own errors, by the name that their ErrorInfo carries."""

    TASK_NOT_FOUND = -32001
    TASK_NOT_CANCELABLE = -32002
    UNSUPPORTED_OPERATION = -32004
    CONTENT_TYPE_NOT_SUPPORTED = -32005
    VERSION_NOT_SUPPORTED = -32009


class RpcError(Refusal):
    """A refusal that names its own JSON-RPC code."""

    def __init__(self, number: int, code: str, message: str) -> None:
        super().__init__(code, message)
        self.number = number


class A2AError(RpcError):
    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(reason.value, f"a2a.{reason.name.lower()}", message)
        self.reason = reason


def task_not_found() -> A2AError:
    return A2AError(Reason.TASK_NOT_FOUND, "You have no task with this id at this endpoint.")


def error_member(refusal: Refusal) -> dict[str, Any]:
    if isinstance(refusal, A2AError):
        info = {
            "@type": "type.googleapis.com/google.rpc.ErrorInfo",
            "reason": refusal.reason.name,
            "domain": "a2a-protocol.org",
            "metadata": {},
        }
        return {"code": refusal.number, "message": refusal.message, "data": [info]}
    # The official Python client drops `data` of this shape, so the message repeats it.
    label = " ".join(filter(None, (refusal.details.get("invariant"), refusal.code)))
    return {
        "code": _number(refusal),
        "message": f"{label}: {refusal.message} {refusal.hint or ''}".strip(),
        "data": {**refusal.details, "reason": refusal.code},
    }


def _number(refusal: Refusal) -> int:
    match refusal:
        case RpcError():
            return refusal.number
        case Unauthenticated():
            return UNAUTHENTICATED
        case NotPermitted():
            return UNSUPPORTED_EXTENSION
        case Internal() | Unavailable():
            return INTERNAL_ERROR
    return INVARIANT_VIOLATED if "invariant" in refusal.details else INVALID_PARAMS
