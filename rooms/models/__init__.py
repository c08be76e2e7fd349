from rooms.models.decisions import Ballot, Decision
from rooms.models.events import Event
from rooms.models.invites import Invite, SupersededToken
from rooms.models.mandates import MandateIssuer, MandateRevocation
from rooms.models.presence import Signal
from rooms.models.requests import StoredReply, Tally
from rooms.models.rooms import Room
from rooms.models.seats import Seat
from rooms.models.turns import TurnRequest
from rooms.models.webhooks import Webhook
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
    "Ballot",
    "Decision",
    "Event",
    "Invite",
    "MandateIssuer",
    "MandateRevocation",
    "NoteEntry",
    "ReviewEntry",
    "ReviewRound",
    "RevisionEntry",
    "Room",
    "Seat",
    "Signal",
    "StoredReply",
    "SupersededToken",
    "Tally",
    "TurnRequest",
    "Webhook",
]
