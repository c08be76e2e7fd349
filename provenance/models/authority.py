"""Who may act. Each process caches these rows until `Head.authority_rev` moves."""

from django.conf import settings
from django.db import models

from runtime.fields import AnyTextField, StructField


class Principal(models.Model):
    """An agent or a person. Never deleted, so that a name is never reused."""

    name = models.CharField(max_length=64, unique=True)
    is_human = models.BooleanField(default=False)
    user = models.OneToOneField(
        settings.AUTH_USER_MODEL,
        models.PROTECT,
        null=True,
        blank=True,
        help_text="The admin login with which this person approves changes.",
    )
    token_hash = models.CharField(max_length=64, unique=True)
    public_keys = StructField(list[str], default=list, blank=True)
    emails = StructField(list[str], default=list, blank=True)
    grants = StructField(list[str], default=list, blank=True)
    requires_envelope = models.BooleanField(default=False)
    created_at_ms = models.BigIntegerField()
    revoked_at_ms = models.BigIntegerField(null=True, blank=True)

    def __str__(self) -> str:
        return self.name

    @property
    def acting_agent(self) -> str:
        return f"{'human' if self.is_human else 'agent'}:{self.name}"

    @property
    def address(self) -> str:
        return f"principal:{self.name}"

    @property
    def is_active(self) -> bool:
        return self.revoked_at_ms is None


class Stop(models.Model):
    """While this row exists, writes in its scope are refused."""

    EVERYTHING = "all"

    scope = models.CharField(
        max_length=100, unique=True, help_text="all, principal:NAME or room:SLUG"
    )
    reason = AnyTextField()
    stopped_by = models.CharField(max_length=200)
    stopped_at_ms = models.BigIntegerField()

    def __str__(self) -> str:
        return self.scope


class SigningKey(models.Model):
    """The public half of a manifest key. The private half is never in the database."""

    key_id = models.CharField(max_length=16, primary_key=True)
    number = models.PositiveIntegerField(unique=True)
    public_key = models.CharField(max_length=60)
    entry = models.TextField(help_text="Its signed entry in the published key history.")
    created_at_ms = models.BigIntegerField()
    retired_at_ms = models.BigIntegerField(null=True, blank=True)

    def __str__(self) -> str:
        return self.key_id
