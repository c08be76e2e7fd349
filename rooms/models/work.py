"""The index of shared work. What each thing says is stored once, in the log, at `address`."""

from typing import ClassVar

import msgspec
from django.db import models
from django.db.models import Q

from rooms.models.rooms import Room
from rooms.work import resources
from runtime.fields import AnyTextField, StructField


class Entry(models.Model):
    """`rooms.work.store` fills `state`, `refs` and `rev` from the latest record at the address."""

    kind: ClassVar[str]
    shape: ClassVar[type[msgspec.Struct]]
    refs: tuple[str, ...] = ()
    rev: int

    id = models.CharField(max_length=36, primary_key=True)
    room = models.ForeignKey(Room, models.CASCADE, related_name="+")
    address = AnyTextField()
    changed_seq = models.BigIntegerField(help_text="The room's last event before the change.")

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return str(self.address)

    @classmethod
    def address_in(cls, room: Room, entry_id: str) -> str:
        return f"{room.address}/{cls.kind}#{entry_id}"


class ArtifactEntry(Entry):
    kind = "artifact"
    shape = resources.Artifact
    state: resources.Artifact

    class Meta:
        verbose_name = "artifact"
        indexes = [models.Index(fields=["room", "changed_seq"], name="artifact_by_change")]


class RevisionEntry(Entry):
    kind = "revision"
    shape = resources.StoredRevision
    state: resources.StoredRevision

    artifact = models.ForeignKey(ArtifactEntry, models.CASCADE, db_index=False)
    ordinal = models.IntegerField()
    size = models.IntegerField(null=True, help_text="Bytes of native content.")
    # A review history lists many revisions, and must not load the content of each.
    summary = StructField(resources.RevisionSummary)

    class Meta:
        verbose_name = "artifact revision"
        constraints = [
            models.UniqueConstraint(fields=["artifact", "ordinal"], name="revision_order")
        ]

    @property
    def reference(self) -> resources.RevisionReference:
        return resources.RevisionReference(self.artifact_id, self.id, self.summary.sha256)


class ActionEntry(Entry):
    kind = "action"
    shape = resources.Action
    state: resources.Action

    status = models.CharField(max_length=24)
    is_live = models.BooleanField(default=False)
    is_authoritative = models.BooleanField(
        default=False, help_text="Its result is the last approved revision of its artifact."
    )
    is_amendment = models.BooleanField(default=False)
    target = models.ForeignKey(ArtifactEntry, models.CASCADE, null=True, related_name="actions")
    predecessor = models.ForeignKey("self", models.CASCADE, null=True, related_name="successors")
    holder_id = models.CharField(max_length=36, blank=True)
    owed_by = models.TextField(blank=True, help_text="Seats that owe a report or a review.")
    lease_expires_at_ms = models.BigIntegerField(null=True)
    lapsed_at_seq = models.BigIntegerField(
        null=True, help_text="The room's last event when the lease ran out."
    )

    class Meta:
        verbose_name = "action"
        indexes = [
            models.Index(fields=["room", "changed_seq"], name="action_by_change"),
            models.Index(
                fields=["room", "changed_seq"], condition=Q(is_live=True), name="action_live"
            ),
            models.Index(
                fields=["room", "changed_seq"],
                condition=Q(is_authoritative=True),
                name="action_results",
            ),
        ]

    @property
    def status_label(self) -> str:
        return self.status.replace("_", " ").capitalize()


class ReviewRound(models.Model):
    action = models.ForeignKey(ActionEntry, models.CASCADE, related_name="rounds")
    revision = models.ForeignKey(RevisionEntry, models.CASCADE, related_name="rounds")
    event_seq = models.BigIntegerField()
    requested_at_ms = models.BigIntegerField()
    reviewer_ids = StructField(list[str])

    def __str__(self) -> str:
        return f"review requested at event {self.event_seq}"


class ReviewEntry(Entry):
    kind = "review"
    shape = resources.Review
    state: resources.Review

    revision = models.ForeignKey(RevisionEntry, models.CASCADE, related_name="reviews")
    round = models.ForeignKey(ReviewRound, models.CASCADE, null=True, related_name="reviews")
    reviewer_id = models.CharField(max_length=36)

    class Meta:
        verbose_name = "review"


class NoteEntry(Entry):
    kind = "note"
    shape = resources.ReviewNote
    state: resources.ReviewNote

    round = models.ForeignKey(ReviewRound, models.CASCADE, related_name="notes")

    class Meta:
        verbose_name = "review note"
