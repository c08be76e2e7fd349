"""Retention, legal holds, and requests for erasure."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest

from coordination import roles
from coordination.admin.forms import Action, SelectionFields, reason, text
from coordination.admin.sections import Section
from provenance import erasure, holds, keepers, retention
from provenance.calls import Call
from provenance.erasure import Subject
from provenance.models import Erasure, Hold, Record
from runtime.errors import Refusal

REFUSAL_PREFIX = "erasure-refusal:"
REFUSALS_SHOWN = 10


class SetRetention(Action[None]):
    slug, label, icon = "retention", "Set retention", "schedule"
    permission = roles.OVERSEE
    explanation = "What has been out of use for longer is erased for good, unless it is on hold."

    months = forms.IntegerField(
        label="Calendar months",
        required=False,
        help_text=f"At least {retention.MIN_MONTHS}. Leave it empty to keep everything.",
    )
    reason = reason()

    def starting_values(self) -> dict[str, Any]:
        return {"months": retention.months()}

    def run(self) -> str:
        months, why = self.cleaned_data["months"], self.cleaned_data["reason"]
        self.perform("retention.set", lambda call: retention.set_months(call, months, why))
        return f"Evidence is kept for {months} months." if months else "Everything is kept."


class PlaceHold(SelectionFields, Action[None]):
    slug, label, icon = "hold", "Place a hold", "lock"
    permission = roles.OVERSEE
    explanation = "Nothing that matches can be erased, by anyone or by age, until it is released."

    reason = reason()

    def run(self) -> str:
        selection, why = self.selection, self.cleaned_data["reason"]
        placed = self.perform("hold.place", lambda call: holds.place(call, selection, why))
        return f"On hold: {selection.describe()} ({placed['manifests']:,} manifests so far)."


class ReleaseHold(Action[None]):
    slug, label, has_button = "release", "Release the hold", False
    permission = roles.OVERSEE

    hold = forms.ModelChoiceField(Hold.objects.filter(released_at_ms=None), empty_label=None)
    reason = reason()

    def run(self) -> str:
        hold, why = self.cleaned_data["hold"], self.cleaned_data["reason"]
        self.perform("hold.release", lambda call: holds.release(call, hold.pk, why))
        return f"Hold {hold.pk} is released."


class Erase(Action[None]):
    slug, label, icon, style = "erase", "Erase", "ink_eraser", "danger"
    permission = roles.OVERSEE
    explanation = (
        "Removes content from the log and every live table, for good. Proofs still hold. "
        "You see how much would go before anything does."
    )

    kind = forms.ChoiceField(
        label="What", choices={"person": "A person", "room": "A room", "row": "A workspace row"}
    )
    name = forms.CharField(
        max_length=600,
        help_text="A principal's name or participant:ID, a room's slug, or a row's address.",
    )
    reason = text("Reason", "Kept in the log for good, so leave personal data out.")
    # The subject that the user has been shown the count for.
    counted = forms.CharField(required=False, widget=forms.HiddenInput)

    def run(self) -> str:
        subject = Subject(self.cleaned_data["kind"], self.cleaned_data["name"])
        if self.cleaned_data["counted"] != " ".join(subject):
            warning = erasure.preview(subject)
            self.data = {**self.request.POST.dict(), "counted": " ".join(subject)}
            raise Refusal("erasure.unconfirmed", f"{warning} Press Erase again to go ahead.")
        done = erasure.erase(self.actor, subject, self.cleaned_data["reason"])
        return f"Erased {done.records:,} records and {done.manifests:,} manifests."


class RefuseErasure(Action[None]):
    slug, label, icon = "refuse", "Refuse a request", "do_not_disturb_on"
    permission = roles.OVERSEE
    explanation = "Records why a request for erasure was not carried out."

    reference = forms.CharField(max_length=200, help_text="Your case number, not a person's name.")
    ground = text("Ground", "The six months of Article 19 are not a ground by themselves.")

    def run(self) -> str:
        self.perform("erasure.refuse", self._record)
        return "The refusal is recorded."

    def _record(self, call: Call) -> None:
        call.require(holds.CAPABILITY)
        call.put(f"{REFUSAL_PREFIX}{call.revision()}", self.cleaned_data)


@admin.register(Erasure)
class Erasures(Section[Erasure]):
    templates = "retention"
    heading = "Retention and erasure"
    lede = "How long evidence is kept, what is on hold, and what has been erased."
    view_permission = roles.VIEW_EVIDENCE
    list_actions = (SetRetention, PlaceHold, ReleaseHold, RefuseErasure, Erase)
    has_detail = False

    def list_context(self, request: HttpRequest, rows: list[Erasure]) -> dict[str, Any]:
        refusals = Record.objects.filter(keepers.under(REFUSAL_PREFIX)).select_related("delta")
        return {
            "months": retention.months(),
            "holds": holds.active(),
            "refusals": refusals.order_by("-pk")[:REFUSALS_SHOWN],
            "refusal_prefix": REFUSAL_PREFIX,
        }
