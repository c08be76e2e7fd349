"""What A2A needs besides the log, which alone holds the content of tasks."""

from django.db import models

from coordination.a2a.upstream import Card
from coordination.a2a.wire import PushConfig
from runtime.fields import AnyTextField, StructField


class TaskEntry(models.Model):
    """Finds a principal's tasks for ListTasks."""

    first_rev = models.BigIntegerField(primary_key=True)
    task_id = models.CharField(max_length=36)
    owner = models.CharField(max_length=64, help_text="The principal's name.")
    agent = models.CharField(max_length=64, blank=True, help_text="Blank for the server's own.")
    capability = models.CharField(max_length=200, help_text="What reading the task exercises.")
    context_sha = models.CharField(max_length=64)
    state = models.CharField(max_length=32)
    status_at_ms = models.BigIntegerField()

    class Meta:
        indexes = [
            models.Index(fields=["owner", "agent", "status_at_ms"], name="task_by_owner"),
            models.Index(fields=["context_sha"], name="task_by_context"),
        ]

    def __str__(self) -> str:
        return self.task_id


class GatewayAgent(models.Model):
    """An A2A agent behind the gateway. Cached like a principal."""

    name = models.CharField(max_length=64, unique=True)
    endpoint = AnyTextField()
    tenant = AnyTextField(blank=True)
    token = AnyTextField(blank=True, help_text="The gateway's own credential for this agent.")
    card = StructField(Card)
    timeout_seconds = models.PositiveIntegerField()
    removed_at_ms = models.BigIntegerField(null=True, blank=True)

    def __str__(self) -> str:
        return self.name

    @property
    def address(self) -> str:
        return f"gateway:{self.name}"

    @property
    def capability(self) -> str:
        return f"delegate:agent/{self.name}"


class Relay(models.Model):
    """A gateway task's link to the agent, and its lock: every change to the task holds this row."""

    class Step(models.TextChoices):
        IDLE = "idle"
        SEND = "send"
        FOLLOW = "follow"
        CANCEL = "cancel"

    task_id = models.CharField(max_length=36, primary_key=True)
    entry = models.OneToOneField(TaskEntry, models.CASCADE)
    agent = models.ForeignKey(GatewayAgent, models.PROTECT)
    upstream_task_id = AnyTextField(blank=True)
    upstream_context_id = AnyTextField(blank=True)
    step = models.CharField(max_length=8, choices=Step, default=Step.IDLE)
    due_at_ms = models.BigIntegerField(
        null=True, help_text="When a worker may take the step up; its holder keeps postponing this."
    )
    holder = models.CharField(max_length=32, blank=True)
    attempts = models.PositiveIntegerField(default=0)
    size = models.BigIntegerField(default=0, help_text="Bytes of the task and its updates.")
    # Of the send being answered: the agent's output is logged against it.
    request_sha = models.CharField(max_length=64)
    envelope_sha = models.CharField(max_length=64, blank=True)

    class Meta:
        indexes = [models.Index(fields=["due_at_ms"], name="relay_due")]

    def __str__(self) -> str:
        return self.task_id

    def schedule(self, step: "Relay.Step", now_ms: int) -> None:
        """Replace the current step. Whoever held that one finds out and stops."""
        self.step, self.holder, self.attempts = step, "", 0
        self.due_at_ms = None if step == self.Step.IDLE else now_ms


class PushTarget(models.Model):
    """A push configuration, and how far through the task's updates delivery has come."""

    task_id = models.CharField(max_length=36)
    key = models.CharField(max_length=32, help_text="A hash of the configuration's id.")
    owner = models.CharField(max_length=64)
    agent = models.CharField(max_length=64, blank=True)
    config = StructField(PushConfig)
    delivered = models.PositiveIntegerField(default=0)
    wanted = models.PositiveIntegerField(default=0)
    not_before_ms = models.BigIntegerField(default=0)
    failures = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task_id", "key"], name="push_target_key")]
        indexes = [
            models.Index(
                fields=["not_before_ms"],
                condition=models.Q(delivered__lt=models.F("wanted")),
                name="push_due",
            )
        ]

    def __str__(self) -> str:
        return self.address

    @property
    def address(self) -> str:
        return f"task:{self.task_id}/push#{self.key}"
