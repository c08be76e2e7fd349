"""A workspace's policy: its mode, whether it requires a human, and its own exemption rules."""

import re

import msgspec

from cohorts.entries import Mode, Terms
from cohorts.models import CooperationRow, Policy, policy_address
from cohorts.paths import DOCS_ONLY
from provenance import capabilities, log, records
from provenance.actors import Actor
from provenance.calls import Call
from provenance.models import Record
from runtime import clock, jobs
from runtime.errors import Invalid

MAX_WARN_DAYS = 90


def terms_at(workspace: str, rev: int) -> Terms:
    return terms_of(records.at(policy_address(workspace), rev))


def terms_of(record: Record | None) -> Terms:
    return msgspec.convert(record.content, Terms) if record else Terms()


def save(call: Call, workspace: str, terms: Terms) -> Terms:
    """For operators only. Writes read the policy under the revision counter, so none races this."""
    call.require(f"manage:workspace/{workspace}")
    _check(terms, call.now_ms)
    address, rev = policy_address(workspace), call.revision()
    terms = msgspec.structs.replace(terms, address=address)
    if terms.mode is not terms_at(workspace, rev).mode:
        CooperationRow.objects.create(
            kind=CooperationRow.Kind.MODE_CHANGE,
            address=address,
            rev=rev,
            recorded_by=call.actor.name,
            created_at_ms=call.now_ms,
        )
    listed = {
        "mode": terms.mode,
        "warn_until_ms": terms.warn_until_ms,
        "require_human": terms.require_human,
        "exempt_reasons": sorted(terms.exemption_rules),
    }
    Policy.objects.update_or_create(workspace=workspace, defaults=listed)
    call.put(address, terms)
    return terms


@jobs.every(10, "cohort-policies")
def log_expiries() -> None:
    """Writes stop honouring `warn` by the clock. This logs the return to strict, for reads."""
    for policy in Policy.objects.filter(warn_until_ms__lte=clock.now_ms()):
        _log_expiry(policy.workspace)


def _log_expiry(workspace: str) -> None:
    def expire(call: Call) -> Terms:
        logged = terms_at(workspace, call.revision())
        in_force = logged.at(call.now_ms)
        return logged if in_force == logged else save(call, workspace, in_force)

    log.perform(Actor.system("cohorts"), "cohorts.expire_warn", expire, {"workspace": workspace})


def _check(terms: Terms, now_ms: int) -> None:
    if terms.mode is Mode.WARN:
        if not terms.warn_reason.strip() or terms.warn_until_ms is None:
            raise Invalid("Lowering the mode to warn needs a reason and an expiry.")
        if not 0 < terms.warn_until_ms - now_ms <= MAX_WARN_DAYS * 86_400_000:
            raise Invalid(f"The expiry must be in the future, at most {MAX_WARN_DAYS} days away.")
    for reason in terms.exemption_rules:
        if reason == DOCS_ONLY or not re.fullmatch(capabilities.NAME, reason):
            raise Invalid(
                f"{reason!r} cannot name an exemption rule: use lower-case letters, digits and "
                f"hyphens, and not the built-in {DOCS_ONLY}."
            )
