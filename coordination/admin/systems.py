"""AI systems: their registration, and the EU AI Act report for a period."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest, HttpResponseRedirect

from coordination import roles
from coordination.admin import exports
from coordination.admin.forms import Action, Filters, Lines, PeriodFields, any_of, text
from coordination.admin.overseers import AssignOverseer, RemoveOverseer
from coordination.admin.sections import Section, url_of
from coordination.models import AISystem, GatewayAgent, Intervention
from coordination.oversight import articles, indexing, systems
from coordination.oversight.periods import Period
from coordination.oversight.report import Report
from provenance.models import Principal
from rooms.models import Room

LONG_TEXT = 20_000


def _ticks(label: str, help_text: str) -> forms.MultipleChoiceField:
    return forms.MultipleChoiceField(
        label=label, help_text=help_text, required=False, widget=forms.CheckboxSelectMultiple
    )


def system_filter() -> forms.ModelChoiceField:  # type: ignore[type-arg]
    every = AISystem.objects.order_by("name")
    return forms.ModelChoiceField(every, label="AI system", required=False, empty_label="Any")


class Register(Action[Any]):
    slug, label, icon, style = "add", "Register a system", "add", "primary"
    permission = roles.OVERSEE
    explanation = "What you enter is shown as declared by you. Every version stays in the log."

    name = forms.CharField(max_length=120)
    version = forms.CharField(max_length=60, required=False)
    role = forms.ChoiceField(label="Your role", choices=AISystem.Role.choices)
    risk_class = forms.ChoiceField(choices=AISystem.Risk.choices)
    purpose = text("Intended purpose")
    agents = _ticks("Agents", "Everything that these principals do counts as the system's.")
    gateways = _ticks("Gateway agents", "So does every call to these agents.")
    rooms = Lines("Rooms", "And all that happens in these rooms, one slug to a line.")
    instructions = text("Instructions for use", "Article 13.", required=False, max_length=LONG_TEXT)
    accuracy = text("Accuracy metrics", "Article 15(3).", required=False)
    notices = text("Notices to workers and affected people", "Article 26.", required=False)
    disclosure = text("How people are told that it is an AI", "Article 50(1).", required=False)

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        agents = Principal.objects.filter(is_human=False).order_by("name")
        gateways = GatewayAgent.objects.order_by("name").values_list("name", flat=True)
        for field, choices in {
            "agents": {agent.acting_agent: agent.name for agent in agents.only("name", "is_human")},
            "gateways": {name: name for name in gateways},
        }.items():
            if choices:
                self.fields[field].choices = choices  # type: ignore[attr-defined]
            else:
                del self.fields[field]

    def clean_rooms(self) -> list[str]:
        slugs: list[str] = self.cleaned_data["rooms"]
        known = {*Room.objects.filter(slug__in=slugs).values_list("slug", flat=True)}
        if unknown := set(slugs) - known - set(self.starting_values().get("rooms", ())):
            raise forms.ValidationError(f"There is no room {', '.join(sorted(unknown))}.")
        return slugs

    def run(self) -> HttpResponseRedirect:
        typed: dict[str, Any] = {"agents": [], "gateways": []} | self.cleaned_data
        scopes = [f"agent/{name}" for name in typed.pop("gateways")]
        scopes += [f"room/{slug}" for slug in sorted(set(typed.pop("rooms")))]
        system = AISystem(pk=self.target and self.target.pk, scopes=scopes, **typed)
        self.perform("oversight.register", lambda call: systems.save(call, system))
        return HttpResponseRedirect(url_of(system))


class Edit(Register):
    slug, label, icon, style = "edit", "Edit", "edit", ""

    def starting_values(self) -> dict[str, Any]:
        return {field: getattr(self.target, field) for field in systems.DECLARED} | {
            "gateways": systems.names_in(self.target, "agent"),
            "rooms": systems.names_in(self.target, "room"),
        }


class ExportSystem(PeriodFields, Action[AISystem]):
    slug, label, icon, style = "pack", "Export audit pack", "folder_zip", "primary"
    permission = roles.VIEW_EVIDENCE
    explanation = (
        "This report, with the records and proofs behind it, and what its overseers did. For a "
        "system that is more than a set of agents or one room, it holds the whole period."
    )

    def run(self) -> FileResponse:
        selection = systems.selection_of(self.target, self.period)
        if selection.principals:
            selection.principals += systems.stewards(self.target)
        return exports.pack(self.actor, selection, [self.target])


@admin.register(AISystem)
class Systems(Section[AISystem]):
    templates = "systems"
    lede = "For each system: what the EU AI Act asks, and what the log can show."
    view_permission = roles.VIEW_EVIDENCE
    list_actions = (Register,)
    row_actions = (Edit, AssignOverseer, RemoveOverseer, ExportSystem)

    def get_queryset(self, request: HttpRequest) -> QuerySet[AISystem]:
        return AISystem.objects.prefetch_related("overseers__user")

    def list_context(self, request: HttpRequest, rows: list[AISystem]) -> dict[str, Any]:
        return {"act": articles}

    def detail_context(self, request: HttpRequest, row: AISystem) -> dict[str, Any]:
        form = PeriodFields(request.GET)
        behind = indexing.catch_up()
        report = Report(row, form.period if form.is_valid() else Period())
        return {"period_form": form, "report": report, "behind": behind, "act": articles}


class InterventionFilters(PeriodFields, Filters):
    lookups = {"kind": "kind"}
    field_order = ["system", "kind"]

    system = system_filter()
    kind = any_of("Kind", dict(Intervention.Kind.choices))

    def narrow(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        rows = super().narrow(rows).filter(self.period.covers("at_ms"))
        system = self.cleaned_data["system"]
        return rows.filter(system.interventions) if system else rows


@admin.register(Intervention)
class Interventions(Section[Intervention]):
    templates = "interventions"
    lede = "Each time a person approved, overrode, reversed or stopped an agent's work, and why."
    view_permission = roles.VIEW_EVIDENCE
    filters = InterventionFilters
    has_detail = False
