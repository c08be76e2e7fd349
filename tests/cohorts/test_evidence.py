from provenance import authority, erasure, integrity
from provenance.models import Record
from tests.cast import OPERATOR
from tests.cohorts.team import CHANGE, authored, lower_to_warn, range_of, witnesses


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
