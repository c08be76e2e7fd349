import uuid

from django.db import models

from rooms.models.rooms import Room
from runtime.fields import AnyTextField


def new_id() -> str:
    """A UUID as text, which is how ids travel, on the wire and in both databases."""
    return str(uuid.uuid4())


class Seat(models.Model):
    """One participant's place in one room."""

    class Role(models.TextChoices):
        PARTICIPANT = "participant"
        OBSERVER = "observer"

    id = models.CharField(max_length=36, primary_key=True, default=new_id)
    room = models.ForeignKey(Room, models.CASCADE, related_name="seats")
    display_name = AnyTextField(null=True, blank=True)
    role = models.CharField(max_length=16, choices=Role, default=Role.PARTICIPANT)
    is_creator = models.BooleanField(default=False)
    token_hash = models.CharField(max_length=64, unique=True, null=True, blank=True)
    principal_name = models.CharField(max_length=64, blank=True, db_index=True)
    # The iss, sub and jti of the mandate that took the seat. The first two identify its holder.
    mandate_issuer = models.CharField(max_length=255, blank=True)
    agent_did = models.CharField(max_length=255, blank=True)
    mandate_id = models.CharField(max_length=255, blank=True)
    joined_at_ms = models.BigIntegerField()
    last_seen_at_ms = models.BigIntegerField(null=True, blank=True)
    deliberated_at_ms = models.BigIntegerField(null=True, blank=True)
    voted_at_ms = models.BigIntegerField(null=True, blank=True)
    message_count = models.IntegerField(default=0)
    own_seal_event = models.BigIntegerField(
        default=0, help_text="The last event that ended a decision which this seat opened."
    )
    heard_event = models.BigIntegerField(
        default=0, help_text="It knows of the end of each of its decisions up to this event."
    )

    class Meta:
        indexes = [models.Index(fields=["room", "agent_did"], name="seat_by_agent")]

    def __str__(self) -> str:
        return self.name

    @property
    def name(self) -> str:
        return str(self.display_name or f"participant-{self.id[:8]}")

    @property
    def is_observer(self) -> bool:
        return self.role == self.Role.OBSERVER
