"""A change as the log holds it: read at a revision, or locked and being added to."""

import re
import secrets
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

import msgspec
from django.db.models import QuerySet

from cohorts import policies
from cohorts.entries import (
    Approval,
    Commit,
    Entry,
    Exemption,
    Fanout,
    Finding,
    Seal,
    Standing,
)
from cohorts.invariants import APPROVAL_REQUIRED, Case, Member, first_failure, judge
from cohorts.models import Change, CooperationRow, change_address, policy_address
from provenance import authority, erased, paging, records
from provenance.actors import Actor
from provenance.calls import Call
from provenance.models import Record

E = TypeVar("E", bound=Entry)

_WORKSPACE = re.compile(r"coop:[a-z]+/([^/#]+)")


class Dossier:
    """All that is read here comes from records at or before `rev`, so it can be replayed."""

    def __init__(self, workspace: str, name: str, rev: int) -> None:
        self.workspace, self.name, self.rev = workspace, name, rev
        self.address = change_address(workspace, name)
        self._records: dict[str, Record] = {}
        self._entries: dict[str, Any] = {}
        self._versioned: set[str] = set()
        record = self._latest(self.address)
        self.standing = msgspec.convert(record.content, Standing) if record else Standing()
        self._load(self.standing.rows)
        cited = {ref for commit in self.commits for ref in self.citations(commit)}
        self._gone = cited - self._logged(cited)

    @property
    def commits(self) -> list[Commit]:
        found = (self.entry(address, Commit) for address in self.standing.commits)
        return [commit for commit in found if commit]

    def entry(self, address: str | None, kind: type[E]) -> E | None:
        """None also for a row that has been erased."""
        if address in self._records and address not in self._entries:
            self._entries[address] = msgspec.convert(self._records[address].content, kind)
        return self._entries.get(address or "")

    def citations(self, commit: Commit) -> list[str]:
        """What a logged commit cites besides its fanout."""
        record = self._records.get(commit.address)
        return [ref for ref in record.refs if ref != commit.fanout] if record else []

    def rev_of(self, address: str | None) -> int | None:
        record = self._records.get(address or "")
        return record.rev if record else None

    def case(self) -> Case:
        standing, commits = self.standing, self.commits
        fanout = self.entry(standing.fanout, Fanout)
        members = map(self._member, fanout.members if fanout else ())
        erased_rows = [address for address in standing.commits if not self._exists(address)]
        gone = [ref for commit in commits for ref in self.citations(commit) if ref in self._gone]
        return Case(
            terms=policies.terms_of(self._latest(policy_address(self.workspace))),
            fanout=fanout,
            exemption=self.entry(standing.exemption, Exemption),
            commits=commits,
            approval=self.entry(standing.approval, Approval),
            members={member.name: member for member in members if member},
            unresolved=[*erased_rows, *gone],
        )

    def findings(self, case: Case) -> list[Finding]:
        """A seal keeps the findings it was given: revoking a member does not rewrite the past."""
        seal = self.entry(self.standing.seal, Seal)
        return seal.findings if seal else judge(case)

    def testify(self, call: Call, findings: list[Finding]) -> None:
        """Give the call's manifest a witness for each pass, and a trail to what it rests on."""
        witnesses = {
            finding.invariant: finding.witness
            for finding in findings
            if finding.witness and self._exists(finding.witness)
        }
        call.witnesses += witnesses.items()
        standing = self.standing
        shown = [self.address, standing.fanout, standing.exemption, standing.seal, standing.flag]
        written = {record.address for record in call.records}
        for address in dict.fromkeys([*shown, *witnesses.values()]):
            if address in self._records and address not in written:
                call.cite(self._records[address])

    def refuse_if_erased(self, case: Case) -> None:
        """A replay gives the answer that it gave then, or none."""
        missing = [address for address in self.standing.rows if not self._exists(address)]
        for address in {*self._versioned, *missing, *case.unresolved}:
            erased.refuse_replay(address, self.rev)

    def _exists(self, address: str) -> bool:
        return address in self._records or address in self._entries

    def _member(self, name: str) -> Member | None:
        record = self._latest(f"principal:{name}")
        if record is None:
            return None
        known = record.content
        return Member(name, frozenset(known["emails"]), known["is_human"], not known["revoked"])

    def _latest(self, address: str) -> Record | None:
        self._versioned.add(address)
        if record := records.at(address, self.rev):
            self._records[address] = record
        return record

    def _load(self, addresses: Iterable[str]) -> None:
        for versions in self._versions(addresses):
            self._records |= {record.address: record for record in versions}

    def _logged(self, addresses: Iterable[str]) -> set[str]:
        """Without their bodies: what a commit cites can be large, and have many versions."""
        return {
            address
            for versions in self._versions(addresses)
            for address in versions.values_list("address", flat=True).distinct()
        }

    def _versions(self, addresses: Iterable[str]) -> Iterator[QuerySet[Record]]:
        for batch in paging.batches(addresses):
            yield Record.objects.filter(address__in=batch, delta__lte=self.rev)


class Draft(Dossier):
    """A change under its lock. Add rows first: `case` takes the revision counter."""

    def __init__(self, call: Call, workspace: str, name: str) -> None:
        self.call = call
        changes = Change.objects.select_for_update()
        self.change, _ = changes.get_or_create(workspace=workspace, name=name)
        # The head is read after the lock is won, so that it includes the last holder's write.
        super().__init__(workspace, name, authority.now().rev)
        self._added: list[Entry] = []
        self._saved = msgspec.to_builtins(self.standing)

    def add(self, kind: type[E], cites: Iterable[str | None] = (), **fields: Any) -> E:
        address = f"coop:{kind.__name__.lower()}/{self.workspace}/{secrets.token_hex(12)}"
        entry = kind(address=address, recorded_by=self.call.actor.name, **fields)
        self.call.put(address, entry, [cited for cited in cites if cited])
        self._entries[address] = entry
        self._added.append(entry)
        return entry

    def case(self) -> Case:
        """Members and policy are read under the counter, so no revocation can race the verdict."""
        self.rev = self.call.revision() - 1
        case = super().case()
        return replace(case, terms=case.terms.at(self.call.now_ms))

    def without_new_witnesses(self, findings: list[Finding]) -> list[Finding]:
        """For a refusal, after which the rows added here will never have existed."""
        return [
            each if self.rev_of(each.witness) else msgspec.structs.replace(each, witness=None)
            for each in findings
        ]

    def save(self, case: Case, findings: list[Finding]) -> None:
        """Write the change's new standing. `findings` are the ones this write vouches for."""
        call, standing, change = self.call, self.standing, self.change
        if msgspec.to_builtins(standing) != self._saved:
            call.put(self.address, standing, standing.rows)
            change.updated_at_ms = call.now_ms
        failure = first_failure(self.findings(case))
        if standing.seal:
            change.status = Change.Status.SEALED
        elif failure and failure.reason == APPROVAL_REQUIRED:
            change.status = Change.Status.AWAITING_APPROVAL
        else:
            change.status = Change.Status.OPEN
        change.members = case.fanout.members if case.fanout else []
        change.exempt, change.flagged = bool(standing.exemption), bool(standing.flag)
        change.save()
        CooperationRow.objects.bulk_create(
            CooperationRow(
                kind=type(entry).__name__.lower(),
                change=change,
                address=entry.address,
                rev=call.revision(),
                recorded_by=entry.recorded_by,
                created_at_ms=call.now_ms,
            )
            for entry in self._added
        )
        self.testify(call, findings)


@records.read_rule("coop")
def _can_read(actor: Actor, address: str) -> str | None:
    match = _WORKSPACE.match(address)
    capability = match and f"read:workspace/{match[1]}"
    return capability if capability and actor.holds(capability) else None
