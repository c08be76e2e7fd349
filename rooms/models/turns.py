from django.db import models

from rooms.models.seats import Seat


class TurnRequest(models.Model):
    """The request ids that a seat has used lately. The live ones are also in `Room.turns`."""

    seat = models.ForeignKey(Seat, models.CASCADE, related_name="turn_requests", db_index=False)
    request_id = models.CharField(max_length=128)
    alias_of = models.CharField(max_length=128, blank=True)
    ending = models.CharField(max_length=16, blank=True)
    accepted_at_ms = models.BigIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["seat", "request_id"], name="turn_request_id")
        ]

    def __str__(self) -> str:
        return self.request_id
