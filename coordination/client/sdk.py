"""Verification for the official a2a-sdk client, which otherwise drops the manifest unread."""

from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from coordination.client.keys import pinned
from provenance.verify import Keyring, NotVerified, verify_response
from runtime import canonical


def verify_answers(server_key: str | Keyring) -> Callable[[Any], Awaitable[None]]:
    """An httpx response hook: `AsyncClient(event_hooks={"response": [verify_answers(key)]})`.

    Every JSON-RPC answer and stream frame is checked before the SDK sees it.
    """
    keys = pinned(server_key)

    async def hook(response: Any) -> None:
        if response.request.method != "POST":
            return
        request = canonical.loads(response.request.content)

        def check(answer: bytes) -> None:
            try:
                parsed = canonical.loads(answer, max_depth=canonical.MAX_ANSWER_DEPTH)
            except canonical.NotCanonical as error:
                raise NotVerified(f"The answer cannot be verified: {error}.") from None
            verify_response(parsed, keys, request=request)

        if response.headers.get("content-type", "").startswith("text/event-stream"):
            frames = _checked_frames(response.aiter_bytes(), check)
            response.aiter_bytes = lambda *_, **__: frames
        else:
            check(await response.aread())

    return hook


async def _checked_frames(
    chunks: AsyncIterator[bytes], check: Callable[[bytes], None]
) -> AsyncIterator[bytes]:
    """Pass on nothing but the data lines that verify, each as a frame of its own."""
    pending = b""
    async for chunk in chunks:
        *lines, pending = (pending + chunk).replace(b"\r", b"\n").split(b"\n")
        for line in lines:
            if line.startswith(b"data:"):
                check(line.removeprefix(b"data:"))
                yield line + b"\n\n"
