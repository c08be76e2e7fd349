"""The seven invariants, each a pure function from a case to a finding."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from cohorts import paths
from cohorts.entries import (
    Approval,
    Commit,
    Exemption,
    Fanout,
    Finding,
    Invariant,
    Mode,
    Terms,
    commits_sha,
)

APPROVAL_REQUIRED = "cohort.approval_required"

TITLES: dict[Invariant, str] = {
    "I1": "References resolve",
    "I2": "Two or more principals",
    "I3": "Every member contributed",
    "I4": "Fresh fanout",
    "I5": "Exemption fits the paths",
    "I6": "No silent downgrade",
    "I7": "Authors are members",
}


@dataclass(frozen=True)
class Member:
    name: str
    emails: frozenset[str]
    human: bool = False
    active: bool = True

    @property
    def acting_agent(self) -> str:
        return f"{'human' if self.human else 'agent'}:{self.name}"


@dataclass(frozen=True)
class Case:
    """One change, with all that the rules need to know about the world around it."""

    terms: Terms = field(default_factory=Terms)
    fanout: Fanout | None = None
    exemption: Exemption | None = None
    commits: list[Commit] = field(default_factory=list)
    approval: Approval | None = None
    # The fanout's members that exist, by name, with their emails in lower case.
    members: Mapping[str, Member] = field(default_factory=dict)
    # Cited addresses that do not exist, or that the caller may not read.
    unresolved: list[str] = field(default_factory=list)

    @property
    def cohort(self) -> Fanout | None:
        """The fanout, unless an exemption stands in for it."""
        return None if self.exemption else self.fanout

    @property
    def mode(self) -> Mode:
        return (self.fanout and self.fanout.mode) or self.terms.mode

    @property
    def humans(self) -> list[str]:
        return [member.name for member in self.members.values() if member.human]

    def author_of(self, commit: Commit) -> Member | None:
        """An email that two members share identifies neither of them."""
        email = commit.author_email.lower()
        owners = [member for member in self.members.values() if email in member.emails]
        return owners[0] if len(owners) == 1 else None


def references_resolve(case: Case) -> Finding:
    names = case.cohort.members if case.cohort else []
    if unknown := [name for name in names if name not in case.members]:
        advice = f"No principal is named {_some(unknown)}. Correct the name, or register it."
        return _fail("I1", "cohort.unknown_principal", advice)
    if case.unresolved:
        advice = (
            f"{_some(case.unresolved)} does not exist, or you may not read it. "
            "Cite only records that you can read."
        )
        return _fail("I1", "cohort.unresolved_reference", advice)
    basis = case.exemption or case.fanout
    return _pass("I1", basis.address) if basis else _skip("I1")


def two_or_more_principals(case: Case) -> Finding:
    if case.exemption:
        return _skip("I2")
    if not case.fanout:
        advice = (
            "This change has neither a fanout nor an exemption. "
            "Call cohorts.open with its members, or claim an exemption with --exempt."
        )
        return _fail("I2", "cohort.missing", advice)
    if revoked := [member.name for member in case.members.values() if not member.active]:
        advice = f"{_some(revoked)} has been revoked. Open the fanout with active principals only."
        return _fail("I2", "cohort.member_revoked", advice)
    if len(case.members) < 2:
        advice = "A cohort needs two distinct principals. Open the fanout with another member."
        return _fail("I2", "cohort.too_small", advice)
    if not case.terms.require_human:
        return _pass("I2", case.fanout.address)
    if not case.humans:
        advice = "This workspace requires a human. Open the fanout with a human among its members."
        return _fail("I2", "cohort.human_required", advice)
    approval = case.approval
    if (
        approval
        and approval.member in case.humans
        and approval.commits_sha == commits_sha(case.commits)
    ):
        return _pass("I2", approval.address)
    advice = (
        f"Ask {_some(case.humans)} to approve these exact commits in the admin, then seal again."
    )
    return _fail("I2", APPROVAL_REQUIRED, advice)


def every_member_contributed(case: Case) -> Finding:
    if not case.cohort or not case.members:
        return _skip("I3")
    # Going backwards leaves each member's first commit that changes a path.
    first = {case.author_of(commit): commit for commit in reversed(case.commits) if commit.paths}
    if idle := [member.name for member in case.members.values() if member not in first]:
        advice = (
            f"{_some(idle)} has no commit that changes a path. "
            "Add their work, or open the fanout again without them."
        )
        return _fail("I3", "cohort.member_without_commit", advice)
    completing = max((first[member] for member in case.members.values()), key=case.commits.index)
    return _pass("I3", completing.address)


def fresh_fanout(case: Case) -> Finding:
    """A commit can only cite a fanout that exists, so citing the current one settles the order."""
    if case.exemption:
        return _skip("I4")
    current = case.fanout.address if case.fanout else None
    if stale := [commit.sha[:12] for commit in case.commits if commit.fanout != current]:
        remedy = f"Record it under {current}" if current else "Open one with cohorts.open"
        advice = f"Commit {_some(stale)} does not cite this change's own, current fanout. {remedy}."
        return _fail("I4", "cohort.foreign_fanout", advice)
    return _pass("I4", current) if current else _skip("I4")


def exemption_fits_paths(case: Case) -> Finding:
    if not case.exemption:
        return _skip("I5")
    reason, rules = case.exemption.reason, case.terms.exemption_rules
    if reason != paths.DOCS_ONLY and reason not in rules:
        known = _some([paths.DOCS_ONLY, *rules], limit=20)
        advice = f"{reason!r} is not an exempt reason in this workspace. Use one of {known}."
        return _fail("I5", "cohort.unknown_exempt_reason", advice)
    changed = set(case.exemption.paths).union(*(commit.paths for commit in case.commits))
    if not changed:
        advice = "Nothing changed, so nothing can be exempt. Name the changed paths."
        return _fail("I5", "cohort.nothing_to_exempt", advice)
    if outside := sorted(path for path in changed if not paths.is_exempt(path, reason, rules)):
        advice = (
            f"{_some(outside)} is not {reason}. "
            "Move it to another change, or open a fanout for this one."
        )
        return _fail("I5", "cohort.path_not_exempt", advice)
    return _pass("I5", case.exemption.address)


def no_silent_downgrade(case: Case) -> Finding:
    if case.mode is Mode.WARN and case.terms.mode is Mode.STRICT:
        advice = (
            "This workspace's policy is strict. "
            "Open the fanout without mode 'warn', or ask an operator to lower the policy."
        )
        return _fail("I6", "cohort.mode_too_weak", advice)
    basis = case.exemption or case.fanout
    return _pass("I6", case.terms.address or basis.address) if basis else _skip("I6")


def authors_are_members(case: Case) -> Finding:
    if not case.cohort or not case.commits:
        return _skip("I7")
    for commit in case.commits:
        author = case.author_of(commit)
        if not author:
            advice = (
                f"Commit {commit.sha[:12]} is by {commit.author_email!r}, which is not the email "
                "of exactly one member. Register it to its author, and make them a member."
            )
            return _fail("I7", "cohort.author_not_member", advice)
        if not commit.attested and commit.recorded_by != author.acting_agent:
            advice = (
                f"Commit {commit.sha[:12]} is by {author.name}, not by {commit.recorded_by}. "
                "Have its author or CI record it."
            )
            return _fail("I7", "cohort.recorded_by_another", advice)
    return _pass("I7", case.commits[-1].address)


RULES: dict[Invariant, Callable[[Case], Finding]] = {
    "I1": references_resolve,
    "I2": two_or_more_principals,
    "I3": every_member_contributed,
    "I4": fresh_fanout,
    "I5": exemption_fits_paths,
    "I6": no_silent_downgrade,
    "I7": authors_are_members,
}


def judge(case: Case, invariants: Iterable[Invariant] = RULES) -> list[Finding]:
    return [RULES[invariant](case) for invariant in invariants]


def first_failure(findings: Iterable[Finding]) -> Finding | None:
    """The failure to mend first: an unknown author, say, is also why a member has no commit.

    A missing approval comes last, so that nobody is asked to approve what must still change.
    """
    order = ["I1", "I2", "I6", "I5", "I4", "I7", "I3"]
    return min(
        (finding for finding in findings if finding.verdict == "fail"),
        key=lambda finding: (finding.reason == APPROVAL_REQUIRED, order.index(finding.invariant)),
        default=None,
    )


def _pass(invariant: Invariant, witness: str) -> Finding:
    return Finding(invariant, "pass", witness=witness)


def _fail(invariant: Invariant, reason: str, advice: str) -> Finding:
    return Finding(invariant, "fail", reason=reason, advice=advice)


def _skip(invariant: Invariant) -> Finding:
    return Finding(invariant, "not_applicable")


def _some(names: list[str], limit: int = 3) -> str:
    listed = ", ".join(map(repr, names[:limit]))
    return listed if len(names) <= limit else f"{listed} (and {len(names) - limit} more)"
