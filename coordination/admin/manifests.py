"""Manifests: search them, read one, and review what an agent did."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase

from coordination import roles
from coordination.a2a.gateway.relay import GATEWAY
from coordination.admin import checking, exports, trails, verifying
from coordination.admin.forms import Action, Filters, PeriodFields, any_of, optional, reason
from coordination.admin.paging import Listing
from coordination.admin.sections import Section, exact_bytes
from coordination.admin.systems import system_filter
from coordination.models import Intervention
from coordination.oversight import interventions, searching
from coordination.oversight.interventions import Kind
from coordination.oversight.report import DENIAL_PREFIXES
from provenance import capabilities
from provenance.models import Hold, Manifest
from provenance.selection import acting_as
from runtime.errors import Invalid

MAX_TRAIL_ROWS = 100

_REFUSED = ~Q(outcome=Manifest.OK)
OUTCOMES = {
    "ok": ("Answered", Q(outcome=Manifest.OK)),
    "writes": ("Changed state", Q(is_write=True)),
    "refused": ("Refused", _REFUSED),
    "denied": (
        "Denied: no authority",
        _REFUSED & Q(*(("outcome__startswith", p) for p in DENIAL_PREFIXES), _connector=Q.OR),
    ),
    "exempted": ("Exemption claimed", ~Q(invariants="") & Q(operation="cohorts.exempt")),
}


class ManifestFilters(PeriodFields, Filters):
    field_order = ["q", "since", "until", "agent", "scope", "capability", "operation"]

    q = optional("Find", "Id, hash, revision, task or address")
    agent = optional("Agent", "Name")
    scope = optional("Room or workspace", "Slug or name")
    capability = optional("Capability", "verb:kind/name")
    operation = optional("Operation", "rows.put")
    outcome = any_of("Outcome", {name: label for name, (label, _) in OUTCOMES.items()})
    invariant = any_of("Invariant", {f"I{n}": f"I{n}" for n in range(1, 8)})
    system = system_filter()
    hold = forms.ModelChoiceField(Hold.objects.all(), required=False, widget=forms.HiddenInput)

    def listing(self, every: QuerySet[Any]) -> Listing[Any]:
        asked, rows = self.cleaned_data, self.narrow(every)
        if asked["since"] or asked["until"] or asked["operation"]:
            rows = rows.filter(searching.id_range(self.period, asked["operation"]))
        return Listing(every, rows, parts=self._parts())

    def _parts(self) -> list[tuple[str, str]]:
        """The agents and scopes that were asked for, unless another filter leads to an index."""
        asked = self.cleaned_data
        if any(asked[name] for name in ("q", "capability", "invariant")):
            return []
        if asked["outcome"] not in ("", "ok", "writes"):
            return []
        agents, scopes = [], []
        if asked["scope"]:
            scopes = self._scopes
        elif asked["agent"]:
            agents = self._agents
        elif system := asked["system"]:
            agents, scopes = system.agents, system.scopes
        elif hold := asked["hold"]:
            scopes, names = hold.selection.scopes, hold.selection.principals
            agents = [] if scopes else [agent for name in names for agent in acting_as(name)]
        return [*(("acting_agent", each) for each in agents), *(("scope", each) for each in scopes)]

    def narrow(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        asked = self.cleaned_data
        rows = searching.within(rows, self.period)
        if asked["operation"]:
            rows = rows.filter(searching.of_operation(asked["operation"]))
        if asked["q"]:
            rows = rows.filter(searching.identified_by(asked["q"]))
        if asked["agent"]:
            rows = rows.filter(acting_agent__in=self._agents)
        if asked["scope"]:
            rows = rows.filter(scope__in=self._scopes)
        if capability := asked["capability"]:
            rows = rows.filter(capability=capability, scope=capabilities.scope_of(capability))
        if asked["outcome"]:
            rows = rows.filter(OUTCOMES[asked["outcome"]][1])
        if asked["invariant"]:
            rows = rows.exclude(invariants="").filter(invariants__contains=asked["invariant"])
        if asked["hold"]:
            rows = rows.filter(asked["hold"].selection.q())
        return rows.filter(asked["system"].activity) if asked["system"] else rows

    @cached_property
    def _agents(self) -> list[str]:
        name = self.cleaned_data["agent"]
        return searching.in_use("acting_agent", [*acting_as(name), f"user:{name}"])

    @cached_property
    def _scopes(self) -> list[str]:
        name, kinds = self.cleaned_data["scope"], ("", "room/", "workspace/", "agent/")
        return searching.in_use("scope", [kind + name for kind in kinds])


class ExportCsv(Action[None]):
    slug, label, icon = "csv", "Export CSV", "table"
    permission = roles.VIEW_EVIDENCE
    explanation = "One line for each manifest that the list's filters select. The export is logged."

    def run(self) -> HttpResponseBase:
        filters = ManifestFilters(self.request.GET)
        if not filters.is_valid():
            raise Invalid("The list's filters are not valid. Go back and correct them.")
        used = {field.name: str(field.data) for field in filters if field.data}
        self.perform("evidence.export_csv", lambda call: exports.record_csv_export(call, used))
        return exports.csv(filters.narrow(Manifest.objects.all()))


class Review(Action[Manifest]):
    permission = roles.OVERSEE
    kind: ClassVar[Kind]

    reason = reason()

    @classmethod
    def is_offered(cls, target: Manifest) -> bool:
        # What the gateway writes is the output of the agent behind it.
        by_agent = target.acting_agent == GATEWAY.name or not target.acting_agent.startswith(
            ("user:", "system:")
        )
        return by_agent and target.body is not None and target.outcome == Manifest.OK

    def run(self) -> str:
        why = self.cleaned_data["reason"]
        self.perform(
            f"oversight.{self.kind}",
            lambda call: interventions.review(call, self.target, self.kind, why),
        )
        return f"{self.kind.label}, and recorded under your name."


class Approve(Review):
    slug, label, icon, kind = "approve", "Approve", "thumb_up", Kind.APPROVE
    explanation = "Records that you looked at this output and accept it."


class Override(Review):
    slug, label, icon, kind = "override", "Override", "block", Kind.OVERRIDE
    explanation = (
        "Records that this output is not to be relied on, and what you decided instead. "
        "It changes no data and tells no agent."
    )


class Reverse(Review):
    slug, label, icon, kind = "reverse", "Reverse", "undo", Kind.REVERSE
    style = "danger"
    explanation = (
        "Puts the row back as it was before this call, as a new revision. "
        "The agent's write stays in the log."
    )

    @classmethod
    def is_offered(cls, target: Manifest) -> bool:
        return super().is_offered(target) and bool(interventions.rows_written_by(target))


@admin.register(Manifest)
class Manifests(Section[Manifest]):
    templates = "manifests"
    lede = "Every signed answer: who did what, on whose authority. Times are UTC."
    view_permission = roles.VIEW_EVIDENCE
    filters = ManifestFilters
    list_actions = (ExportCsv, exports.ExportPack)
    row_actions = (Approve, Override, Reverse)

    def extra_pages(self) -> dict[str, Callable[..., HttpResponseBase]]:
        return {"verify": verifying.verify_page, "<int:pk>/bytes": self._bytes}

    def list_context(self, request: HttpRequest, rows: list[Manifest]) -> dict[str, Any]:
        trails.name_seats(rows)
        return {}

    def detail_context(self, request: HttpRequest, row: Manifest) -> dict[str, Any]:
        trails.name_seats([row])
        standing = checking.standing(row)
        context: dict[str, Any] = {"title": f"Manifest {row.manifest_id}", "standing": standing}
        if standing.erased or standing.problem:
            # What failed its check is shown as bytes only, never as a trail to be believed.
            return context | {"text": bytes(row.body or b"").decode(errors="replace")}
        written = interventions.written_by(row)
        trail = (row.document or {})["provenance_trail"]
        return context | {
            "signed": row.document,
            "text": bytes(row.body or b"").decode(),
            "graph": trails.of_manifest(row, written),
            "changes": trails.changes(written[: trails.MAX_CHANGES]),
            "more_changes": len(written[trails.MAX_CHANGES :]),
            "trail": trail[:MAX_TRAIL_ROWS],
            "more_steps": len(trail[MAX_TRAIL_ROWS:]),
            "reviews": Intervention.objects.filter(subject=interventions.subject_of(row)),
        }

    def _bytes(self, request: HttpRequest, pk: int) -> HttpResponse:
        manifest = self.find(request, pk)
        return exact_bytes(manifest.body, f"manifest-{manifest.manifest_id}.json")
