"""Filters for the admin's templates. None of them marks anything from the log as safe."""

from datetime import date
from urllib.parse import urlencode

from django import template
from django.db.models import Model
from django.urls import reverse
from django.utils.html import format_html

from coordination.admin import trails
from coordination.admin.display import wording
from coordination.admin.sections import url_of
from coordination.oversight import periods
from coordination.oversight.report import Status
from provenance.models import Manifest
from runtime import clock

register = template.Library()

_UNITS = (("d", 86_400), ("h", 3_600), ("min", 60), ("s", 1))


@register.filter
def when(at_ms: int | None) -> str:
    if not isinstance(at_ms, int):
        return ""
    moment = clock.to_datetime(at_ms)
    return format_html(
        '<time class="nowrap" datetime="{0}" title="{0}">{1}</time>',
        clock.iso(at_ms),
        f"{moment.day} {moment:%b %Y, %H:%M:%S}",
    )


@register.filter
def duration(seconds: int) -> str:
    """In its two largest units, such as `4 min 20 s`."""
    parts: list[str] = []
    left = abs(seconds)
    for unit, size in _UNITS:
        count, left = divmod(left, size)
        if count or parts:
            parts.append(f"{count} {unit}" if count else "")
    return " ".join(parts[:2]).strip() or "0 s"


@register.filter
def from_now(at_ms: int) -> str:
    """How far a moment is from now, in either direction."""
    return duration(round((at_ms - clock.now_ms()) / 1000))


@register.filter
def number(value: int) -> str:
    return f"{value:,}"


@register.filter
def page(row: Model, action: str = "") -> str:
    return url_of(row, action)


@register.filter
def did(manifest: Manifest) -> str:
    """The verb of the sentence that a manifest's page opens with."""
    return wording.did(manifest.operation, refused=manifest.outcome != Manifest.OK)


@register.filter
def who(acting_agent: str) -> str:
    return wording.who(acting_agent)


@register.filter
def author(manifest: Manifest | None) -> str:
    """As `who`, with the seat's name where `trails.name_seats` has found one."""
    return wording.who(manifest.acting_agent, vars(manifest).get("seat", "")) if manifest else ""


@register.filter
def where(scope: str) -> str:
    return wording.where(scope)


@register.filter
def is_past(day: date) -> bool:
    return day < periods.today()


@register.filter
def tone(status: Status) -> str:
    return {Status.RECORDED: "good", Status.DECLARED: "info", Status.MISSING: "bad"}.get(status, "")


register.simple_tag(trails.record_url)


@register.simple_tag
def manifests_url(**filters: object) -> str:
    return f"{reverse('admin:provenance_manifest_changelist')}?{urlencode(filters)}"


@register.simple_tag
def icon(name: str) -> str:
    return format_html('<span class="material-symbols-outlined" aria-hidden="true">{}</span>', name)
