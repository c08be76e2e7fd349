"""What is remembered about recent requests. None of it is in the log, and all of it expires."""

from django.db import models

from rooms.models.rooms import Room


class StoredReply(models.Model):
    """The answer to a request that carried an `Idempotency-Key`, encrypted under that key."""

    id = models.CharField(max_length=64, primary_key=True)
    room = models.ForeignKey(Room, models.CASCADE, related_name="+")
    sealed = models.BinaryField()
    created_at_ms = models.BigIntegerField(db_index=True)

    def __str__(self) -> str:
        return self.id


class Tally(models.Model):
    """One use of something that is limited across all workers."""

    key = models.CharField(max_length=64)
    expires_at_ms = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["key", "expires_at_ms"], name="tally_by_key")]

    def __str__(self) -> str:
        return self.key
