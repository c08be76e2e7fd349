"""Other parties' servers: agents behind the gateway, and issuers of mandates."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from coordination import roles
from coordination.a2a.gateway import agents
from coordination.admin.forms import Action
from coordination.admin.sections import Section
from coordination.models import GatewayAgent
from rooms.mandates import issuers
from rooms.models import MandateIssuer


class AddAgent(Action[None]):
    slug, label, icon, style = "add", "Add an agent", "add", "primary"
    permission = roles.OPERATE
    explanation = "Its Agent Card is fetched now. Callers need the grant delegate:agent/NAME."

    name = forms.CharField(max_length=64, help_text="Lower-case letters, digits and hyphens.")
    url = forms.CharField(label="URL", max_length=2000, help_text="Of the agent, or of its card.")
    token = forms.CharField(
        required=False,
        max_length=4000,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="The bearer token that the gateway shows to the agent, if it needs one.",
    )
    timeout_seconds = forms.IntegerField(label="Timeout in seconds", initial=300)

    def run(self) -> str:
        agents.add(self.actor, **self.cleaned_data)
        return f"{self.cleaned_data['name']} is behind the gateway."


class RemoveAgent(Action[GatewayAgent]):
    slug, label, style = "remove", "Remove the agent", "danger"
    permission = roles.OPERATE
    explanation = "It takes no more calls. What it has answered stays in the log."

    def run(self) -> str:
        agents.remove(self.actor, self.target.name)
        return f"{self.target} is removed."


@admin.register(GatewayAgent)
class GatewayAgents(Section[GatewayAgent]):
    templates = "agents"
    lede = "Existing A2A agents whose calls this server authorises, logs and signs."
    list_actions = (AddAgent,)
    row_actions = (RemoveAgent,)
    has_detail = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[GatewayAgent]:
        return GatewayAgent.objects.filter(removed_at_ms=None).defer("token")

    def list_context(self, request: HttpRequest, rows: list[GatewayAgent]) -> dict[str, Any]:
        for agent in rows:
            agent.endpoint = agents.describe(agent)["endpoint"]
        return {}


class AddIssuer(Action[None]):
    slug, label, icon, style = "add", "Trust an issuer", "add", "primary"
    permission = roles.OPERATE
    explanation = "Agents with its mandates may then create rooms, join them and act in them."

    url = forms.CharField(label="URL", max_length=255, help_text="As in a mandate's iss: https://…")

    def run(self) -> str:
        self.perform("issuers.add", lambda call: issuers.add(call, self.cleaned_data["url"]))
        return "The issuer is listed. Its keys are fetched within seconds."


class RevokeMandate(Action[None]):
    slug, label, icon = "revoke", "Revoke a mandate", "block"
    permission = roles.OPERATE
    explanation = "One mandate stops working on this server, for good."

    issuer = forms.CharField(max_length=255, help_text="A listed issuer's URL, or a did:key.")
    jti = forms.CharField(label="Mandate id (jti)", max_length=255)

    def run(self) -> str:
        self.perform("issuers.revoke", lambda call: issuers.revoke(call, **self.cleaned_data))
        return "The mandate is revoked."


class RemoveIssuer(Action[MandateIssuer]):
    slug, label, style = "remove", "Remove the issuer", "danger"
    permission = roles.OPERATE
    explanation = "All of its mandates stop working here at once."

    def run(self) -> str:
        self.perform("issuers.remove", lambda call: issuers.remove(call, self.target.url))
        return f"{self.target} is no longer trusted."


@admin.register(MandateIssuer)
class MandateIssuers(Section[MandateIssuer]):
    templates = "issuers"
    lede = "Identity providers whose signed mandates admit agents to rooms."
    list_actions = (RevokeMandate, AddIssuer)
    row_actions = (RemoveIssuer,)
    has_detail = False
