from django.db import models

from rooms.mandates.claims import Mandate
from rooms.models.rooms import Room
from rooms.models.seats import Seat, new_id
from runtime.fields import AnyTextField, StructField


class Webhook(models.Model):
    """A cursor into a room's events, so that writing an event costs nothing per subscriber."""

    id = models.CharField(max_length=36, primary_key=True, default=new_id)
    room = models.ForeignKey(Room, models.CASCADE, related_name="webhooks")
    seat = models.ForeignKey(Seat, models.CASCADE, related_name="webhooks")
    url = AnyTextField()
    event_types = StructField(list[str], default=list, blank=True, help_text="Empty means all.")
    mandate = StructField(
        Mandate, null=True, blank=True, help_text="Deliveries last no longer than this does."
    )
    created_at_ms = models.BigIntegerField()
    disabled_at_ms = models.BigIntegerField(null=True, blank=True)

    delivered_seq = models.BigIntegerField()
    failures = models.IntegerField(default=0, help_text="In a row.")
    last_error = AnyTextField(blank=True)
    next_attempt_at_ms = models.BigIntegerField(default=0)

    class Meta:
        indexes = [
            models.Index(
                fields=["next_attempt_at_ms"],
                condition=models.Q(disabled_at_ms=None),
                name="webhook_live",
            )
        ]

    def __str__(self) -> str:
        return self.id
