from typing import Literal

import msgspec
from django.db import models

from rooms.models.rooms import Room
from rooms.models.seats import Seat
from runtime.fields import AnyTextField, StructField

Status = Literal["pending", "accepted", "revoked", "expired"]


class Binding(msgspec.Struct, frozen=True):
    """Whom an invite is for, beyond whoever holds its token."""

    kind: Literal["token", "email", "account", "principal", "sso_subject"] = "token"
    value: str | None = None


class Invite(models.Model):
    """A named seat, reserved. Once accepted, its token recovers that seat until it is revoked."""

    TOKEN_PREFIX = "it"

    room = models.ForeignKey(Room, models.CASCADE, related_name="invites")
    code = models.CharField(max_length=32, unique=True)
    token_hash = models.CharField(max_length=64, unique=True)
    label = AnyTextField()
    role = models.CharField(max_length=16, choices=Seat.Role)
    is_expected = models.BooleanField()
    binding = StructField(Binding, default=Binding)
    seat = models.OneToOneField(Seat, models.CASCADE, null=True, blank=True)
    created_at_ms = models.BigIntegerField()
    expires_at_ms = models.BigIntegerField(null=True, blank=True)
    accepted_at_ms = models.BigIntegerField(null=True, blank=True)
    revoked_at_ms = models.BigIntegerField(null=True, blank=True)

    def __str__(self) -> str:
        return self.code

    def status(self, now_ms: int) -> Status:
        if self.revoked_at_ms is not None:
            return "revoked"
        if self.accepted_at_ms is not None:
            return "accepted"
        if self.expires_at_ms is not None and self.expires_at_ms <= now_ms:
            return "expired"
        return "pending"


class SupersededToken(models.Model):
    """Kept so that a session whose seat was recovered is told to stand down."""

    token_hash = models.CharField(max_length=64, primary_key=True)
    seat = models.ForeignKey(Seat, models.CASCADE, related_name="superseded_tokens")

    def __str__(self) -> str:
        return f"a former token of {self.seat_id}"
