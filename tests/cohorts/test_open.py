import pytest

from cohorts.models import Change
from tests.cohorts.team import CHANGE, revoke, set_policy, violation, witnesses


def test_opening_witnesses_the_rules_it_checked(team):
    reply = team.ada.send("cohorts.open", **CHANGE, members=["ada", "ben"])

    fanout = team.get()["fanout"]
    assert fanout.startswith("coop:fanout/")
    assert witnesses(reply) == {"I1": fanout, "I2": fanout, "I6": fanout}


@pytest.mark.parametrize("members", [[], ["ada"], ["ada", "ada"], ["ada", "ADA"]])
def test_one_principal_is_no_cohort_however_it_is_written(team, members):
    assert violation(team.ada, "cohorts.open", members=members) == "I2"
    assert not Change.objects.exists()


@pytest.mark.parametrize("stranger", ["nobody", "ben ", "b\x00en", ""])
def test_a_member_must_be_a_known_principal(team, stranger):
    assert violation(team.ada, "cohorts.open", members=["ada", stranger]) == "I1"


def test_a_revoked_principal_cannot_be_a_member(team):
    revoke("ben")

    assert violation(team.ada, "cohorts.open", members=["ada", "ben"]) == "I2"


def test_warn_cannot_be_asked_for_under_a_strict_policy(team):
    assert violation(team.ada, "cohorts.open", members=["ada", "ben"], mode="warn") == "I6"


def test_where_a_human_is_required_i2_has_no_witness_until_they_approve(team):
    set_policy(require_human=True)

    assert violation(team.ada, "cohorts.open", members=["ada", "ben"]) == "I2"
    reply = team.ada.send("cohorts.open", **CHANGE, members=["ada", "hana"])
    assert set(witnesses(reply)) == {"I1", "I6"}


def test_opening_again_with_the_same_members_keeps_the_fanout_and_the_seal(team):
    fanout = team.finish()
    team.seal()

    assert team.open("ben", "ada") == fanout
    assert team.get()["sealed"]


def test_a_new_fanout_does_not_adopt_earlier_commits(team):
    team.finish(members=["ada", "ben", "hana"])

    fanout = team.open("ada", "ben")

    assert violation(team.ada, "cohorts.seal") == "I4"
    team.commit(team.ada, fanout)
    team.commit(team.ben, fanout)
    assert team.seal()["sealed"]


def test_an_outsider_can_neither_open_nor_read(team, alice):
    assert alice.send("cohorts.open", **CHANGE, members=["ada", "ben"])["error"]["code"] == -32005
    assert alice.send("cohorts.get", **CHANGE)["error"]["code"] == -32005


def test_a_change_id_is_any_text(team):
    change = {"workspace": "web", "change": "feature/ü#🎉\x00'; --"}

    fanout = team.open(**change)

    assert team.ada.do("cohorts.get", **change)["fanout"] == fanout
    assert team.get()["fanout"] is None


def test_a_new_principal_is_not_handed_the_workspace_of_a_change(team, enrol):
    enrol("any-ci", grants=["attest:workspace/*"]).do(
        "cohorts.open", workspace="api", change="pr-1", members=["ada", "ben"]
    )

    refused = enrol("api").send("cohorts.get", workspace="api", change="pr-1")

    assert refused["error"]["code"] == -32005
