"""How long evidence is kept, what must not be erased, and what was."""

from django.db import models

from provenance.selection import Selection
from runtime.fields import AnyTextField, StructField


class Retention(models.Model):
    """One row. Erasures and holds lock it, so that neither overtakes the other."""

    months = models.PositiveSmallIntegerField(null=True, help_text="Empty keeps everything.")

    def __str__(self) -> str:
        return f"{self.months} months" if self.months else "keep everything"


class Hold(models.Model):
    """Until it is released, nothing that it selects is erased, by an officer or by age."""

    selection = StructField(Selection)
    reason = AnyTextField()
    placed_by = models.CharField(max_length=200)
    placed_at_ms = models.BigIntegerField()
    released_at_ms = models.BigIntegerField(null=True, blank=True)

    def __str__(self) -> str:
        return f"hold {self.pk} on {self.selection.describe()}"

    @property
    def address(self) -> str:
        return f"hold:{self.pk}"


class Erasure(models.Model):
    """The delta at `rev` holds the same facts, signed, and the tombstones."""

    rev = models.BigIntegerField(null=True, unique=True)
    kind = models.CharField(max_length=16, help_text="room, row, person or retention.")
    subject = AnyTextField(help_text="For a row, its table only: the id is erased too.")
    reason = AnyTextField()
    erased_by = models.CharField(max_length=200)
    at_ms = models.BigIntegerField()
    records = models.BigIntegerField()
    manifests = models.BigIntegerField()

    def __str__(self) -> str:
        return f"erasure of {self.kind} {self.subject}"

    @property
    def address(self) -> str:
        return f"erasure:{self.pk}"


class ErasedSpan(models.Model):
    """Revisions at which an address can no longer be replayed, found without naming it."""

    erasure = models.ForeignKey(Erasure, models.PROTECT, db_index=False)
    digest = models.CharField(max_length=32, help_text="Keyed hash of an address or collection.")
    first_rev = models.BigIntegerField()
    until_rev = models.BigIntegerField(null=True, help_text="Empty means until the erasure.")

    class Meta:
        indexes = [models.Index(fields=["digest", "first_rev"], name="erased_by_digest")]

    def __str__(self) -> str:
        return f"erased from revision {self.first_rev}"
