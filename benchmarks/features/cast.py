"""How large an installation is, and the credentials that its fill leaves for the callers."""

from pathlib import Path
from typing import Self

import msgspec

PRINCIPAL = "bench"
EMAIL = "bench@example.com"
OTHER_PRINCIPALS = [f"agent-{number}" for number in range(200)]


class Size(msgspec.Struct, frozen=True):
    deltas: int
    events: int
    seats: int


class Room(msgspec.Struct):
    slug: str
    tokens: list[str]

    @property
    def path(self) -> str:
        return f"/api/rooms/{self.slug}"


class Cast(msgspec.Struct):
    token: str
    seed: bytes
    # Eight seats, open discussion, and `Size.events` events.
    long_room: Room
    # `Size.seats` seats that take turns.
    crowded_room: Room

    @classmethod
    def load(cls, path: Path) -> Self:
        return msgspec.json.decode(path.read_bytes(), type=cls)
