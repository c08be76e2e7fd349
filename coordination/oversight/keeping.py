"""Oversight's part in `log check` and in erasure, for the rows that stop and resume agents."""

from collections.abc import Iterator

from coordination.models import Intervention
from provenance import keepers, live
from provenance.keepers import Plan
from provenance.models import Stop
from runtime import db

_SWITCHES = (Intervention.Kind.STOP, Intervention.Kind.RESUME)


@keepers.live_check
def _check() -> Iterator[str]:
    yield from live.compare(
        Intervention.objects.all(),
        lambda row: (row.address, {"kind": row.kind, "subject": row.subject, "reason": row.reason}),
        Intervention.PREFIX,
    )
    with db.snapshot():
        switches = Intervention.objects.filter(kind__in=_SWITCHES).order_by("rev")
        last = dict(switches.values_list("subject", "kind"))
        stopped = set(Stop.objects.values_list("scope", flat=True))
    for scope, kind in last.items():
        if (kind == Intervention.Kind.STOP) != (scope in stopped):
            yield live.disagreement(f"the last word on {scope} was {kind}")


@keepers.eraser
def _erase(plan: Plan) -> None:
    """A stop repeats its reason, and there is nothing left for it to stop."""
    for kind, prefix in ("room", "room:"), ("person", "principal:"):
        if name := plan.named(kind):
            Stop.objects.filter(scope=prefix + name).delete()
