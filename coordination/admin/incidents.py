"""Incidents, their holds and their reporting deadlines."""

from datetime import date
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseRedirect

from coordination import roles
from coordination.admin.forms import Action, Day, Filters, PeriodFields, SelectionFields, text
from coordination.admin.records import authors
from coordination.admin.sections import Section, url_of
from coordination.admin.systems import system_filter
from coordination.models import AISystem, Incident
from coordination.oversight import incidents, systems
from coordination.oversight.periods import today
from provenance.models import Record


class PastDay(Day):
    def validate(self, value: date) -> None:
        super().validate(value)
        # East of Greenwich it is already tomorrow.
        if (value - today()).days > 1:
            raise forms.ValidationError("That day is in the future.")


class Open(SelectionFields, Action[None]):
    slug, label, icon, style = "add", "Open an incident", "add", "primary"
    permission = roles.OVERSEE
    explanation = (
        "Its records go on hold at once. Name a period, room, workspace or principals to say "
        "which. Otherwise all of the AI system's are held or, without a system, the whole log."
    )
    field_order = ["title", "description", "severity", "aware_on", "system"]

    title = forms.CharField(max_length=200)
    description = text("What happened", rows=5, max_length=20_000)
    severity = forms.ChoiceField(choices=Incident.Severity.choices)
    aware_on = PastDay(label="You became aware on", initial=today)
    system = forms.ModelChoiceField(
        AISystem.objects.all(), label="AI system", required=False, empty_label="None"
    )

    def run(self) -> HttpResponseRedirect:
        incident = Incident(**{field: self.cleaned_data[field] for field in self.field_order})
        selection = self.selection
        if incident.system and not (selection.scopes or selection.principals):
            selection = systems.selection_of(incident.system, self.period)
        self.perform(
            "incident.open", lambda call: incidents.open_incident(call, incident, selection)
        )
        return HttpResponseRedirect(url_of(incident))


class Step(Action[Incident]):
    permission = roles.OVERSEE

    note = text("Note", max_length=20_000)

    @classmethod
    def is_offered(cls, target: Incident) -> bool:
        return target.closed_at_ms is None


class AddNote(Step):
    slug, label, icon = "note", "Add a note", "add_comment"

    severity = forms.ChoiceField(choices=Incident.Severity.choices)

    def starting_values(self) -> dict[str, Any]:
        return {"severity": self.target.severity}

    def run(self) -> str:
        pk, typed = self.target.pk, self.cleaned_data
        self.perform("incident.note", lambda call: incidents.add_note(call, pk, **typed))
        return "Added to the timeline."


class MarkReported(Step):
    slug, label, icon, style = "report", "Record the report", "outgoing_mail", "primary"
    explanation = "Say to whom you reported it. This server sends nothing itself."

    on = PastDay(label="Reported on", initial=today)

    @classmethod
    def is_offered(cls, target: Incident) -> bool:
        return target.needs_report

    def run(self) -> str:
        pk, typed = self.target.pk, self.cleaned_data
        self.perform("incident.report", lambda call: incidents.mark_reported(call, pk, **typed))
        return "The report is recorded."


class Close(Step):
    slug, label, icon = "close", "Close", "check"

    release_hold = forms.BooleanField(label="Also release its hold", required=False)

    def run(self) -> str:
        pk, typed = self.target.pk, self.cleaned_data
        self.perform("incident.close", lambda call: incidents.close(call, pk, **typed))
        return "The incident is closed."


class IncidentFilters(PeriodFields, Filters):
    lookups = {"system": "system", "since": "aware_on__gte", "until": "aware_on__lte"}
    field_order = ["system"]

    system = system_filter()


@admin.register(Incident)
class Incidents(Section[Incident]):
    templates = "incidents"
    lede = "Article 73 allows 15 days to report: 10 after a death, 2 if it is widespread."
    view_permission = roles.VIEW_EVIDENCE
    filters = IncidentFilters
    list_actions = (Open,)
    row_actions = (AddNote, Close, MarkReported)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Incident]:
        return Incident.objects.select_related("system", "hold")

    def detail_context(self, request: HttpRequest, row: Incident) -> dict[str, Any]:
        return {
            "timeline": authors(list(Record.objects.filter(address=row.address).order_by("pk")))
        }
