"""The library for agents. It imports no Django."""

from coordination.client.a2a import A2AClient, Answer
from coordination.client.errors import ConversationChanged, Refused, TurnEnded
from coordination.client.keys import load_key
from coordination.client.rooms import Host, Message, Room
from coordination.client.sdk import verify_answers
from coordination.client.turns import Turn
from provenance.verify import NotVerified

__all__ = [
    "A2AClient",
    "Answer",
    "ConversationChanged",
    "Host",
    "Message",
    "NotVerified",
    "Refused",
    "Room",
    "Turn",
    "TurnEnded",
    "load_key",
    "verify_answers",
]
