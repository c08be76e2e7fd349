"""Operations on a change. Each judges the change as it would stand; a failure undoes it."""

from dataclasses import replace
from typing import Any

from cohorts import requests
from cohorts.dossiers import Dossier, Draft
from cohorts.entries import (
    Approval,
    Commit,
    Exemption,
    Fanout,
    Finding,
    Flag,
    Mode,
    Seal,
    commits_sha,
)
from cohorts.invariants import APPROVAL_REQUIRED, Case, first_failure, judge
from cohorts.ranges import MAX_COMMITS, GitCommit, Range
from provenance import lineage
from provenance.calls import Call
from provenance.models import Principal
from runtime.errors import Conflict, Forbidden, Invalid

Result = dict[str, Any]


class Violation(Conflict):
    """An invariant does not hold."""

    def __init__(self, failure: Finding, **details: Any) -> None:
        super().__init__(
            str(failure.reason), str(failure.advice), invariant=failure.invariant, **details
        )


def open_fanout(call: Call, request: requests.Open) -> Result:
    """Name the members of a change. Opening it again with others replaces the fanout."""
    draft = _draft(call, request, "write", "attest")
    standing, members = draft.standing, sorted({name.lower() for name in request.members})
    fanout = draft.entry(standing.fanout, Fanout)
    if not fanout or (fanout.members, fanout.mode) != (members, request.mode):
        principals = [f"principal:{name}" for name in members]
        standing.fanout = draft.add(Fanout, principals, members=members, mode=request.mode).address
        standing.approval = standing.seal = None
    if standing.exemption:
        standing.exemption = standing.seal = None
    case = draft.case()
    findings = judge(replace(case, unresolved=[]), ["I1", "I2", "I6"])
    draft.save(case, _enforce(findings, but=APPROVAL_REQUIRED))
    return {"fanout": standing.fanout}


def record_commit(call: Call, request: requests.RecordCommit) -> Result:
    """Record one commit under the change's fanout. It voids any seal."""
    draft = _draft(call, request, "attest", "write")
    standing, attested = draft.standing, call.capability.startswith("attest:")
    facts = _facts(GitCommit(request.sha, request.author_email, request.paths))
    earlier = next((commit for commit in draft.commits if commit.sha == facts["sha"]), None)
    if earlier:
        standing.commits.remove(earlier.address)
    elif len(standing.commits) >= MAX_COMMITS:
        raise Invalid(f"A change holds at most {MAX_COMMITS:,} commits.")
    cited = [request.fanout, *request.refs]
    kept = _still_cited(draft, earlier, facts) if attested else []
    commit = draft.add(Commit, [*cited, *kept], fanout=request.fanout, attested=attested, **facts)
    standing.commits.append(commit.address)
    standing.base = standing.head = standing.seal = None

    # Whoever may write to a change may cite its own fanout.
    unresolved = lineage.unresolved(call, [each for each in cited if each != standing.fanout])
    case = draft.case()
    alone = replace(case, commits=[commit], exemption=None, unresolved=unresolved)
    findings = _enforce([*judge(alone, ["I1", "I4", "I7"]), *judge(case, ["I5"])])
    if earlier and not attested:
        _refuse_to_contradict(earlier, commit)
    lineage.protect(call, request.refs)
    draft.save(case, findings)
    return {"commit": commit.address}


def exempt(call: Call, request: requests.Exempt) -> Result:
    """Claim that a change needs no cohort, because of the paths it touches."""
    draft = _draft(call, request, "attest")
    _claim_exemption(draft, request.reason, request.paths)
    case = draft.case()
    draft.save(case, _enforce(judge(case, ["I5", "I6"])))
    return {"exemption": draft.standing.exemption}


def seal(call: Call, request: requests.SealChange) -> Result:
    """Check all seven invariants and seal the change. A range replaces its earlier commits."""
    if request.range:
        draft = _draft(call, request, "attest")
        case = _take_range(draft, request.range, request.exempt)
    elif request.exempt:
        raise Invalid("`exempt` is about a range's paths. Send the range, or use cohorts.exempt.")
    else:
        draft = _draft(call, request, "write", "attest")
        case = draft.case()
    findings = judge(case)
    if failure := first_failure(findings):
        raise Violation(failure, findings=draft.without_new_witnesses(findings), mode=case.mode)
    if case.mode is Mode.WARN:
        return _flag(draft, case)
    standing = draft.standing
    standing.seal = standing.flag = None
    standing.seal = draft.add(
        Seal,
        [*standing.rows, case.terms.address],
        base=standing.base,
        head=standing.head,
        commits_sha=commits_sha(case.commits),
        findings=findings,
    ).address
    return _conclude(draft, case)


def submit(call: Call, request: requests.Submit) -> Result:
    """Record a range without sealing it, so that a human can approve its commits."""
    draft = _draft(call, request, "attest")
    case = _take_range(draft, request.range, request.exempt)
    _enforce(judge(case), but=APPROVAL_REQUIRED)
    return _conclude(draft, case)


def flag(call: Call, request: requests.Submit) -> Result:
    """In warn mode only: record that a range goes through unsealed, for the auditor to see."""
    draft = _draft(call, request, "attest")
    case = _take_range(draft, request.range, request.exempt)
    if Mode.STRICT in (case.mode, case.terms.mode):
        advice = "This change is in strict mode, so it cannot go through unsealed. Seal it."
        raise Violation(Finding("I6", "fail", reason="cohort.mode_too_weak", advice=advice))
    return _flag(draft, case)


def get(call: Call, request: requests.ChangeKey) -> Result:
    """The seven verdicts on a change, and whether it is sealed."""
    _require_one(call, request.workspace, "read", "attest")
    dossier = Dossier(request.workspace, request.change, call.read_rev)
    case = dossier.case()
    if call.is_replay:
        dossier.refuse_if_erased(case)
    findings = dossier.findings(case)
    dossier.testify(call, findings)
    return _report(dossier, case, findings)


def approve(call: Call, key: requests.ChangeKey, approver: Principal, seen_sha: str) -> Result:
    """For the admin alone, where a login proves the person. `seen_sha` is of the commits shown."""
    draft = _draft(call, key, "approve")
    standing, before = draft.standing, draft.case()
    if not may_approve(before, approver.name) or approver.address in call.authority.stopped_scopes:
        raise Forbidden("cohort.not_an_approver", "Only an active human member can approve.")
    if not before.commits or seen_sha != commits_sha(before.commits):
        raise Conflict(
            "cohort.commits_changed",
            "The commits have changed since you saw them. Look at them again before approving.",
        )
    cited = [standing.fanout, *standing.commits]
    approval = draft.add(Approval, cited, member=approver.name, commits_sha=seen_sha)
    standing.approval = approval.address
    case = replace(before, approval=approval)
    draft.save(case, judge(case, ["I2"]))
    return {"approval": approval.address}


def may_approve(case: Case, name: str) -> bool:
    member = case.members.get(name)
    return bool(case.cohort and member and member.human and member.active)


def _draft(call: Call, key: requests.ChangeKey, *verbs: str) -> Draft:
    _require_one(call, key.workspace, *verbs)
    return Draft(call, key.workspace, key.change)


def _require_one(call: Call, workspace: str, *verbs: str) -> None:
    """Exercise the first of these that the call may; if none, refuse by the most ordinary."""
    wanted = [f"{verb}:workspace/{workspace}" for verb in verbs]
    ordinary = min(wanted, key=lambda capability: capability.startswith("attest:"))
    call.require(next(filter(call.permits, wanted), ordinary))


def _enforce(findings: list[Finding], but: str = "") -> list[Finding]:
    failure = first_failure(findings)
    if failure and failure.reason != but:
        raise Violation(failure)
    return findings


def _facts(commit: GitCommit | Commit) -> dict[str, Any]:
    return {
        "sha": commit.sha.lower(),
        "author_email": commit.author_email.lower(),
        "paths": sorted(set(commit.paths)),
    }


def _still_cited(draft: Draft, earlier: Commit | None, facts: dict[str, Any]) -> list[str]:
    """Git knows nothing of what an author cited, so CI's row cites the row that says it."""
    if earlier and earlier.author_email == facts["author_email"] and draft.citations(earlier):
        return [earlier.address]
    return []


def _refuse_to_contradict(earlier: Commit, commit: Commit) -> None:
    """Otherwise two members could each claim the one commit, or reword what CI attested."""
    if earlier.author_email != commit.author_email or (
        earlier.attested and earlier.paths != commit.paths
    ):
        advice = (
            f"Commit {commit.sha[:12]} was recorded differently by {earlier.recorded_by}. "
            "Check the sha, or have CI submit the range."
        )
        raise Violation(Finding("I7", "fail", reason="cohort.commit_disputed", advice=advice))


def _claim_exemption(draft: Draft, reason: str, paths: list[str]) -> None:
    standing, paths = draft.standing, sorted(set(paths))
    earlier = draft.entry(standing.exemption, Exemption)
    if not earlier or (earlier.reason, earlier.paths) != (reason, paths):
        standing.exemption = draft.add(Exemption, reason=reason, paths=paths).address
        standing.seal = None


def _take_range(draft: Draft, submitted: Range, exempt: str | None) -> Case:
    """Make the range the change's whole truth, keeping the rows that already say the same."""
    standing = draft.standing
    if len({commit.sha.lower() for commit in submitted.commits}) < len(submitted.commits):
        raise Invalid("The range lists a commit twice.")
    earlier = {commit.sha: commit for commit in draft.commits}
    addresses = []
    for facts in map(_facts, submitted.commits):
        commit = earlier.get(facts["sha"])
        is_current = commit and commit.attested and commit.fanout == standing.fanout
        if not (commit and is_current and _facts(commit) == facts):
            cited = [standing.fanout, *_still_cited(draft, commit, facts)]
            commit = draft.add(Commit, cited, fanout=standing.fanout, attested=True, **facts)
        addresses.append(commit.address)
    taken = (addresses, submitted.base.lower(), submitted.head.lower())
    if taken != (standing.commits, standing.base, standing.head):
        standing.commits, standing.base, standing.head = taken
        standing.seal = None
    if exempt:
        paths = [path for commit in submitted.commits for path in commit.paths]
        _claim_exemption(draft, exempt, paths)
    case = draft.case()
    if case.fanout and not exempt and first_failure(judge(case, ["I5"])):
        # The change has outgrown its exemption, and has a cohort to fall back on.
        standing.exemption = standing.seal = None
        return replace(case, exemption=None)
    return case


def _flag(draft: Draft, case: Case) -> Result:
    standing = draft.standing
    standing.seal = standing.flag = None
    cited, findings = [*standing.rows, case.terms.address], judge(case)
    flagged = draft.add(Flag, cited, base=standing.base, head=standing.head, findings=findings)
    standing.flag = flagged.address
    return _conclude(draft, case)


def _conclude(draft: Draft, case: Case) -> Result:
    findings = draft.findings(case)
    draft.save(case, findings)
    return _report(draft, case, findings)


def _report(dossier: Dossier, case: Case, findings: list[Finding]) -> Result:
    standing = dossier.standing
    sealed = dossier.entry(standing.seal, Seal)
    attested = sum(commit.attested for commit in case.commits)
    return {
        "fanout": standing.fanout,
        "exemption": standing.exemption,
        "sealed": sealed is not None,
        "seal": sealed and sealed.address,
        "flagged": standing.flag is not None,
        "mode": Mode.STRICT if sealed else case.mode,
        "base": standing.base,
        "head": standing.head,
        "commits": {"attested": attested, "asserted": len(case.commits) - attested},
        "verdicts": {finding.invariant: finding.verdict for finding in findings},
        "findings": findings,
    }
