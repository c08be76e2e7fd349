from rooms.models.events import Event
from rooms.models.presence import Signal
from rooms.models.rooms import Room
from rooms.models.seats import Seat
from rooms.models.turns import TurnRequest
from rooms.models.work import (
    ActionEntry,
    ArtifactEntry,
    NoteEntry,
    ReviewEntry,
    ReviewRound,
    RevisionEntry,
)

__all__ = [
    "ActionEntry",
    "ArtifactEntry",
    "Event",
    "NoteEntry",
    "ReviewEntry",
    "ReviewRound",
    "RevisionEntry",
    "Room",
    "Seat",
    "Signal",
    "TurnRequest",
]
