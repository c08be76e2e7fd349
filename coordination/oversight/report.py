"""The EU AI Act figures of one system and period. It says what is on record, never "compliant"."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from enum import Enum
from typing import Any
from urllib.parse import urlencode

from django.db.models import Count, F, Q, Sum
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.safestring import SafeString

from cohorts.models import CooperationRow
from coordination.models import AISystem, DailyCount, Intervention, Overseer
from coordination.oversight import articles, indexing
from coordination.oversight.articles import Article
from coordination.oversight.interventions import Kind
from coordination.oversight.periods import Period, day_of, today
from provenance import holds, retention, transparency
from provenance.models import Erasure, IntegrityCheck, Manifest, Record, SigningKey

DENIAL_PREFIXES = ("capability.", "envelope.")


class Status(Enum):
    RECORDED = "Recorded"
    DECLARED = "Declared by the operator"
    MISSING = "Missing"
    NOT_APPLICABLE = "Not applicable"


@dataclass(frozen=True, slots=True)
class Figure:
    name: str
    value: str
    status: Status
    url: str = ""


@dataclass(frozen=True, slots=True)
class Part:
    article: Article
    applies_from: date | None
    figures: list[Figure]


@dataclass
class Report:
    system: AISystem
    period: Period
    parts: list[Part] = field(init=False)

    def __post_init__(self) -> None:
        tallies = DailyCount.objects.filter(self.system.activity, day__range=self.period.days)
        self._tallies = list(
            tallies.values("outcome", "is_write", "origin").annotate(n=Sum("calls"))
        )
        sources = {
            12: self._logging,
            13: self._information,
            14: self._oversight,
            15: self._security,
            19: self._retention,
            26: self._deployment,
            50: self._marking,
        }
        self.parts = []
        for article in articles.ARTICLES:
            start = article.applies_from(self.system.risk_class)
            figures = list(sources[article.number]())
            if start is None:
                figures = [Figure(f.name, f.value, Status.NOT_APPLICABLE, f.url) for f in figures]
            self.parts.append(Part(article, start, figures))

    @property
    def counts(self) -> dict[Status, int]:
        statuses = [figure.status for part in self.parts for figure in part.figures]
        return {status: statuses.count(status) for status in Status}

    def _logging(self) -> Iterator[Figure]:
        calls = self._calls()
        status = Status.RECORDED if calls else Status.MISSING
        yield Figure("Calls logged and signed", f"{calls:,}", status, self._manifests())
        writes = self._calls(is_write=True)
        yield Figure("Of which changed state", f"{writes:,}", status, self._manifests("writes"))
        refused = calls - self._calls(outcome=Manifest.OK)
        yield Figure("Of which were refused", f"{refused:,}", status, self._manifests("refused"))
        versions = Record.objects.filter(address=self.system.address)
        changes = versions.filter(self.period.covers("delta__at_ms")).count()
        yield Figure("Changes to its registration", str(changes), Status.RECORDED, self._history())

    def _information(self) -> Iterator[Figure]:
        yield self._declared("Intended purpose", self.system.purpose)
        yield self._declared("Instructions for use", self.system.instructions)
        yield self._declared("Version", self.system.version)

    def _oversight(self) -> Iterator[Figure]:
        yield self._declared(
            "Overseers", ", ".join(map(str, self._overseers())), self._assignments()
        )
        found = Intervention.objects.filter(self.system.interventions, self.period.covers("at_ms"))
        counts = dict(found.values_list("kind").annotate(Count("pk")))
        for name, kind in [
            ("Outputs approved", Kind.APPROVE),
            ("Outputs overridden", Kind.OVERRIDE),
            ("Outputs reversed", Kind.REVERSE),
            ("Turns revoked", Kind.REVOKE_TURN),
            ("Stops", Kind.STOP),
        ]:
            url = self._link("coordination_intervention", kind=kind)
            yield Figure(name, f"{counts.get(kind, 0):,}", Status.RECORDED, url)
        approvals = CooperationRow.objects.filter(
            self.period.covers("created_at_ms"), kind="approval"
        )
        url = _page("provenance_manifest", operation="cohorts.approve", **self.period.as_query())
        yield Figure(
            "Changes approved, server-wide", f"{approvals.count():,}", Status.RECORDED, url
        )

    def _security(self) -> Iterator[Figure]:
        yield self._declared("Accuracy metrics", self.system.accuracy)
        denied = sum(t["n"] for t in self._tallies if t["outcome"].startswith(DENIAL_PREFIXES))
        url = self._manifests("denied")
        yield Figure("Calls denied for lack of authority", f"{denied:,}", Status.RECORDED, url)
        url, check = _page("provenance_integritycheck"), IntegrityCheck.objects.last()
        if check is None:
            yield Figure("Last integrity check", "None has been run", Status.MISSING, url)
        else:
            found = "no faults" if check.ok else f"{len(check.findings)} faults found"
            value = f"{day_of(check.finished_at_ms)}, up to revision {check.rev:,}: {found}"
            status = Status.RECORDED if check.ok else Status.MISSING
            yield Figure("Last integrity check", value, status, url)
        checkpoint = transparency.latest()
        value = f"{checkpoint.size:,} entries" if checkpoint else "None yet"
        status = Status.RECORDED if checkpoint else Status.MISSING
        yield Figure("Signed checkpoint of the whole log", value, status, url)
        yield Figure("Signing keys to date", str(SigningKey.objects.count()), Status.RECORDED, url)

    def _retention(self) -> Iterator[Figure]:
        url, months = _page("provenance_erasure"), retention.months()
        value = f"{months} calendar months" if months else "Everything is kept"
        yield Figure("Retention period", value, Status.DECLARED if months else Status.RECORDED, url)
        first = DailyCount.objects.filter(self.system.activity).order_by("day").first()
        if first is None:
            yield Figure("Oldest call kept", "None", Status.MISSING)
        else:
            on_that_day = self._manifests(**Period(first.day, first.day).as_query())
            yield Figure("Oldest call kept", str(first.day), Status.RECORDED, on_that_day)
        yield Figure("Holds in force, server-wide", str(len(holds.active())), Status.RECORDED, url)
        erasures = Erasure.objects.filter(self.period.covers("at_ms")).count()
        yield Figure("Erasures and purges, server-wide", f"{erasures:,}", Status.RECORDED, url)

    def _deployment(self) -> Iterator[Figure]:
        overseers = self._overseers()
        described = [f"{each}: {each.competence}" for each in overseers if each.competence]
        complete = len(described) == len(overseers)
        figures = [
            self._declared(
                "Overseers' competence",
                "\n".join(described) if complete else "",
                self._assignments(),
            ),
            self._declared("Notices to workers and affected people", self.system.notices),
        ]
        for figure in figures:
            deploys = self.system.role != AISystem.Role.PROVIDER
            yield figure if deploys else Figure(figure.name, "For deployers", Status.NOT_APPLICABLE)
        incidents = self.system.incidents.filter(aware_on__range=self.period.days)
        url = self._link("coordination_incident")
        yield Figure("Incidents", str(incidents.count()), Status.RECORDED, url)
        late = Q(reported_on__gt=F("report_by")) | Q(reported_on=None, report_by__lt=today())
        overdue = incidents.filter(late).count()
        status = Status.MISSING if overdue else Status.RECORDED
        yield Figure("Of which missed their reporting deadline", str(overdue), status, url)

    def _marking(self) -> Iterator[Figure]:
        yield self._declared("How people are told that it is an AI", self.system.disclosure)
        marked = self._calls(is_write=True, origin="ai")
        # What a person or the server wrote in the system's rooms is rightly not marked.
        others = sum(self._calls(is_write=True, origin=origin) for origin in ("human", "system"))
        writes = self._calls(is_write=True) - others
        value = f"{marked:,} of {writes:,}"
        if others:
            value += f"; {others:,} more were made by people or the server"
        status = Status.RECORDED if marked and marked == writes else Status.MISSING
        yield Figure("Writes signed as made by AI", value, status, self._manifests("writes"))

    def _calls(self, **matching: Any) -> int:
        return sum(tally["n"] for tally in self._tallies if matching.items() <= tally.items())

    def _overseers(self) -> list[Overseer]:
        return list(self.system.overseers.filter(user__is_active=True).select_related("user"))

    def _declared(self, name: str, text: str, url: str = "") -> Figure:
        if not text:
            return Figure(name, "Nothing declared", Status.MISSING)
        return Figure(name, text, Status.DECLARED, url or self._history())

    def _history(self) -> str:
        return _page("provenance_record", q=self.system.address)

    def _assignments(self) -> str:
        return _page("provenance_record", q=f"overseer:{self.system.address}#")

    def _manifests(self, outcome: str = "", **filters: str) -> str:
        return self._link("provenance_manifest", outcome=outcome, **filters)

    def _link(self, model: str, **filters: str) -> str:
        return _page(model, system=self.system.pk, **self.period.as_query() | filters)


def pack_sections(period: Period, systems: list[AISystem] | None = None) -> list[SafeString]:
    """The reports that lead an audit pack: by default, of every registered system."""
    transparency.advance()
    indexing.index_all()
    return [
        render_to_string(
            "console/systems/pack.html", {"report": Report(each, period), "act": articles}
        )
        for each in (AISystem.objects.order_by("name") if systems is None else systems)
    ]


def _page(model: str, **filters: object) -> str:
    query = urlencode({name: value for name, value in filters.items() if value})
    return reverse(f"admin:{model}_changelist") + (f"?{query}" if query else "")
