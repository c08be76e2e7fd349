"""The API's request path: one hop to a pool thread, no middleware, one hop back."""

import time
from collections.abc import Awaitable, Callable, MutableMapping
from functools import lru_cache
from io import BytesIO
from typing import Any

from django.conf import settings
from django.core.handlers.asgi import ASGIRequest
from django.http import Http404
from django.http.response import HttpResponseBase
from django.urls import ResolverMatch, get_resolver

from runtime import logs, pool
from runtime.errors import Invalid, NotFound
from runtime.http import observing
from runtime.http.consumers import ParkedConsumer, send_whole
from runtime.http.responses import EventStream, Parked, Soon, error_response
from runtime.http.views import declared_length

Scope = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[MutableMapping[str, Any]]]
Send = Callable[[MutableMapping[str, Any]], Awaitable[None]]

# Anyone can send paths of 64 KiB, which the cache must not keep.
MAX_CACHED_PATH = 256


async def api(scope: Scope, receive: Receive, send: Send) -> None:
    # A body that is declared too large is not waited for; the view refuses it.
    body = b"" if declared_length(scope) > settings.MAX_BODY_BYTES else await read_body(receive)
    if body is None:
        return
    began, scope["body"] = time.perf_counter(), body
    ids = observing.request_ids(scope["headers"])
    logs.request_id.set(ids[observing.REQUEST_ID])
    response = await pool.run(_respond, scope)
    if isinstance(response, Soon):
        response = await response.resolve()
    for name, value in ids.items():
        response[name] = value
    observing.record(scope["method"], scope.get("route", ""), response.status_code, began)
    if isinstance(response, Parked | EventStream):
        await ParkedConsumer(response)(scope, receive, send)
    else:
        await send_whole(send, response)


async def read_body(receive: Receive) -> bytes | None:
    """Stops just past the size limit, for the view to refuse. None if the client left."""
    chunks, size = [], 0
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            return None
        chunks.append(message.get("body", b""))
        size += len(chunks[-1])
        if not message.get("more_body") or size > settings.MAX_BODY_BYTES:
            return b"".join(chunks)


def _respond(scope: Scope) -> HttpResponseBase:
    try:
        request = ASGIRequest(scope, BytesIO(scope["body"]))
        path = request.path_info
        match = (_resolve_cached if len(path) <= MAX_CACHED_PATH else _resolve)(path)
        request.resolver_match = match
        scope["route"] = match.route
        response: HttpResponseBase = match.func(request, *match.args, **match.kwargs)
        return response.render() if hasattr(response, "render") else response
    except Http404:
        return error_response(NotFound("route.not_found", "Nothing is served at this path."))
    except UnicodeDecodeError:
        return error_response(Invalid("The request's URL or headers are malformed."))
    except Exception as error:
        return error_response(error)


def _resolve(path: str) -> ResolverMatch:
    return get_resolver().resolve(path)


_resolve_cached = lru_cache(maxsize=2048)(_resolve)
