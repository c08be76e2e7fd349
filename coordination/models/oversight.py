"""What officers declare and do. Each row mirrors a record in the log, where its history is."""

from django.conf import settings
from django.db import models

from runtime.fields import AnyTextField, StructField


class AISystem(models.Model):
    """Agents, gateway agents and rooms that the AI Act treats as one system."""

    class Role(models.TextChoices):
        DEPLOYER = "deployer"
        PROVIDER = "provider"
        BOTH = "both", "Provider and deployer"

    class Risk(models.TextChoices):
        ANNEX_III = "annex_iii", "High risk (Annex III)"
        ANNEX_I = "annex_i", "High risk (Annex I product)"
        NOT_HIGH = "not_high", "Not high risk"

    name = models.CharField(max_length=120, unique=True)
    version = models.CharField(max_length=60, blank=True)
    role = models.CharField("your role", max_length=16, choices=Role)
    risk_class = models.CharField(max_length=16, choices=Risk)
    purpose = models.TextField("intended purpose")
    agents = StructField(list[str], default=list, blank=True)
    scopes = StructField(list[str], default=list, blank=True)
    instructions = models.TextField("instructions for use", blank=True)
    accuracy = models.TextField("accuracy metrics", blank=True)
    notices = models.TextField("notices to workers and affected people", blank=True)
    disclosure = models.TextField("how people are told that it is an AI", blank=True)

    class Meta:
        verbose_name = "AI system"

    def __str__(self) -> str:
        return self.name

    @property
    def address(self) -> str:
        return f"ai-system:{self.pk}"

    @property
    def activity(self) -> models.Q:
        """Selects this system's share of manifests or daily counts."""
        return models.Q(acting_agent__in=self.agents) | models.Q(scope__in=self.scopes)

    @property
    def interventions(self) -> models.Q:
        """A stop of everything concerns every system."""
        return self.activity | models.Q(scope=Intervention.EVERY_SCOPE)


class Overseer(models.Model):
    """A person assigned to oversee one system or one room."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    system = models.ForeignKey(AISystem, models.CASCADE, null=True, related_name="overseers")
    room = models.ForeignKey("rooms.Room", models.CASCADE, null=True, related_name="overseers")
    competence = models.TextField(blank=True)
    assigned_at_ms = models.BigIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["user", "system"], name="overseer_of_system"),
            models.UniqueConstraint(fields=["user", "room"], name="overseer_of_room"),
        ]

    def __str__(self) -> str:
        return self.user.get_username()


class Intervention(models.Model):
    """A person stepped in. `acting_agent` and `scope` say whose work it concerned."""

    class Kind(models.TextChoices):
        APPROVE = "approve", "Approved"
        OVERRIDE = "override", "Overridden"
        REVERSE = "reverse", "Reversed"
        STOP = "stop", "Stopped"
        RESUME = "resume", "Resumed"
        REVOKE_TURN = "revoke_turn", "Turn revoked"

    PREFIX = "intervention:"
    EVERY_SCOPE = "*"

    kind = models.CharField(max_length=16, choices=Kind)
    subject = AnyTextField(db_index=True, help_text="manifest:ID, or the scope of a stop.")
    acting_agent = AnyTextField(blank=True)
    scope = AnyTextField(blank=True)
    reason = AnyTextField()
    by = models.CharField(max_length=200)
    at_ms = models.BigIntegerField()
    rev = models.BigIntegerField()

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.subject}"

    @property
    def address(self) -> str:
        return f"{self.PREFIX}{self.pk}"

    @property
    def manifest_id(self) -> str:
        kind, _, name = str(self.subject).partition(":")
        return name if kind == "manifest" else ""


class Incident(models.Model):
    class Severity(models.TextChoices):
        SERIOUS = "serious", "Serious incident"
        DEATH = "death", "A person died"
        WIDESPREAD = "widespread", "Widespread, or critical infrastructure"
        MINOR = "minor", "Not reportable"

    title = models.CharField(max_length=200)
    description = models.TextField("what happened")
    system = models.ForeignKey(
        AISystem, models.PROTECT, null=True, blank=True, related_name="incidents"
    )
    severity = models.CharField(max_length=16, choices=Severity)
    aware_on = models.DateField("became aware on")
    report_by = models.DateField(null=True)
    reported_on = models.DateField(null=True)
    closed_at_ms = models.BigIntegerField(null=True)
    hold = models.OneToOneField("provenance.Hold", models.PROTECT)

    def __str__(self) -> str:
        return self.title

    @property
    def address(self) -> str:
        return f"incident:{self.pk}"

    @property
    def needs_report(self) -> bool:
        return self.report_by is not None and self.reported_on is None
