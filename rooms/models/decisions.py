from django.db import models

from rooms.mechanisms import Choice
from rooms.models.rooms import Room
from rooms.models.seats import Seat, new_id
from runtime.fields import AnyTextField, StructField

# A choice by option number, counted from 1: one option, a list of them, or a number for each.
Marks = int | list[int] | dict[int, int | float]

_SECRECY = ("live", "after_decided", "never")


class Decision(models.Model):
    """A question put to a room. Once it has ended, its receipt is in the log."""

    class Status(models.TextChoices):
        PROPOSING = "proposing"
        VOTING = "voting"
        RESOLVED = "resolved"

    CANCELED = "canceled"

    id = models.CharField(max_length=36, primary_key=True, default=new_id)
    room = models.ForeignKey(Room, models.CASCADE, related_name="decisions", db_index=False)
    seq = models.IntegerField()
    question = AnyTextField()
    context = AnyTextField(null=True, blank=True)
    options = StructField(list[str], default=list, blank=True)
    proposers = StructField(list[str | None], default=list, blank=True)
    mechanism = models.CharField(max_length=32)
    is_agreement = models.BooleanField(default=False)
    eligible_ids = StructField(
        list[str], default=list, blank=True, help_text="Empty: every voter in the room."
    )
    action_id = models.CharField(
        max_length=36, blank=True, help_text="The action whose completion this accepts."
    )
    choice_visibility = models.CharField(
        max_length=16, default="live", help_text="The strictest that any voter was promised."
    )
    status = models.CharField(max_length=16, choices=Status)

    opener_id = models.CharField(max_length=36, blank=True)
    opened_event = models.BigIntegerField()
    opened_at_ms = models.BigIntegerField()
    voting_seconds = models.IntegerField()
    voting_opens_at_ms = models.BigIntegerField(
        null=True, blank=True, help_text="Set only if it began by collecting options."
    )
    voting_ends_at_ms = models.BigIntegerField()

    settles_at_ms = models.BigIntegerField(null=True, blank=True)
    settle_windows = models.IntegerField(default=0, help_text="How often it has begun to settle.")

    outcome = models.CharField(max_length=16, blank=True)
    winner = AnyTextField(null=True, blank=True, help_text="Presumptive while it settles.")
    resolved_event = models.BigIntegerField(null=True, blank=True)
    resolved_at_ms = models.BigIntegerField(null=True, blank=True)
    prev_hash = models.CharField(max_length=71, blank=True)
    receipt_hash = models.CharField(max_length=71, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["room", "seq"], name="decision_order")]
        indexes = [models.Index(fields=["room", "resolved_event"], name="decision_seal_order")]

    def __str__(self) -> str:
        return f"decision {self.seq}"

    @property
    def is_proposing(self) -> bool:
        return self.status == self.Status.PROPOSING

    @property
    def is_resolved(self) -> bool:
        return self.status == self.Status.RESOLVED

    @property
    def choosing_from_ms(self) -> int:
        return self.voting_opens_at_ms or self.opened_at_ms

    def visibility_in(self, room: Room) -> str:
        """Loosening the room's setting never uncovers a choice that was cast under cover."""
        return max(self.choice_visibility, room.config.choice_visibility, key=_SECRECY.index)

    def shows_choices(self, room: Room) -> bool:
        visibility = self.visibility_in(room)
        # Canceling decides nothing, so it is no way to peek at ballots and then ask again.
        decided = self.is_resolved and self.outcome != self.CANCELED
        return visibility == "live" or (visibility == "after_decided" and decided)


class Ballot(models.Model):
    """A seat's current response to a decision: a choice, or with no marks an abstention."""

    decision = models.ForeignKey(Decision, models.CASCADE, related_name="ballots", db_index=False)
    seat = models.ForeignKey(Seat, models.CASCADE, related_name="ballots")
    marks: "StructField[Marks | None]" = StructField(Marks, null=True, blank=True)  # type: ignore[arg-type]
    reason = AnyTextField(null=True, blank=True)
    agent_id = AnyTextField()
    mandate_ref = AnyTextField(null=True, blank=True)
    cast_event = models.BigIntegerField()
    cast_at_ms = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["decision", "seat"], name="one_ballot")]

    def __str__(self) -> str:
        return f"response of {self.seat_id}"

    @property
    def is_abstention(self) -> bool:
        return self.marks is None

    def choice(self, options: list[str]) -> Choice:
        return spell_out(self.marks or [], options)


def spell_out(marks: Marks, options: list[str]) -> Choice:
    if isinstance(marks, dict):
        return {options[number - 1]: rating for number, rating in marks.items()}
    if isinstance(marks, list):
        return [options[number - 1] for number in marks]
    return options[marks - 1]
