"""What cohorts tell `provenance` about their live tables: how to check and erase them."""

from collections.abc import Iterator
from typing import Any

from cohorts.models import Change, CooperationRow, Policy
from provenance import keepers, live, paging
from provenance.keepers import Plan
from provenance.models import Record

PREFIX = "coop:"
CHANGES = "coop:change/"
APPROVALS = "coop:approval/"


@keepers.live_check
def _check() -> Iterator[str]:
    yield from live.compare(Change.objects.all(), _change, CHANGES, project=_standing)
    yield from live.compare(
        Policy.objects.all(),
        lambda row: (row.address, {"mode": row.mode, "require_human": row.require_human}),
        "coop:policy/",
    )
    yield from live.compare(
        CooperationRow.objects.exclude(change=None),
        lambda row: (row.address, {"recorded_by": row.recorded_by}),
        PREFIX,
        "(?!change/|policy/).+",
    )


def _change(change: Change) -> tuple[str, dict[str, Any]]:
    sealed = change.status == Change.Status.SEALED
    return change.address, {"seal": sealed, "exemption": change.exempt, "flag": change.flagged}


def _standing(content: dict[str, Any]) -> dict[str, Any]:
    return {name: bool(row) for name, row in content.items()}


@keepers.finder
def _find(plan: Plan) -> None:
    """Their commits and approvals, and any row that holds one of their email addresses."""
    if not (person := plan.named("person")):
        return
    kinds = (CooperationRow.Kind.COMMIT, CooperationRow.Kind.APPROVAL)
    theirs = CooperationRow.objects.filter(kind__in=kinds, recorded_by__in=plan.acting_agents)
    plan.add_addresses(theirs.values_list("address", flat=True))
    # An approval is recorded by a login, whose name need not be the principal's.
    approvals = paging.each(Record.objects.filter(keepers.under(APPROVALS)))
    plan.add_addresses([row.address for row in approvals if row.content["member"] == person])
    versions = Record.objects.filter(address=f"principal:{person}")
    emails = {email for version in versions for email in version.content["emails"]}
    rows = paging.each(Record.objects.filter(keepers.under(PREFIX))) if emails else ()
    plan.add_addresses([row.address for row in rows if _names(row.content, emails)])


def _names(entry: dict[str, Any], emails: set[str]) -> bool:
    advice = (finding.get("advice", "") for finding in entry.get("findings", ()))
    words = {word.strip(".,;:()'\"").lower() for sentence in advice for word in sentence.split()}
    return not emails.isdisjoint([entry.get("author_email", "").lower(), *words])


@keepers.eraser
def _erase(plan: Plan) -> None:
    for names in plan.names_under(PREFIX):
        CooperationRow.objects.filter(address__in=[PREFIX + name for name in names]).delete()
    for names in plan.names_under(CHANGES):
        for workspace, _, name in (each.partition("#") for each in names):
            Change.objects.filter(workspace=workspace, name=name).delete()


@keepers.outlived
def _is_of_an_old_sealed_change(record: Record, cutoff_ms: int) -> bool:
    old = Change.objects.filter(status=Change.Status.SEALED, updated_at_ms__lt=cutoff_ms)
    if record.address.startswith(CHANGES):
        workspace, _, name = record.address.removeprefix(CHANGES).partition("#")
        return old.filter(workspace=workspace, name=name).exists()
    # A row is always written together with a new standing of its change.
    standing = Record.objects.filter(keepers.under(CHANGES), delta=record.rev)
    return record.address.startswith(PREFIX) and any(
        _is_of_an_old_sealed_change(each, cutoff_ms) for each in standing
    )
