"""Downloads: an audit pack, or manifests as CSV. Both are logged."""

from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import IO, Any

from django.db.models import QuerySet
from django.http import FileResponse

from coordination import roles
from coordination.admin.display.spreadsheet import write_csv
from coordination.admin.forms import Action, SelectionFields
from coordination.models import AISystem
from coordination.oversight import report
from coordination.oversight.periods import Period, today
from provenance import capabilities, export, paging
from provenance.actors import Actor
from provenance.calls import Call
from provenance.models import Manifest
from provenance.selection import Selection
from runtime import clock

CSV_COLUMNS = (
    "manifest_id",
    "rev",
    "acting_agent",
    "operation",
    "outcome",
    "scope",
    "capability",
    "invariants",
    "result_sha",
    "leaf_hash",
)


class ExportPack(SelectionFields, Action[None]):
    slug, label, icon = "export", "Export audit pack", "folder_zip"
    permission = roles.VIEW_EVIDENCE
    explanation = (
        "One zip that an outsider can verify offline, led by the EU AI Act report of each "
        "registered system. Leave everything empty for the whole log. To answer an access "
        "request, name the person under Principals."
    )

    def starting_values(self) -> dict[str, Any]:
        """Carry over the agent, room or workspace that the list of manifests was narrowed to."""
        asked = self.request.GET
        carried = {"principals": asked["agent"]} if asked.get("agent") else {}
        for kind in ("room", "workspace"):
            name = asked.get("scope", "").removeprefix(f"{kind}/")
            if name and Manifest.objects.filter(scope=f"{kind}/{name}").exists():
                carried[kind] = name
        return carried

    def run(self) -> FileResponse:
        return pack(self.actor, self.selection)


def pack(actor: Actor, selection: Selection, systems: list[AISystem] | None = None) -> FileResponse:
    sections = report.pack_sections(Period.around(selection), systems)
    file = TemporaryFile()  # noqa: SIM115 (the response closes it)
    export.write_pack(file, actor, selection, sections=sections)
    return _download(file, f"audit-pack-{today()}.zip")


def record_csv_export(call: Call, filters: dict[str, str]) -> dict[str, Any]:
    call.require(capabilities.AUDIT)
    call.put(f"export:csv/{call.revision()}", {"filters": sorted(filters)})
    return {"filters": filters}


def csv(manifests: QuerySet[Manifest]) -> FileResponse:
    file = TemporaryFile()  # noqa: SIM115 (the response closes it)
    write_csv(file, _lines(manifests))
    return _download(file, f"manifests-{today()}.csv")


def _lines(manifests: QuerySet[Manifest]) -> Iterator[list[object]]:
    yield ["issued_at", *CSV_COLUMNS]
    for manifest in paging.each(manifests.defer("body")):
        yield [clock.iso(manifest.issued_at_ms), *(getattr(manifest, c) for c in CSV_COLUMNS)]


def _download(file: IO[bytes], name: str) -> FileResponse:
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=name)
