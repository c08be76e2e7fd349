"""HTTP for the room and A2A clients."""

import time
from typing import Any, Self

import httpx

from coordination.client.errors import Refused
from runtime import canonical

# Longer than the longest wait that a server holds open.
TIMEOUT_SECONDS = 65
RETRY_DELAYS = (0.2, 1, 3)


class Connected:
    """Owns a connection pool: use it in a `with` block, or call `close`."""

    def __init__(self, url: str) -> None:
        self.url = url.rstrip("/")
        self.http = httpx.Client(base_url=self.url, timeout=TIMEOUT_SECONDS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.http.close()

    def request(self, method: str, path: str, **options: Any) -> httpx.Response:
        """Outlasts a restart. Every write carries an id, so sending it again cannot repeat it."""
        for delay in RETRY_DELAYS:
            try:
                response = self.http.request(method, path, **options)
                if response.status_code not in (502, 503):
                    return response
            except (httpx.NetworkError, httpx.RemoteProtocolError):
                pass
            time.sleep(delay)
        return self.http.request(method, path, **options)


def parse(response: httpx.Response) -> Any:
    try:
        return canonical.loads(response.content, max_depth=canonical.MAX_ANSWER_DEPTH)
    except canonical.NotCanonical:
        message = f"{response.url} answered HTTP {response.status_code}, and not with JSON."
        raise Refused("http.not_json", {"message": message}) from None
