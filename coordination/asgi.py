"""The server's front door: check Host and Origin, then choose the API's path or the admin's."""

import asyncio
import gc
import os
import signal
import threading
from types import FrameType

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "coordination.settings")
django.setup()

from runtime import background, wakeups  # noqa: E402
from runtime.http import guard  # noqa: E402
from runtime.http.consumers import send_whole  # noqa: E402
from runtime.http.handler import Receive, Scope, Send, api  # noqa: E402
from runtime.http.responses import error_response  # noqa: E402
from runtime.http.site import site  # noqa: E402

# These need sessions and the other middleware, and get threads of their own.
SITE_PREFIXES = ("/admin", "/static/")
# With Python's 700, requests that are still under way get walked, and promoted, again and again.
ALLOCATIONS_PER_COLLECTION = 10_000


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "lifespan":
        await _lifespan(receive, send)
        return
    guard.drop_type_parameters(scope)
    if refusal := guard.refusal_of(scope):
        await send_whole(send, error_response(refusal))
    elif scope["path"].startswith(SITE_PREFIXES):
        await site(scope, receive, send)
    else:
        await api(scope, receive, send)


async def _lifespan(receive: Receive, send: Send) -> None:
    await receive()
    background.start()
    # What start-up has built is never garbage, so collections need not walk it.
    gc.freeze()
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            _answer_waits_on(number)
    await send({"type": "lifespan.startup.complete"})
    await receive()
    await background.stop()
    await send({"type": "lifespan.shutdown.complete"})


def _answer_waits_on(number: signal.Signals) -> None:
    # The lifespan's shutdown comes only after open requests end, which is too late for them.
    loop, stop_server = asyncio.get_running_loop(), signal.getsignal(number)

    def handle(number: int, frame: FrameType | None) -> None:
        loop.call_soon_threadsafe(wakeups.close)
        if callable(stop_server):
            stop_server(number, frame)

    signal.signal(number, handle)
