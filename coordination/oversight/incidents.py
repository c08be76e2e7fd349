"""Incidents: their records go on hold, and the Article 73 deadline starts."""

from datetime import date, timedelta
from typing import Any

from coordination.models import Incident
from coordination.oversight.articles import REPORTING_DAYS
from provenance import holds
from provenance.calls import Call
from provenance.selection import Selection
from runtime.errors import Conflict, Invalid

CAPABILITY = "oversee:incident/*"


def open_incident(call: Call, incident: Incident, selection: Selection) -> dict[str, Any]:
    call.require(CAPABILITY)
    incident.hold_id = holds.place(call, selection, f"Incident: {incident.title}")["id"]
    return _save(call, incident, "Opened", incident.description)


def add_note(call: Call, pk: int, note: str, severity: str) -> dict[str, Any]:
    incident = _still_open(call, pk)
    step = "Note" if severity == incident.severity else "Reclassified"
    incident.severity = severity
    return _save(call, incident, step, note)


def mark_reported(call: Call, pk: int, on: date, note: str) -> dict[str, Any]:
    incident = _still_open(call, pk)
    if incident.reported_on:
        raise Conflict("incident.reported", f"It was reported on {incident.reported_on}.")
    if on < incident.aware_on:
        raise Invalid(f"You became aware on {incident.aware_on}; a report cannot be earlier.")
    incident.reported_on = on
    return _save(call, incident, "Reported to the authority", note)


def close(call: Call, pk: int, note: str, *, release_hold: bool) -> dict[str, Any]:
    incident = _still_open(call, pk)
    if incident.needs_report:
        raise Conflict(
            "incident.unreported",
            "Record its report first, or reclassify it as not reportable in a note.",
        )
    if release_hold and incident.hold.released_at_ms is None:
        holds.release(call, incident.hold_id, note)
    incident.closed_at_ms = call.now_ms
    return _save(call, incident, "Closed", note)


def _still_open(call: Call, pk: int) -> Incident:
    call.require(CAPABILITY)
    incident = Incident.objects.select_for_update().get(pk=pk)
    if incident.closed_at_ms:
        raise Conflict("incident.closed", "This incident is closed.")
    return incident


def _save(call: Call, incident: Incident, step: str, note: str) -> dict[str, Any]:
    days = REPORTING_DAYS.get(incident.severity)
    incident.report_by = incident.aware_on + timedelta(days) if days else None
    incident.save()
    facts = ("title", "severity", "aware_on", "report_by", "reported_on")
    content = {fact: getattr(incident, fact) for fact in facts}
    content |= {"step": step, "note": note, "closed": incident.closed_at_ms is not None}
    refs = [incident.hold.address, *([incident.system.address] if incident.system else [])]
    call.put(incident.address, content, refs)
    return {"id": incident.pk}
