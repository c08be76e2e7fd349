"""Work out which records and manifests belong to a subject. Nothing here writes."""

import msgspec
from django.db.models import Q, QuerySet

from provenance import keepers, paging
from provenance.keepers import Plan, Subject
from provenance.models import Manifest, Record
from provenance.selection import acting_as
from provenance.verify.pack_format import ERASE_OPERATION


class _Step(msgspec.Struct):
    source: str
    rev: int


class _Witness(msgspec.Struct):
    witness_row: str


class _Citations(msgspec.Struct):
    provenance_trail: list[_Step]
    cohort_witnesses: list[_Witness]


_read_citations = msgspec.json.Decoder(_Citations).decode


def erasable() -> QuerySet[Manifest]:
    return Manifest.objects.filter(body__isnull=False).exclude(operation=ERASE_OPERATION)


def written_by(plan: Plan) -> QuerySet[Record]:
    """What is left of the records in the person's own deltas."""
    writes = Manifest.objects.filter(acting_agent__in=plan.acting_agents, is_write=True)
    return Record.objects.filter(delta__in=writes.values("rev"), body__isnull=False)


def plan_records(subject: Subject) -> Plan:
    """The subject's records, and the manifests that signed them."""
    plan = Plan(subject)
    if subject.kind == "person":
        plan.acting_agents.update(acting_as(subject.name))
    for find in *keepers.finder, *keepers.follower:
        find(plan)
    for revs in paging.batches(plan.revisions):
        _add(plan, Q(rev__in=revs, is_write=True))
    return plan


def add_mentions(plan: Plan) -> None:
    """Add the manifests that are filed under the subject or cite what is being erased."""
    if slug := plan.named("room"):
        _add(plan, Q(scope=f"room/{slug}"))
    _add(plan, Q(acting_agent__in=plan.acting_agents))
    if not plan.records:
        return
    # No index leads from an address to the manifests that cite it: every write would pay for it.
    later = erasable().filter(rev__gte=min(plan.revisions)).only("body")
    partly = {(version.address, version.rev) for version in plan.records.values()}
    for manifest in paging.each(later):
        cited = _read_citations(manifest.body or b"")
        if any(
            step.source in plan.addresses or (step.source, step.rev) in partly
            for step in cited.provenance_trail
        ) or any(witness.witness_row in plan.addresses for witness in cited.cohort_witnesses):
            plan.manifests.add(manifest.pk)


def _add(plan: Plan, condition: Q) -> None:
    plan.manifests.update(erasable().filter(condition).values_list("pk", flat=True))
