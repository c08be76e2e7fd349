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

_ACCEPTABLE_ID = re.compile(r"[A-Za-z0-9_-]{8,64}")


def request_id(headers: list[tuple[bytes, bytes]]) -> str:
    """Keep a proxy's id, so that its log and ours can be joined."""
    offered = dict(headers).get(b"x-request-id", b"").decode("latin-1")
    return offered if _ACCEPTABLE_ID.fullmatch(offered) else f"{random.getrandbits(64):016x}"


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
