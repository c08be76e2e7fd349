"""Legal holds: parts of the log that must not be erased until someone releases them."""

import operator
from functools import reduce
from typing import Any

from django.db.models import Q

from provenance.calls import Call
from provenance.models import Hold, Manifest, Retention
from provenance.selection import Selection
from runtime.errors import Conflict, Invalid, NotFound

CAPABILITY = "manage:log/retention"


def place(call: Call, selection: Selection, reason: str) -> dict[str, Any]:
    begin(call, reason)
    hold = Hold.objects.create(
        selection=selection, reason=reason, placed_by=call.actor.name, placed_at_ms=call.now_ms
    )
    call.put(hold.address, describe(hold))
    return {"id": hold.pk, "manifests": Manifest.objects.filter(selection.q()).count()}


def release(call: Call, hold_id: int, reason: str) -> dict[str, Any]:
    begin(call, reason)
    hold = Hold.objects.filter(pk=hold_id).first()
    if hold is None:
        raise NotFound("hold.not_found", f"There is no hold {hold_id}.")
    if hold.released_at_ms is not None:
        raise Conflict("hold.released", f"Hold {hold_id} has already been released.")
    hold.released_at_ms = call.now_ms
    hold.save()
    call.put(hold.address, describe(hold) | {"release_reason": reason})
    return {"id": hold.pk}


def active() -> list[Hold]:
    return list(Hold.objects.filter(released_at_ms=None).order_by("pk"))


def held() -> Q:
    """The condition on `Manifest` that some hold covers it."""
    return reduce(operator.or_, (hold.selection.q() for hold in active()), Q(pk__in=()))


def describe(hold: Hold) -> dict[str, Any]:
    return {
        "selection": hold.selection.as_json(),
        "reason": hold.reason,
        "released": hold.released_at_ms is not None,
    }


def begin(call: Call, reason: str) -> Retention:
    """Start any change to what is kept: they need a reason, and happen one at a time."""
    call.require(CAPABILITY)
    if not reason.strip():
        raise Invalid("Give a reason; it is recorded in the log.")
    return Retention.objects.select_for_update().get()
