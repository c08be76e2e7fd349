"""How the records of this app, rows and principals, are found and when they expire."""

from django.db.models import Q

from provenance import keepers, log, paging, principals
from provenance.actors import Actor
from provenance.erasure import planning
from provenance.keepers import Plan
from provenance.models import Citation, Principal, Record
from runtime import canonical

ROWS = "row:"


@keepers.withdrawer
def _revoke(actor: Actor, person: str) -> None:
    """So that they write nothing more while their records are being gathered."""
    if Principal.objects.filter(name=person, revoked_at_ms=None).exists():
        log.perform(actor, "principals.revoke", lambda call: principals.revoke(call, person))


@keepers.finder
def _find_row(plan: Plan) -> None:
    if address := plan.named("row"):
        plan.add_all(Q(address=address) & keepers.under(ROWS))


@keepers.finder
def _find_person(plan: Plan) -> None:
    """A row that the person wrote last goes whole; of one that others went on with, their part."""
    if not (name := plan.named("person")):
        return
    plan.add_addresses([f"principal:{name}"])
    theirs = planning.written_by(plan).filter(keepers.under(ROWS))
    own = set(theirs.values_list("pk", flat=True))
    for address in set(theirs.values_list("address", flat=True)):
        versions = Record.objects.filter(address=address).order_by("delta", "pk")
        history = dict(versions.values_list("pk", "is_deletion"))
        last = next(reversed(history))
        if own.issuperset(history) or (last in own and not history[last]):
            plan.add_addresses([address])
        else:
            plan.add_versions(versions.filter(pk__in=own.intersection(history), is_deletion=False))


@keepers.eraser
def _erase_citations(plan: Plan) -> None:
    """An unsalted hash of an address would confirm a guess at it."""
    for addresses in paging.batches(plan.addresses):
        Citation.objects.filter(target_sha__in=map(canonical.sha, addresses)).delete()


@keepers.outlived
def _row_version_is_outlived(record: Record, cutoff_ms: int) -> bool:
    """A row's current version is working data, however old."""
    later = Record.objects.filter(
        address=record.address, delta__gt=record.rev, delta__at_ms__lt=cutoff_ms
    )
    return record.address.startswith(ROWS) and (record.is_deletion or later.exists())
