"""What an API view can return: JSON now, or something for the event loop to finish."""

import logging
import math
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from typing import Any

import msgspec
from django.core.exceptions import BadRequest, SuspiciousOperation
from django.db import InterfaceError, OperationalError
from django.http.response import HttpResponseBase
from rest_framework.renderers import BaseRenderer
from rest_framework.response import Response

from runtime import logs, wakeups
from runtime.errors import Internal, Invalid, Refusal, Unavailable

logger = logging.getLogger(__name__)


class MsgspecRenderer(BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(self, data: Any, *_: Any, **__: Any) -> bytes:
        return data if isinstance(data, bytes) else msgspec.json.encode(data)


def json_response(
    data: object, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    """`data` is plain data, structs, or bytes that are already JSON."""
    response = Response(data, status, headers=headers, content_type=MsgspecRenderer.media_type)
    response.content = MsgspecRenderer().render(data)
    response["Content-Type"] = MsgspecRenderer.media_type
    return response


def as_refusal(error: Exception) -> Refusal:
    """What to tell the caller about any exception. The unexpected ones are logged."""
    if isinstance(error, Refusal):
        return error
    if isinstance(error, BadRequest | SuspiciousOperation):
        return Invalid(f"The request cannot be read: {error}")
    if isinstance(error, OperationalError | InterfaceError):
        logger.error("The database is unavailable: %s", error)
        return Unavailable("service.unavailable", "The database is unavailable. Try again shortly.")
    logger.error("Unexpected error", exc_info=error)
    return Internal("internal.error", "The server failed to answer. The fault has been logged.")


def error_body(refusal: Refusal) -> dict[str, Any]:
    error: dict[str, Any] = {"code": refusal.code, "message": refusal.message}
    if refusal.hint:
        error["hint"] = refusal.hint
    if refusal.details:
        error["details"] = refusal.details
    if refusal.status >= 500 and (request_id := logs.request_id.get()):
        error["request_id"] = request_id
    return {"error": error}


def error_response(error: Exception) -> Response:
    refusal = as_refusal(error)
    response = json_response(error_body(refusal), refusal.status)
    if (seconds := refusal.details.get("retry_after_seconds")) is not None:
        response["Retry-After"] = str(math.ceil(seconds))
    return response


class Parked(HttpResponseBase):
    """An answer that is not ready. It holds no thread; headers set here carry over to it.

    `answer` is cancelled if the client leaves. It should not keep the request alive.
    """

    def __init__(self, answer: Callable[[], Awaitable[HttpResponseBase]]) -> None:
        super().__init__()
        del self["Content-Type"]
        self._answer = answer

    async def resolve(self) -> HttpResponseBase:
        try:
            response = await self._answer()
        except Exception as error:
            response = error_response(error)
        for name, value in self.items():
            response.setdefault(name, value)
        return response


class Soon(Parked):
    """An answer that is a moment away: too soon to be worth watching for the client to leave."""


class EventStream(HttpResponseBase):
    """Server-sent events. `frames` yields `sse(...)`; the consumer adds keep-alive comments."""

    def __init__(self, frames: AsyncGenerator[bytes, None]) -> None:
        headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        super().__init__(content_type="text/event-stream", headers=headers)
        self.frames = frames


def sse(data: bytes, *, event: str | None = None, event_id: str | None = None) -> bytes:
    """One frame. `data` is compact JSON, which never holds a line break."""
    fields = (f"{name}: {value}\n" for name, value in (("id", event_id), ("event", event)) if value)
    return b"%sdata: %s\n\n" % ("".join(fields).encode(), data)


def long_poll(check: Callable[[], HttpResponseBase | wakeups.Sleep]) -> HttpResponseBase:
    """Answer at once if `check` can; otherwise park and repeat it at each wake-up."""
    outcome = wakeups.attempt(check)
    if isinstance(outcome, wakeups.Sleep):
        return Parked(lambda: wakeups.until(check, outcome))
    return outcome
