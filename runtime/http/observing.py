"""A request id, a metric and a log line for every API request."""

import logging
import random
import re
import time
from functools import cache
from typing import Any

from prometheus_client import Gauge, Histogram

logger = logging.getLogger("coordination.requests")

_DURATION = Histogram(
    "coordination_request_seconds",
    "Time to answer an API request, or to park it.",
    ["route", "status"],
    buckets=(0.002, 0.01, 0.05, 0.25, 1, 5),
)
PARKED = Gauge(
    "coordination_parked_requests", "Waits and streams held open.", multiprocess_mode="livesum"
)

REQUEST_ID, CORRELATION_ID = "X-Request-Id", "X-Correlation-Id"
_ID_HEADERS = {name.lower().encode(): name for name in (REQUEST_ID, CORRELATION_ID)}
_ACCEPTABLE_ID = re.compile(rb"[A-Za-z0-9_.:-]{1,128}")


def request_ids(headers: list[tuple[bytes, bytes]]) -> dict[str, str]:
    """Headers for the answer. A proxy's or a client's id is kept, so that logs can be joined."""
    ids = {
        _ID_HEADERS[name]: value.decode()
        for name, value in headers
        if name in _ID_HEADERS and _ACCEPTABLE_ID.fullmatch(value)
    }
    ids.setdefault(REQUEST_ID, ids.get(CORRELATION_ID) or f"{random.getrandbits(64):016x}")
    return ids


def record(method: str, route: str, status: int, began: float) -> None:
    """`route` is the pattern: a path or query may hold an unlisted room's name or an invite."""
    seconds = time.perf_counter() - began
    _series(route, status).observe(seconds)
    if logger.isEnabledFor(logging.INFO):
        fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1e3, 1)}
        logger.info("request", extra={"fields": fields})


@cache
def _series(route: str, status: int) -> Any:
    return _DURATION.labels(route, status)
