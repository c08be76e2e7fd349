"""Carry out an erasure: one transaction, and one delta that holds its reason and tombstones."""

import re
from collections.abc import Iterator
from typing import Any

from django.db.models import Exists, OuterRef

from provenance import capabilities, erased, holds, keepers, log, paging, principals
from provenance.actors import Actor
from provenance.calls import Call
from provenance.erasure import planning
from provenance.keepers import Plan, Subject
from provenance.models import Delta, ErasedSpan, Erasure, Hold, Manifest, Principal, Record
from provenance.verify.pack_format import (
    ERASE_OPERATION,
    TOMBSTONE_PREFIX,
    Tombstone,
    VouchedDelta,
)
from runtime import db, sql, tokens
from runtime.errors import Conflict, Invalid, NotFound
from runtime.wording import counted

# Keeps each tombstone far below the longest line that a verifier reads.
HASHES_PER_TOMBSTONE = 5000

_PERSON = f"{capabilities.NAME}|participant:[0-9a-f-]{{36}}"


def erase(actor: Actor, subject: Subject, reason: str) -> Erasure:
    def approve(call: Call) -> Plan:
        holds.begin(call, reason)
        for lock in keepers.locker:
            lock(subject)
        plan = _whole_plan(subject)
        if hold := blocking_hold(plan):
            raise Conflict(
                "erasure.on_hold",
                f"Hold {hold.pk}, on {hold.selection.describe()}, covers some of this: "
                f"{hold.reason}",
            )
        return plan

    def operation(call: Call) -> dict[str, Any]:
        # A row's id may itself be what has to go.
        name = erased.collection(subject.name) if subject.kind == "row" else subject.name
        return carry_out(call, approve(call), subject.kind, name, reason)

    if subject.kind == "person":
        # Nobody is thrown out of their rooms for an erasure that will be refused.
        log.perform(actor, ERASE_OPERATION, approve)
        for withdraw in keepers.withdrawer:
            withdraw(actor, subject.name)
    return Erasure.objects.get(pk=log.perform(actor, ERASE_OPERATION, operation).result["id"])


def preview(subject: Subject) -> str:
    """A sentence that says how much `erase` would remove."""
    plan = _whole_plan(subject)
    counts = (
        f"{counted(len(plan.records), 'record')} and {counted(len(plan.manifests), 'manifest')}"
    )
    sentence = f"This erases {counts}, and cannot be undone."
    if shared := ", ".join(counted(number, kind) for kind, number in plan.shared.items()):
        sentence += f" It includes what they gave words to and others took part in: {shared}."
    return sentence


def blocking_hold(plan: Plan) -> Hold | None:
    for hold in holds.active():
        covered = Manifest.objects.filter(hold.selection.q())
        writes = covered.filter(is_write=True)
        if any(
            covered.filter(pk__in=ids).exists() for ids in paging.batches(plan.manifests)
        ) or any(writes.filter(rev__in=revs).exists() for revs in paging.batches(plan.revisions)):
            return hold
    return None


def carry_out(call: Call, plan: Plan, kind: str, name: str, reason: str) -> dict[str, Any]:
    """Everything slow happens before the revision counter is taken."""
    erasure = Erasure.objects.create(
        kind=kind,
        subject=name,
        reason=reason,
        erased_by=call.actor.name,
        at_ms=call.now_ms,
        records=len(plan.records),
        manifests=len(plan.manifests),
    )
    for erase_live in keepers.eraser:
        erase_live(plan)
    ErasedSpan.objects.bulk_create(_spans(plan, erasure), paging.PAGE)
    call.put(erasure.address, describe(erasure))
    for number, tombstone in enumerate(_null(plan, erasure), 1):
        call.put(f"{TOMBSTONE_PREFIX}{erasure.pk}/{number}", tombstone)
    if principal := Principal.objects.filter(name=plan.named("person") or "").first():
        _retire(call, principal)
    erasure.rev = call.revision()
    erasure.save(update_fields=["rev"])
    call.after_commit.append(_empty_sqlite_journal)
    return {"id": erasure.pk}


def describe(erasure: Erasure) -> dict[str, Any]:
    facts = ("kind", "subject", "reason", "records", "manifests")
    return {fact: getattr(erasure, fact) for fact in facts}


def _whole_plan(subject: Subject) -> Plan:
    if subject.kind == "person" and not re.fullmatch(_PERSON, subject.name):
        raise Invalid("A person is a principal's name, or participant:ID for a seat without one.")
    plan = planning.plan_records(subject)
    planning.add_mentions(plan)
    if not plan.records and not plan.manifests:
        raise NotFound(
            "erasure.nothing_found", f"The log holds nothing of the {subject.kind} {subject.name}."
        )
    return plan


def _null(plan: Plan, erasure: Erasure) -> Iterator[Tombstone]:
    for ids in paging.batches(sorted(plan.records), HASHES_PER_TOMBSTONE):
        Record.objects.filter(pk__in=ids).update(address=None, body=None, salt=None)
        yield Tombstone(erasure.address, [], [plan.records[pk].hash for pk in ids], [])
    for ids in paging.batches(sorted(plan.manifests), HASHES_PER_TOMBSTONE):
        manifests = Manifest.objects.filter(pk__in=ids).order_by("pk")
        deltas = Delta.objects.filter(rev__in=manifests.filter(is_write=True).values("rev"))
        yield Tombstone(
            erasure.address,
            list(manifests.values_list("leaf_hash", flat=True)),
            [],
            [VouchedDelta(*row) for row in deltas.order_by("rev").values_list("rev", "sha")],
        )
        manifests.update(body=None, result_sha="", capability="")
        manifests.filter(acting_agent__in=plan.acting_agents).update(acting_agent="")
        # Records that survive must still be found by room and author, for exports and holds.
        survivors = Exists(Record.objects.filter(delta=OuterRef("rev"), body__isnull=False))
        manifests.exclude(survivors, is_write=True).update(acting_agent="", scope="")


def _spans(plan: Plan, erasure: Erasure) -> Iterator[ErasedSpan]:
    """One span for each address erased outright, each lone version, and each collection."""
    spans: dict[tuple[str, int | None], int] = {}
    for address, rev, _ in plan.records.values():
        until = None
        if address not in plan.addresses:
            later = Record.objects.filter(address=address, delta__gt=rev).order_by("delta")
            until = later.values_list("delta", flat=True).first()
        for name in {address, erased.collection(address)}:
            spans[name, until] = min(rev, spans.get((name, until), rev))
    for (name, until), first in spans.items():
        yield ErasedSpan(
            erasure=erasure, digest=erased.digest(name), first_rev=first, until_rev=until
        )


def _retire(call: Call, principal: Principal) -> None:
    """The name stays taken, so that no one inherits what others' records say about it."""
    if user := principal.user:
        user.first_name = user.last_name = user.email = ""
        user.save()
    principal.user = None
    principal.emails, principal.public_keys, principal.grants = [], [], []
    principal.token_hash = tokens.digest(principals.new_token())
    principal.revoked_at_ms = principal.revoked_at_ms or call.now_ms
    call.revision()
    principals.save(call, principal)


def _empty_sqlite_journal() -> None:
    """Old pages would otherwise linger in the write-ahead file."""
    if not db.is_postgresql() and not db.connection().in_atomic_block:
        with db.writer_turn():
            sql.run("PRAGMA wal_checkpoint(TRUNCATE)")
