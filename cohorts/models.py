"""Tables for finding and locking. All that a verdict rests on is in the log."""

from django.db import models

from runtime.fields import AnyTextField, StructField


def change_address(workspace: str, name: str) -> str:
    return f"coop:change/{workspace}#{name}"


def policy_address(workspace: str) -> str:
    return f"coop:policy/{workspace}"


class Change(models.Model):
    """A pull request, say. Its row is the lock that each write to the change takes first."""

    class Status(models.TextChoices):
        OPEN = "open"
        AWAITING_APPROVAL = "awaiting_approval", "Awaiting approval"
        SEALED = "sealed"

    workspace = AnyTextField()
    name = AnyTextField()
    status = models.CharField(max_length=20, choices=Status, default=Status.OPEN)
    members = StructField(list[str], default=list)
    exempt = models.BooleanField(default=False)
    flagged = models.BooleanField(default=False, help_text="It went through in warn mode.")
    updated_at_ms = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="change_name")]
        indexes = [
            models.Index(fields=["status", "id"], name="change_by_status"),
            models.Index(fields=["id"], condition=models.Q(flagged=True), name="change_flagged"),
        ]

    def __str__(self) -> str:
        return f"{self.name} in {self.workspace}"

    @property
    def address(self) -> str:
        return change_address(self.workspace, self.name)


class Policy(models.Model):
    """A workspace whose policy has been edited. Each edit is a version of its record."""

    workspace = AnyTextField(unique=True)
    mode = models.CharField(max_length=8)
    warn_until_ms = models.BigIntegerField(null=True, blank=True)
    require_human = models.BooleanField()
    exempt_reasons = StructField(list[str])

    class Meta:
        verbose_name_plural = "policies"

    def __str__(self) -> str:
        return str(self.workspace)

    @property
    def address(self) -> str:
        return policy_address(self.workspace)


class CooperationRow(models.Model):
    """One row of the cooperation log, superseded or not."""

    class Kind(models.TextChoices):
        FANOUT = "fanout"
        COMMIT = "commit"
        EXEMPTION = "exemption"
        APPROVAL = "approval"
        MODE_CHANGE = "mode_change", "Mode change"
        SEAL = "seal"
        FLAG = "flag"

    kind = models.CharField(max_length=12, choices=Kind)
    change = models.ForeignKey(
        Change, models.CASCADE, null=True, related_name="rows", help_text="None for a mode change."
    )
    address = AnyTextField()
    rev = models.BigIntegerField()
    recorded_by = AnyTextField()
    created_at_ms = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["kind", "created_at_ms"], name="cooperation_by_kind")]

    def __str__(self) -> str:
        return str(self.address)
