"""What the clients were told, and what the database holds afterwards."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class TurnTaken:
    room: str
    request_id: str
    sent_at: float
    accepted_at: float
    epoch: int | None = None
    # The room's last event when the holder read it.
    read_through: int | None = None


@dataclass
class Told:
    operations: int = 0
    failed_attempts: int = 0
    # Each write is known by a text that no other write has.
    acknowledged: set[str] = field(default_factory=set)
    refused: set[str] = field(default_factory=set)
    manifest_leaves: set[str] = field(default_factory=set)
    turns: list[TurnTaken] = field(default_factory=list)
    stranded: list[str] = field(default_factory=list)
    wrong_answers: list[str] = field(default_factory=list)
    slowest_wake_seconds: float = 0


@dataclass(frozen=True)
class Post:
    room: str
    seq: int
    epoch: int
    request_id: str


@dataclass
class Stored:
    head: int
    revisions: list[int]
    texts: Counter[str]
    manifest_leaves: set[str]
    posts: list[Post]
