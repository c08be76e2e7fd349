from dataclasses import replace

import pytest

from cohorts.entries import Approval, Commit, Exemption, Fanout, Mode, Terms, commits_sha
from cohorts.invariants import Case, Member, first_failure, judge

ALICE = Member("alice", frozenset({"alice@example.com"}))
BOB = Member("bob", frozenset({"bob@example.com"}), human=True)


def fanout(*members, mode=None):
    return Fanout(address="fanout", recorded_by="agent:alice", members=list(members), mode=mode)


def commit(member, **changes):
    fields = {
        "address": f"commit/{member.name}",
        "recorded_by": member.acting_agent,
        "fanout": "fanout",
        "sha": member.name,
        "author_email": f"{member.name}@example.com",
        "paths": ["app.py"],
    }
    return Commit(**fields | changes)


def exemption(*paths, reason="docs-only"):
    return Exemption(address="exemption", recorded_by="agent:ci", reason=reason, paths=list(paths))


def approval(member, commits):
    return Approval(
        address="approval", recorded_by="user:bob", member=member, commits_sha=commits_sha(commits)
    )


SOUND = Case(
    fanout=fanout("alice", "bob"),
    members={"alice": ALICE, "bob": BOB},
    commits=[commit(ALICE), commit(BOB)],
)
OVERSEEN = replace(SOUND, terms=Terms(require_human=True))


def witnesses(case):
    return {finding.invariant: finding.witness for finding in judge(case) if finding.witness}


def test_a_sound_cohort_has_a_witness_for_every_rule_but_the_exemptions():
    assert first_failure(judge(SOUND)) is None
    assert witnesses(SOUND) == {
        "I1": "fanout",
        "I2": "fanout",
        "I3": "commit/bob",
        "I4": "fanout",
        "I6": "fanout",
        "I7": "commit/bob",
    }


def test_an_exempt_change_says_nothing_about_a_cohort():
    case = Case(terms=Terms(address="policy", require_human=True), exemption=exemption("a.md"))

    assert first_failure(judge(case)) is None
    assert witnesses(case) == {"I1": "exemption", "I5": "exemption", "I6": "policy"}


@pytest.mark.parametrize(
    ("changes", "invariant", "reason"),
    [
        ({"fanout": fanout("alice", "bob", "nobody")}, "I1", "unknown_principal"),
        ({"unresolved": ["row:workspace/w/t#gone"]}, "I1", "unresolved_reference"),
        ({"fanout": None, "members": {}, "commits": []}, "I2", "missing"),
        ({"fanout": fanout("alice"), "members": {"alice": ALICE}}, "I2", "too_small"),
        ({"members": {"alice": ALICE, "bob": replace(BOB, active=False)}}, "I2", "member_revoked"),
        ({"commits": [commit(ALICE), commit(ALICE, sha="2")]}, "I3", "member_without_commit"),
        ({"commits": [commit(ALICE), commit(BOB, paths=[])]}, "I3", "member_without_commit"),
        ({"commits": [commit(ALICE), commit(BOB, fanout="other")]}, "I4", "foreign_fanout"),
        ({"exemption": exemption("a.md")}, "I5", "path_not_exempt"),
        ({"exemption": exemption("a.md", reason="trivial")}, "I5", "unknown_exempt_reason"),
        ({"exemption": exemption(), "commits": []}, "I5", "nothing_to_exempt"),
        ({"fanout": fanout("alice", "bob", mode=Mode.WARN)}, "I6", "mode_too_weak"),
        ({"commits": [commit(ALICE), commit(BOB, author_email="x@y")]}, "I7", "author_not_member"),
        ({"commits": [commit(BOB, recorded_by="agent:alice")]}, "I7", "recorded_by_another"),
        (
            {"members": {"alice": ALICE, "bob": replace(BOB, emails=ALICE.emails | BOB.emails)}},
            "I7",
            "author_not_member",
        ),
    ],
)
def test_a_broken_rule_is_named_with_advice_and_has_no_witness(changes, invariant, reason):
    case = replace(SOUND, **changes)

    failure = first_failure(judge(case))

    assert (failure.invariant, failure.reason) == (invariant, f"cohort.{reason}")
    assert failure.advice
    assert invariant not in witnesses(case)


def test_emails_compare_without_case_and_ci_may_record_for_anyone():
    attested = commit(BOB, author_email="Bob@EXAMPLE.com", recorded_by="agent:ci", attested=True)

    assert first_failure(judge(replace(SOUND, commits=[commit(ALICE), attested]))) is None


def test_a_policy_that_requires_a_human_is_not_met_by_agents():
    case = replace(OVERSEEN, members={"alice": ALICE, "bob": replace(BOB, human=False)})

    assert first_failure(judge(case)).reason == "cohort.human_required"


def test_an_approval_witnesses_i2_in_whatever_order_the_commits_were_recorded():
    case = replace(OVERSEEN, approval=approval("bob", SOUND.commits[::-1]))

    assert witnesses(case)["I2"] == "approval"


@pytest.mark.parametrize(
    "given",
    [
        None,
        approval("alice", SOUND.commits),
        approval("bob", SOUND.commits[:1]),
        approval("bob", [commit(ALICE, paths=["README.md"]), commit(BOB)]),
    ],
)
def test_only_a_human_members_approval_of_these_commits_counts(given):
    case = replace(OVERSEEN, approval=given)

    assert first_failure(judge(case)).reason == "cohort.approval_required"


def test_nobody_is_asked_to_approve_while_another_rule_fails():
    assert first_failure(judge(replace(OVERSEEN, commits=[commit(ALICE)]))).invariant == "I3"


def test_a_lowered_policy_is_strict_again_from_its_expiry():
    expiry = 1_900_000_000_000
    terms = Terms(address="policy", mode=Mode.WARN, warn_until_ms=expiry)
    case = replace(SOUND, fanout=fanout("alice", "bob", mode=Mode.WARN))

    assert witnesses(replace(case, terms=terms.at(expiry - 1)))["I6"] == "policy"
    assert first_failure(judge(replace(case, terms=terms.at(expiry)))).invariant == "I6"
