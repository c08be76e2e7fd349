"""Assigning overseers, to a system or to a room."""

from typing import Any

from django import forms
from django.contrib.auth.models import User

from coordination import roles
from coordination.admin.forms import Action, text
from coordination.models import AISystem
from coordination.oversight import systems
from rooms.models import Room


class AssignOverseer(Action[AISystem | Room]):
    slug, label, has_button = "assign", "Assign an overseer", False
    permission = roles.OVERSEE
    explanation = "Only people whose role lets them stop it can be chosen."

    user = forms.ModelChoiceField(User.objects.none(), label="Person")
    competence = text("Competence and authority", "Training, role and mandate.", required=False)

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        able = User.objects.with_perm(roles.STOP).order_by("username")
        self.fields["user"].queryset = able  # type: ignore[attr-defined]

    def run(self) -> str:
        user, competence = self.cleaned_data["user"], self.cleaned_data["competence"]
        self.perform(
            "oversight.assign", lambda call: systems.assign(call, self.target, user, competence)
        )
        return f"{user} now oversees {self.target}."


class RemoveOverseer(Action[AISystem | Room]):
    slug, label, has_button = "unassign", "Remove the overseer", False
    permission = roles.OVERSEE

    user = forms.ModelChoiceField(User.objects.order_by("username"), label="Person")

    def run(self) -> str:
        user = self.cleaned_data["user"]
        self.perform("oversight.unassign", lambda call: systems.unassign(call, self.target, user))
        return f"{user} no longer oversees {self.target}."
