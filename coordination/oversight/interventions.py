"""A person approves, overrides or reverses what an agent did (Article 14(4)(d))."""

from typing import Any

from django.db.models import Q

from coordination.models import Intervention
from provenance import erased, keepers, records, rows
from provenance.calls import Call
from provenance.keepers import Plan
from provenance.models import Manifest, Record
from runtime.errors import Conflict

Kind = Intervention.Kind


def record(
    call: Call, kind: Kind, subject: str, reason: str, *, acting_agent: str = "", scope: str = ""
) -> dict[str, Any]:
    """Add who stepped in, and why, to this call's delta. It takes the revision counter."""
    intervention = Intervention.objects.create(
        kind=kind,
        subject=subject,
        acting_agent=acting_agent,
        scope=scope,
        reason=reason,
        by=call.actor.name,
        at_ms=call.now_ms,
        rev=call.revision(),
    )
    content = {"kind": kind.value, "subject": subject, "reason": reason}
    call.put(intervention.address, content)
    return content


def review(call: Call, manifest: Manifest, kind: Kind, reason: str) -> dict[str, Any]:
    if manifest.body is None:
        raise Conflict("manifest.erased", "This manifest has been erased.")
    call.require(f"oversee:{manifest.scope or 'log/all'}")
    for written in written_by(manifest):
        call.cite(written)
    if kind == Kind.REVERSE:
        _undo(call, manifest)
    concerns = {"acting_agent": manifest.acting_agent, "scope": manifest.scope}
    return record(call, kind, subject_of(manifest), reason, **concerns)


def subject_of(manifest: Manifest) -> str:
    return f"manifest:{manifest.manifest_id}"


def written_by(manifest: Manifest) -> list[Record]:
    if not manifest.is_write:
        return []
    return list(Record.objects.filter(delta=manifest.rev, body__isnull=False).order_by("position"))


def rows_written_by(manifest: Manifest) -> list[Record]:
    """Only workspace rows can be put back: what was said in a room has been heard."""
    return [record for record in written_by(manifest) if record.address.startswith("row:")]


def _undo(call: Call, manifest: Manifest) -> None:
    written = rows_written_by(manifest)
    if not written:
        raise Conflict("review.not_reversible", "This call wrote no workspace row.")
    for row in written:
        key, before = rows.RowKey.of(row.address), records.at(row.address, row.rev - 1)
        place = (key.workspace, key.table, key.id)
        call.revision()
        if Record.objects.filter(address=row.address, delta__gt=row.rev).exists():
            raise Conflict(
                "review.superseded",
                f"{row.address} has changed since; reversing this would discard the later write.",
            )
        # If the earlier version was erased, deleting the row would not be a reversal.
        erased.refuse_replay(row.address, row.rev - 1)
        if before:
            rows.put(call, rows.Put(*place, data=before.content["data"], refs=before.refs))
        else:
            rows.delete(call, rows.Delete(*place))


@keepers.finder
def _find(plan: Plan) -> None:
    concerned = Q(acting_agent__in=plan.acting_agents)
    if slug := plan.named("room"):
        concerned |= Q(scope=f"room/{slug}")
    plan.add_addresses(each.address for each in Intervention.objects.filter(concerned))


@keepers.eraser
def _erase(plan: Plan) -> None:
    for ids in plan.names_under(Intervention.PREFIX):
        Intervention.objects.filter(pk__in=ids).delete()


@keepers.outlived
def _goes_by_age(record: Record, cutoff_ms: int) -> bool:
    return bool(record.address.startswith(Intervention.PREFIX))
