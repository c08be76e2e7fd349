"""Reading settings from the environment. A bad value stops the process with one line."""

import os
import sys
from collections.abc import Callable
from configparser import ConfigParser
from ipaddress import ip_network
from typing import Any, TypeVar
from urllib.parse import urlsplit

import environ

T = TypeVar("T")


def read(name: str, default: T, parse: Callable[[str], T] | None = None) -> T:
    """An empty variable counts as unset. The error omits the value, which may hold a password."""
    text: Any = os.environ.get(name, "").strip()
    try:
        return (parse(text) if parse else text) if text else default
    except (KeyError, ValueError):
        sys.exit(f"{name} must be {_EXPECTED[parse]}.")


def flag(text: str) -> bool:
    return ConfigParser.BOOLEAN_STATES[text.lower()]


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def networks(text: str) -> list[str]:
    return [str(ip_network(item)) for item in items(text)]


def origin(text: str) -> str:
    url = urlsplit(text)
    is_bare = text.rstrip("/") == f"{url.scheme}://{url.netloc}" and not url.username
    if url.scheme not in ("http", "https") or not url.hostname or url.port == 0 or not is_bare:
        raise ValueError
    return text.rstrip("/")


def database(text: str) -> dict[str, Any]:
    if urlsplit(text).scheme not in ("postgres", "postgresql", "sqlite"):
        raise ValueError
    return dict(environ.Env.db_url_config(text))


def redis(text: str) -> str:
    if urlsplit(text).scheme not in ("redis", "rediss"):
        raise ValueError
    return text


_EXPECTED: dict[object, str] = {
    flag: "true or false",
    count: "a whole number, 1 or more",
    networks: "a list of networks, such as 10.1.0.0/16,127.0.0.1/32",
    origin: "a scheme, host and optional port, such as https://coordination.example.com",
    database: "a URL such as postgres://user:password@host/name",
    redis: "a URL such as redis://host/0",
}
