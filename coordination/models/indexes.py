"""Derived from the log in the background, so that neither requests nor pages pay for them."""

from django.db import models

from runtime.fields import AnyTextField


class IndexCursor(models.Model):
    """One row: how many of the Merkle tree's leaves have been indexed."""

    leaves = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.leaves} leaves indexed"


class DailyCount(models.Model):
    """How many manifests of one kind a day holds."""

    # In place of an agent and a scope: the sum over all of them.
    TOTAL = "*"

    day = models.DateField()
    acting_agent = AnyTextField()
    scope = AnyTextField()
    outcome = models.CharField(max_length=64)
    is_write = models.BooleanField()
    origin = models.CharField(max_length=8)
    calls = models.BigIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["acting_agent", "day", "scope", "outcome", "is_write", "origin"],
                name="daily_count_key",
            )
        ]
        indexes = [models.Index(fields=["scope", "day"], name="daily_count_by_scope")]

    def __str__(self) -> str:
        return f"{self.day} {self.acting_agent}: {self.calls}"


class Span(models.Model):
    """The lowest and highest id among one day's manifests of one operation."""

    day = models.DateField()
    operation = models.CharField(max_length=64)
    first = models.BigIntegerField()
    last = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["day", "operation"], name="span_key")]

    def __str__(self) -> str:
        return f"{self.day} {self.operation}: {self.first} to {self.last}"


class Fingerprint(models.Model):
    """A short hash of one text in one record, or of a delta's hash, to find it by."""

    digest = models.BigIntegerField(db_index=True)
    record_id = models.BigIntegerField(db_index=True)

    def __str__(self) -> str:
        return f"{self.digest:x}"
