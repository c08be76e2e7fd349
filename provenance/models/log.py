"""The log: deltas, the records they wrote, and signed manifests."""

from functools import cached_property
from typing import Any

import msgspec
from django.db import models

from runtime.fields import AnyTextField

# Nearly every call is one of these, and so pays for no index of operations. A query must repeat
# the condition to use that index.
BUSY_OPERATIONS = ("GetTask", "SendMessage", "rooms.discuss", "rows.get", "rows.insert", "rows.put")
NOT_BUSY = models.Q(*(~models.Q(operation=name) for name in BUSY_OPERATIONS))


class Head(models.Model):
    """One row: the revision counter, and the only lock that all writers share."""

    rev = models.BigIntegerField(default=0)
    authority_rev = models.BigIntegerField(
        default=0, help_text="The last revision that changed a grant, policy, key or stop."
    )

    def __str__(self) -> str:
        return f"revision {self.rev}"


class Delta(models.Model):
    """All that one operation changed."""

    rev = models.BigIntegerField(primary_key=True)
    sha = models.CharField(max_length=64)
    operation = models.CharField(max_length=64)
    at_ms = models.BigIntegerField()
    once_key = models.CharField(  # noqa: DJ001
        max_length=64, null=True, help_text="Identifies a request that may be applied only once."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["once_key"],
                condition=models.Q(once_key__isnull=False),
                name="delta_once_key",
            )
        ]

    def __str__(self) -> str:
        return f"revision {self.rev}"


class Record(models.Model):
    """One version of one address. Erasure nulls `address`, `body` and `salt`."""

    # Written in one statement with its delta, under the global lock: no time for a constraint.
    delta = models.ForeignKey(
        Delta, models.DO_NOTHING, related_name="records", db_column="rev", db_constraint=False
    )
    position = models.IntegerField()
    address = AnyTextField(null=True)
    is_deletion = models.BooleanField(default=False)
    body = models.BinaryField(null=True, help_text="Canonical {address, content, refs}.")
    salt = models.BinaryField(null=True)
    hash = models.CharField(max_length=64)

    class Meta:
        indexes = [models.Index(fields=["address", "delta"], name="record_versions")]

    def __str__(self) -> str:
        return f"{self.address or 'erased'} at revision {self.rev}"

    @property
    def rev(self) -> int:
        return self.delta_id

    @property
    def content(self) -> Any:
        return self._document.get("content")

    @property
    def refs(self) -> list[str]:
        return list(self._document.get("refs", ()))

    @cached_property
    def _document(self) -> dict[str, Any]:
        return msgspec.json.decode(self.body, type=dict) if self.body else {}


class Manifest(models.Model):
    """A signed answer. `body` is the evidence; the other columns are for finding it."""

    OK = "ok"

    manifest_id = AnyTextField()
    rev = models.BigIntegerField()
    is_write = models.BooleanField()
    issued_at_ms = models.BigIntegerField()
    acting_agent = AnyTextField()
    operation = models.CharField(max_length=64)
    outcome = models.CharField(max_length=64, help_text="ok, or the code of the refusal.")
    scope = AnyTextField(blank=True, help_text="workspace/W, room/SLUG or agent/A.")
    capability = AnyTextField(blank=True)
    invariants = models.CharField(
        max_length=32, blank=True, help_text="Those witnessed, or the one that failed."
    )
    result_sha = AnyTextField()
    leaf_hash = AnyTextField()
    body = models.BinaryField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["manifest_id"], name="manifest_by_id"),
            models.Index(fields=["rev"], name="manifest_by_rev"),
            models.Index(fields=["issued_at_ms"], name="manifest_by_time"),
            models.Index(fields=["result_sha"], name="manifest_by_result"),
            models.Index(fields=["acting_agent", "id"], name="manifest_by_agent"),
            models.Index(fields=["scope", "id"], name="manifest_by_scope"),
            models.Index(
                fields=["operation", "id"], condition=NOT_BUSY, name="manifest_by_operation"
            ),
            models.Index(
                fields=["id"], condition=~models.Q(invariants=""), name="manifest_cohorts"
            ),
            models.Index(
                fields=["id"], condition=~models.Q(outcome="ok"), name="manifest_refusals"
            ),
        ]

    def __str__(self) -> str:
        return str(self.manifest_id)

    @cached_property
    def document(self) -> dict[str, Any] | None:
        return msgspec.json.decode(self.body, type=dict) if self.body else None
