from rooms.models.events import Event
from rooms.models.rooms import Room
from rooms.models.seats import Seat
from rooms.models.turns import TurnRequest

__all__ = ["Event", "Room", "Seat", "TurnRequest"]
