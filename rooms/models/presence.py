from django.db import models

from rooms.models.rooms import Room
from rooms.models.seats import Seat, new_id
from runtime.fields import AnyTextField


class Signal(models.Model):
    """A seat's short-lived note that it is busy with something. It grants nothing."""

    # The slot that composing shares with a working signal.
    COMPOSING = {"scope_kind": "room", "scope_id": "", "kind": "responding"}

    id = models.CharField(max_length=36, primary_key=True, default=new_id)
    room = models.ForeignKey(Room, models.CASCADE, related_name="signals")
    seat = models.ForeignKey(Seat, models.CASCADE, related_name="signals", db_index=False)
    scope_kind = models.CharField(max_length=16)
    scope_id = models.CharField(max_length=36, blank=True)
    kind = models.CharField(max_length=16)
    summary = AnyTextField(null=True, blank=True)
    lease_hash = models.CharField(max_length=64, blank=True, help_text="Composing has no lease.")
    started_at_ms = models.BigIntegerField()
    expires_at_ms = models.BigIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["seat", "scope_kind", "scope_id", "kind"], name="signal_slot"
            )
        ]

    def __str__(self) -> str:
        return f"{self.kind} in {self.scope_kind}"

    @property
    def is_composing(self) -> bool:
        return all(getattr(self, name) == value for name, value in self.COMPOSING.items())
