import re

from django.db import models

from rooms.models.rooms import Room
from rooms.models.seats import new_id
from runtime.fields import AnyTextField

_SEQ_DIGITS = 12


def new_event_id(seq: int) -> str:
    """A UUID that ends in the event's seq, so that finding an event by id needs no index."""
    return f"{new_id()[:-_SEQ_DIGITS]}{seq:0{_SEQ_DIGITS}x}"


def seq_in(event_id: str) -> int | None:
    digits = event_id.rpartition("-")[2]
    return int(digits, 16) if re.fullmatch(f"[0-9a-f]{{{_SEQ_DIGITS}}}", digits) else None


class Event(models.Model):
    """The index of a room's history. What happened is stored once, in the log, at `address`."""

    DISCUSSION = "discussion.posted"

    room = models.ForeignKey(Room, models.CASCADE, related_name="events", db_index=False)
    seq = models.BigIntegerField()
    type = models.CharField(max_length=64)
    seat_id = models.CharField(max_length=36, blank=True)
    decision_id = models.CharField(max_length=36, blank=True)
    at_ms = models.BigIntegerField()
    address = AnyTextField()
    size = models.IntegerField(help_text="Bytes in the record, to end a page before loading it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["room", "seq"], name="event_order")]
        indexes = [
            models.Index(fields=["room", "type", "seq"], name="event_by_type"),
            models.Index(fields=["room", "decision_id", "at_ms"], name="event_by_decision"),
        ]

    def __str__(self) -> str:
        return str(self.address)
