"""A part of the log, as exports and legal holds name it."""

from typing import Any

import msgspec
from django.db.models import Q

from runtime import clock
from runtime.errors import Invalid


class Selection(msgspec.Struct, omit_defaults=True):
    """Manifests in the period, and in the room or workspace, and by one of the principals."""

    since_ms: int | None = None
    until_ms: int | None = None
    room: str | None = None
    workspace: str | None = None
    principals: list[str] = []

    def __post_init__(self) -> None:
        if self.until_ms is not None and (self.since_ms or 0) >= self.until_ms:
            raise Invalid("The period ends before it starts.")
        # An unset shell variable must not turn one room's export into the whole log's.
        if "" in (self.room, self.workspace, *self.principals):
            raise Invalid("The name of a room, workspace or principal is empty.")

    def q(self) -> Q:
        """The condition on `Manifest`."""
        lookups = {
            "issued_at_ms__gte": self.since_ms,
            "issued_at_ms__lt": self.until_ms,
            "scope__in": self.scopes or None,
            "acting_agent__in": [a for name in self.principals for a in acting_as(name)] or None,
        }
        given = {lookup: value for lookup, value in lookups.items() if value is not None}
        # An empty Q would vanish from an OR, where it must match everything.
        return Q(**given) if given else Q(pk__isnull=False)

    @property
    def scopes(self) -> list[str]:
        named = {"room": self.room, "workspace": self.workspace}
        return [f"{kind}/{name}" for kind, name in named.items() if name]

    def as_json(self) -> dict[str, Any]:
        return dict(msgspec.to_builtins(self))

    def describe(self) -> str:
        parts = [
            " or ".join(scope.replace("/", " ", 1) for scope in self.scopes),
            f"calls by {', '.join(self.principals)}" if self.principals else "",
            f"from {clock.iso(self.since_ms)}" if self.since_ms else "",
            f"before {clock.iso(self.until_ms)}" if self.until_ms else "",
        ]
        return ", ".join(filter(None, parts)) or "the whole log"


def acting_as(name: str) -> list[str]:
    """How manifests may name a principal. `user:NAME` and the like stand for themselves."""
    return [name] if ":" in name else [f"agent:{name}", f"human:{name}"]
