from typing import Self

import msgspec
from django.conf import settings
from django.db import models

from rooms.config import RoomConfig
from rooms.turns.queue import Turn
from runtime.fields import AnyTextField, StructField

MINUTE_MS = 60_000


class OpenDecision(msgspec.Struct):
    seq: int
    id: str
    due_at_ms: int = 0


class RoomQuerySet(models.QuerySet["Room"]):
    def with_deadline(self) -> Self:
        return self.filter(due_minute__isnull=False)

    def due(self, now_ms: int) -> Self:
        return self.filter(due_minute__lte=now_ms // MINUTE_MS, due_at_ms__lte=now_ms)


class Room(models.Model):
    """A room, and the lock for everything in it: each change to a room first locks this row."""

    # Saved at the end of every write to the room. Any other field is saved by whoever changes it.
    LIVE_FIELDS = (
        "event_seq",
        "conversation_seq",
        "discussion_count",
        "turns",
        "turn_epoch",
        "turn_revision",
        "live_action_count",
        "artifact_count",
        "decision_count",
        "open_decisions",
        "last_sealed_event",
        "receipt_head",
        "decisions_paused_at_ms",
        "deadlines",
        "due_at_ms",
    )

    slug = models.SlugField(max_length=64, unique=True)
    about = AnyTextField(null=True, blank=True)
    config = StructField(RoomConfig, default=RoomConfig)
    password_hash = models.CharField(max_length=256, blank=True)
    invite_count = models.IntegerField(default=0)
    created_at_ms = models.BigIntegerField()
    concluded_at_ms = models.BigIntegerField(null=True, blank=True)
    deleted_at_ms = models.BigIntegerField(null=True, blank=True)

    event_seq = models.BigIntegerField(default=0, help_text="Also the room's state_revision.")
    conversation_seq = models.BigIntegerField(
        default=0, help_text="The last event that changed the conversation."
    )
    discussion_count = models.IntegerField(default=0)

    # The live queue is small and wanted by every request, so it travels with the room.
    turns = StructField(list[Turn], default=list, blank=True)
    turn_epoch = models.BigIntegerField(default=0)
    turn_revision = models.BigIntegerField(default=0)

    live_action_count = models.IntegerField(default=0)
    artifact_count = models.IntegerField(default=0)

    decision_count = models.IntegerField(default=0)
    open_decisions = StructField(list[OpenDecision], default=list, blank=True)
    last_sealed_event = models.BigIntegerField(
        default=0, help_text="The last event that ended a decision."
    )
    receipt_head = models.CharField(max_length=71, blank=True)
    decisions_paused_at_ms = models.BigIntegerField(null=True, blank=True)

    deadlines = StructField(dict[str, int], default=dict, blank=True)
    due_at_ms = models.BigIntegerField(
        null=True, blank=True, help_text="The soonest of the deadlines."
    )
    # Every post moves a deadline, and PostgreSQL updates a row in place only if no indexed value
    # changes. So the index is on the minute.
    due_minute = models.GeneratedField(
        expression=models.F("due_at_ms") / MINUTE_MS,
        output_field=models.BigIntegerField(null=True),
        db_persist=True,
        db_index=True,
    )

    objects = RoomQuerySet.as_manager()

    def __str__(self) -> str:
        return self.slug

    @property
    def address(self) -> str:
        return f"room:{self.slug}"

    @property
    def url(self) -> str:
        return f"{settings.PUBLIC_URL}/r/{self.slug}"

    @property
    def state_revision(self) -> str:
        return str(self.event_seq)

    @property
    def is_concluded(self) -> bool:
        return self.concluded_at_ms is not None

    def event_address(self, seq: int) -> str:
        return f"{self.address}/event#{seq}"

    def is_due(self, now_ms: int) -> bool:
        return self.due_at_ms is not None and self.due_at_ms <= now_ms
