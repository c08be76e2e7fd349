"""Callbacks that `UNFOLD` in the settings names."""

from typing import Any

from django.apps import apps
from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse

from coordination import roles
from coordination.admin.sections import url_of
from provenance.models import Stop

# Title, icon, model and, where it is not the list, the page.
MENU = {
    "Evidence": (
        ("Manifests", "verified", "provenance.Manifest", ""),
        ("Records", "history", "provenance.Record", ""),
        ("Changes", "merge", "cohorts.Change", ""),
        ("Verify", "fact_check", "provenance.Manifest", "verify"),
        ("Integrity and keys", "shield_lock", "provenance.IntegrityCheck", ""),
    ),
    "EU AI Act": (
        ("AI systems", "balance", "coordination.AISystem", ""),
        ("Interventions", "rate_review", "coordination.Intervention", ""),
        ("Incidents", "report", "coordination.Incident", ""),
        ("Retention and erasure", "auto_delete", "provenance.Erasure", ""),
    ),
    "Operations": (
        ("Rooms", "forum", "rooms.Room", ""),
        ("Stops", "front_hand", "provenance.Stop", ""),
        ("Principals", "badge", "provenance.Principal", ""),
        ("Gateway agents", "hub", "coordination.GatewayAgent", ""),
        ("Mandate issuers", "approval", "rooms.MandateIssuer", ""),
        ("Cohort policies", "policy", "cohorts.Policy", ""),
        ("Users", "group", "auth.User", ""),
        ("Roles", "admin_panel_settings", "auth.Group", ""),
    ),
}


def navigation(request: HttpRequest) -> list[dict[str, Any]]:
    viewable = {
        model._meta.label: model
        for model in apps.get_models()
        if admin.site.is_registered(model)
        and admin.site.get_model_admin(model).has_view_permission(request)
    }
    home = {"title": "Dashboard", "icon": "space_dashboard", "link": reverse("admin:index")}
    groups: dict[str, list[dict[str, Any]]] = {"": [home]}
    for heading, entries in MENU.items():
        groups[heading] = [
            {"title": title, "icon": icon, "link": url_of(viewable[model], page)}
            for title, icon, model, page in entries
            if model in viewable
        ]
    items = [item for group in groups.values() for item in group]
    current = max((i["link"] for i in items if request.path.startswith(i["link"])), key=len)
    for item in items:
        item["active"] = item["link"] == current
    return [{"title": heading, "items": group} for heading, group in groups.items()]


def every_page(request: HttpRequest) -> dict[str, Any]:
    if not request.user.has_perm(roles.VIEW_OPERATIONS):
        return {}
    return {"stops_of_everything": Stop.objects.filter(scope=Stop.EVERYTHING)}
