import threading
from concurrent.futures import ThreadPoolExecutor

from cohorts.models import Change, CooperationRow
from provenance import authority, records
from tests.cast import manifest_of
from tests.cohorts.team import CHANGE, authored, range_of, revoke, violation, witnesses


def test_a_seal_cites_an_existing_row_for_each_pass_and_for_nothing_else(team):
    team.finish()

    reply = team.ben.send("cohorts.seal", **CHANGE)

    report = team.get()
    assert report["sealed"]
    assert report["verdicts"] == dict.fromkeys(witnesses(reply), "pass") | {"I5": "not_applicable"}
    assert len(witnesses(reply)) == 6
    assert all(records.at(row, authority.now().rev) for row in witnesses(reply).values())
    kinds = CooperationRow.objects.order_by("rev").values_list("kind", flat=True)
    assert list(kinds) == ["fanout", "commit", "commit", "seal"]


def test_a_read_before_the_seal_witnesses_only_what_passes(team):
    team.commit(team.ada, team.open())

    assert team.get()["verdicts"]["I3"] == "fail"
    assert set(witnesses(team.ada.send("cohorts.get", **CHANGE))) == {"I1", "I2", "I4", "I6", "I7"}


def test_a_change_with_neither_fanout_nor_exemption_fails_i2(team):
    assert violation(team.ada, "cohorts.seal") == "I2"
    assert violation(team.ci, "cohorts.seal", range=range_of(authored("ada"))) == "I2"
    assert team.get()["verdicts"]["I2"] == "fail"
    assert not Change.objects.exists()


def test_an_empty_commit_is_no_contribution(team):
    fanout = team.open()
    team.commit(team.ada, fanout)
    team.commit(team.ben, fanout, paths=[])

    assert violation(team.ada, "cohorts.seal") == "I3"


def test_a_member_revoked_since_the_fanout_stops_the_seal(team):
    team.finish()
    revoke("ben")

    assert violation(team.ada, "cohorts.seal") == "I2"
    assert team.get()["verdicts"]["I2"] == "fail"


def test_a_later_revocation_does_not_rewrite_a_seal(team):
    team.finish()
    sealed = team.seal()
    revoke("ben")

    assert team.get() == sealed


def test_a_commit_after_the_seal_voids_it(team):
    fanout = team.open()
    team.seal(authored("ada"), authored("ben"))

    team.commit(team.ada, fanout, "late.py")

    assert (team.get()["sealed"], team.get()["head"]) == (False, None)
    assert Change.objects.get().status == "open"


def test_a_range_replaces_what_members_asserted(team):
    team.finish()

    assert violation(team.ci, "cohorts.seal", range=range_of(authored("ada"))) == "I3"
    commits = [authored("ada", "a.py"), authored("ben", "b.py")]
    sealed = team.seal(*commits)

    assert sealed["commits"] == {"attested": 2, "asserted": 0}
    assert sealed["head"] == commits[-1]["sha"]


def test_a_refused_seal_gives_all_seven_findings_and_cites_no_row_that_it_undid(team):
    fanout = team.open()

    reply = team.ci.send("cohorts.seal", **CHANGE, range=range_of(authored("ada")))

    findings = reply["error"]["data"]["findings"]
    assert [each["verdict"] for each in findings].count("pass") == 5
    assert {each.get("witness") for each in findings} == {fanout, None}


def test_only_ci_may_submit_a_range(team):
    team.open()

    reply = team.ada.send(
        "cohorts.seal", **CHANGE, range=range_of(authored("ada"), authored("ben"))
    )

    assert reply["error"]["code"] == -32005


def test_a_range_cannot_give_one_commit_two_authors(team):
    team.open()
    twice = range_of(authored("ada"), authored("ben") | {"sha": authored("ada")["sha"]})

    assert team.ci.send("cohorts.seal", **CHANGE, range=twice)["error"]["code"] == -32602


def test_a_longer_range_adds_rows_only_for_its_new_commits(team):
    team.open()
    team.seal(authored("ada"), authored("ben"))

    team.seal(authored("ada"), authored("ben"), authored("ben", "more.py"))

    assert CooperationRow.objects.filter(kind="commit").count() == 3


def test_every_revision_replays_as_it_first_read(team):
    seen = []

    def look():
        seen.append(team.ada.send("cohorts.get", **CHANGE))

    look()
    fanout = team.open()
    look()
    team.seal(authored("ada"), authored("ben"))
    look()
    team.commit(team.ada, fanout, "late.py")
    look()
    revoke("ben")
    look()

    assert len({manifest_of(reply)["result_sha"] for reply in seen}) == 5
    for first in seen:
        then = {"hydrate_log_rev": manifest_of(first)["hydrate_log_rev"]}
        again = team.ada.send("cohorts.get", then, **CHANGE)
        assert again["result"] == first["result"]
        assert witnesses(again) == witnesses(first)


def test_a_commit_racing_the_seal_is_either_under_it_or_voids_it(team):
    fanout, start = team.finish(), threading.Barrier(2)

    def race(agent, operation, **arguments):
        start.wait()
        return manifest_of(agent.send(operation, **CHANGE, **arguments))["hydrate_log_rev"]

    with ThreadPoolExecutor(2) as threads:
        for number in range(12):
            commit = authored("ada", f"{number}.py")
            committed = threads.submit(race, team.ada, "cohorts.commit", fanout=fanout, **commit)
            sealed = threads.submit(race, team.ben, "cohorts.seal")
            seal_came_last = sealed.result() > committed.result()

            report = team.get()
            assert report["sealed"] == seal_came_last
            assert report["commits"]["asserted"] == 3 + number
