"""Capabilities are `verb:kind/name`. A grant may end in `/*`; nothing else matches loosely."""

import re
from collections.abc import Container

from runtime.errors import Forbidden, Invalid

NAME = r"[a-z0-9][a-z0-9-]{0,63}"
RESOURCE_NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}"
AUDIT = "audit:log/all"
CREATE_ROOMS = "create:room/*"

_GRANT = re.compile(rf"[a-z]+:[a-z]+/(?:\*|{RESOURCE_NAME})")


class NotPermitted(Forbidden):
    """The call goes beyond its grants or its envelope."""


def covers(grants: Container[str], capability: str) -> bool:
    return capability in grants or f"{capability.partition('/')[0]}/*" in grants


def scope_of(capability: str) -> str:
    """What a capability is about: `workspace/alice` for `read:workspace/alice`."""
    return capability.partition(":")[2]


def check_grant(grant: str) -> None:
    if not _GRANT.fullmatch(grant):
        raise Invalid(f"{grant!r} is not a capability; write verb:kind/name or verb:kind/*.")
