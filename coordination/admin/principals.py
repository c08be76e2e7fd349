"""Principals: their tokens, keys and grants."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse

from coordination import roles
from coordination.admin import stops
from coordination.admin.forms import Action, Filters, Lines, any_of, optional
from coordination.admin.sections import Section, url_of
from provenance import principals
from provenance.calls import Call
from provenance.models import Principal
from runtime import canonical
from runtime.errors import Conflict, Invalid

USAGE = "Send it as the header Authorization: Bearer TOKEN."


class Details(forms.Form):
    grants = Lines("Grants", "One to a line, such as read:workspace/sales or delegate:agent/*.")
    public_keys = Lines("Public keys", "ed25519:… keys that may sign its envelopes and mandates.")
    emails = Lines("Emails", "The addresses under which it commits to git.")
    requires_envelope = forms.BooleanField(
        label="Refuse calls without a signed capability envelope", required=False
    )
    user = forms.ModelChoiceField(
        User.objects.filter(is_active=True).order_by("username"),
        label="Admin login",
        required=False,
        help_text="For a person: the login with which they approve changes.",
    )

    def apply(self, call: Call, principal: Principal) -> dict[str, Any]:
        user = self.cleaned_data["user"]
        if user and not principal.is_human:
            raise Invalid("Only a person can have an admin login.")
        if user and Principal.objects.filter(user=user).exclude(pk=principal.pk).exists():
            raise Conflict("principal.user_taken", f"{user} is another principal's login.")
        for field in Details.base_fields:
            setattr(principal, field, self.cleaned_data[field])
        return principals.save(call, principal)


class Add(Details, Action[None]):
    slug, label, icon, style = "add", "Add a principal", "add", "primary"
    permission = roles.OPERATE
    explanation = "It may create rooms and use a workspace of its own name, plus what you grant."
    field_order = ["name", "is_human"]

    name = forms.CharField(help_text="Lower-case letters, digits and hyphens. Never reused.")
    is_human = forms.BooleanField(label="This is a person, not an agent", required=False)

    def run(self) -> HttpResponse:
        token, name = principals.new_token(), self.cleaned_data["name"]
        self.perform("principals.add", lambda call: self._add(call, token))
        back = url_of(Principal.objects.get(name=name))
        return self.reveal({f"Token of {name}": token}, USAGE, back)

    def _add(self, call: Call, token: str) -> dict[str, Any]:
        typed = self.cleaned_data
        new = principals.NewPrincipal(typed["name"], typed["is_human"], grants=typed["grants"])
        principal = principals.unsaved(call, new, token)
        typed["grants"] = principal.grants
        return self.apply(call, principal)


class Change(Action[Principal]):
    permission = roles.OPERATE

    @classmethod
    def is_offered(cls, target: Principal) -> bool:
        return target.is_active


class Edit(Details, Change):
    slug, label, icon = "edit", "Edit", "edit"
    explanation = "Takes effect on its next request, in every worker."

    # What the form showed, so that saving cannot bring back a grant revoked meanwhile.
    seen = forms.CharField(widget=forms.HiddenInput)

    def starting_values(self) -> dict[str, Any]:
        shown = {field: getattr(self.target, field) for field in Details.base_fields}
        return shown | {"seen": _state(self.target)}

    def run(self) -> str:
        self.perform("principals.update", self._update)
        return "Saved."

    def _update(self, call: Call) -> dict[str, Any]:
        principal = principals.for_change(call, self.target.name)
        if _state(principal) != self.cleaned_data["seen"]:
            raise Conflict(
                "principal.changed", "Someone changed it while you were editing. Open it again."
            )
        return self.apply(call, principal)


class RotateToken(Change):
    slug, label, icon = "rotate", "Rotate token", "key"
    explanation = "The present token stops working at once."

    def run(self) -> HttpResponse:
        token, name = principals.new_token(), self.target.name
        self.perform("principals.rotate", lambda call: principals.rotate_token(call, name, token))
        return self.reveal({f"Token of {name}": token}, USAGE, url_of(self.target))


class Revoke(Change):
    slug, label, icon, style = "revoke", "Revoke", "person_off", "danger"
    explanation = "Its token, keys and seats stop working for good. To pause it, stop it instead."

    def run(self) -> str:
        self.perform("principals.revoke", lambda call: principals.revoke(call, self.target.name))
        return f"{self.target} is revoked."


def _state(principal: Principal) -> str:
    return canonical.sha(principals.describe(principal))


class PrincipalFilters(Filters):
    lookups = {"q": "name__icontains", "human": "is_human", "active": "revoked_at_ms__isnull"}

    q = optional("Find", "Name")
    human = any_of("Kind", {"0": "Agents", "1": "People"})
    active = forms.TypedChoiceField(
        label="State",
        required=False,
        choices={"": "Any", "1": "Active", "0": "Revoked"},
        coerce=lambda choice: choice == "1",
    )


@admin.register(Principal)
class Principals(Section[Principal]):
    templates = "principals"
    lede = "The agents and people who may call this server, and what each may do."
    filters = PrincipalFilters
    list_actions = (Add,)
    row_actions = (Edit, RotateToken, Revoke, stops.StopIt)

    def list_context(self, request: HttpRequest, rows: list[Principal]) -> dict[str, Any]:
        return stops.stopped_among(rows)

    def detail_context(self, request: HttpRequest, row: Principal) -> dict[str, Any]:
        return {"stop": stops.stop_of(row)}
