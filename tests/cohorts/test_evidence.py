import pytest

from provenance import authority, erasure, integrity
from provenance.models import Record
from tests.cast import OPERATOR
from tests.cohorts.team import CHANGE, authored, lower_to_warn, range_of, violation, witnesses


def test_a_seals_lineage_leads_to_its_commits_for_readers_of_the_workspace_only(team, alice):
    fanout = team.open()
    seal = team.seal(authored("ada"), authored("ben"))["seal"]

    found = team.ben.do("lineage.get", address=seal)["records"]

    assert found[0]["address"] == fanout
    assert [each["data"]["sha"] for each in found[1:]] == [
        authored(name)["sha"] for name in ("ada", "ben")
    ]
    assert alice.send("lineage.get", address=seal)["error"]["code"] == -32005
    assert integrity.check().findings == []


def test_an_erased_row_is_no_longer_a_witness_and_its_replay_is_refused(team):
    team.finish()
    team.seal()
    then = {"hydrate_log_rev": authority.now().rev}

    erasure.erase(OPERATOR, erasure.Subject("person", "ben"), "Asked to")

    assert team.get()["sealed"]
    assert "I7" not in witnesses(team.ada.send("cohorts.get", **CHANGE))
    replay = team.ada.send("cohorts.get", then, **CHANGE)
    assert replay["error"]["data"]["reason"] == "record.erased"


def test_erasing_a_person_reaches_a_flag_that_quotes_their_email(team):
    lower_to_warn()
    team.open("ada", "hana")
    team.ci.do("cohorts.flag", **CHANGE, range=range_of(authored("ben")))

    erasure.erase(OPERATOR, erasure.Subject("person", "ben"), "Asked to")

    bodies = Record.objects.exclude(body=None).values_list("body", flat=True)
    assert not any(b"ben@example.com" in bytes(body) for body in bodies)


@pytest.fixture
def spec(team):
    """A row that only Ada can read."""
    return team.ada.do("rows.put", workspace="ada", table="specs", id="1", data="First")["address"]


def test_what_an_author_cited_stays_in_the_lineage_when_ci_attests_the_commit(team, spec):
    team.commit(team.ada, team.open(), refs=[spec])
    team.ada.do("rows.put", workspace="ada", table="specs", id="1", data="Second")
    team.seal(authored("ada"), authored("ben"))
    team.open("ada", "ben", "hana")

    sealed = team.seal(authored("ada"), authored("ben"), authored("hana"))

    found = team.ada.do("lineage.get", address=sealed["seal"])["records"]
    assert sealed["commits"] == {"attested": 3, "asserted": 0}
    assert [each["data"] for each in found if each["address"] == spec] == ["First"]


def test_citations_do_not_follow_a_sha_to_another_author(team, spec):
    team.commit(team.ada, team.open(), refs=[spec], sha=authored("ben")["sha"])

    sealed = team.seal(authored("ada"), authored("ben"))

    assert spec not in str(team.ada.do("lineage.get", address=sealed["seal"]))


def test_a_commit_does_not_show_an_address_to_those_who_cannot_read_it(team, spec):
    commit = team.commit(team.ada, team.open(), refs=[spec])

    assert spec in team.ada.do("lineage.get", address=commit)["refs"]
    assert spec not in str(team.ben.do("lineage.get", address=commit))


def test_a_commit_that_cites_an_erased_record_stops_the_seal(team, spec):
    fanout = team.finish()
    team.commit(team.ada, fanout, refs=[spec])

    erasure.erase(OPERATOR, erasure.Subject("row", spec), "Asked to")

    assert violation(team.ada, "cohorts.seal") == "I1"
