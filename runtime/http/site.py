"""The admin's request path: Django as usual, middleware included, on threads of its own."""

from tempfile import SpooledTemporaryFile
from typing import Any

from a2wsgi import WSGIMiddleware
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler

from runtime.http.consumers import send_whole
from runtime.http.handler import Receive, Scope, Send
from runtime.http.responses import error_response
from runtime.http.views import declared_length, too_large

THREADS = 4
CHUNK_BYTES = 64 * 1024

_django: Any = WSGIMiddleware(WSGIHandler(), workers=THREADS)  # type: ignore[arg-type]


async def site(scope: Scope, receive: Receive, send: Send) -> None:
    length = declared_length(scope)
    if length > settings.MAX_UPLOAD_BYTES:
        await send_whole(send, error_response(too_large(settings.MAX_UPLOAD_BYTES)))
        return
    # The whole body comes first, or a few slow senders would hold every thread.
    with SpooledTemporaryFile(CHUNK_BYTES) as body:
        while body.tell() < length:
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            body.write(message["body"])
        body.seek(0)

        async def replay() -> dict[str, Any]:
            chunk = body.read(CHUNK_BYTES)
            return {"type": "http.request", "body": chunk, "more_body": bool(chunk)}

        await _django(scope, replay, send)
