from tests.cohorts.team import CHANGE, authored, violation, witnesses


def test_a_member_records_their_commit_with_their_email_in_any_case(team):
    fanout, commit = team.open(), authored("ben") | {"author_email": "Ben@Example.COM"}

    reply = team.ben.send("cohorts.commit", **CHANGE, fanout=fanout, **commit)

    assert set(witnesses(reply)) == {"I1", "I4", "I7"}
    assert witnesses(reply)["I7"].startswith("coop:commit/")
    assert team.get()["commits"] == {"asserted": 1, "attested": 0}


def test_nobody_but_ci_records_under_someone_elses_email(team):
    fanout = team.open()

    assert violation(team.ada, "cohorts.commit", fanout=fanout, **authored("ben")) == "I7"
    team.ci.do("cohorts.commit", **CHANGE, fanout=fanout, **authored("ben"))
    assert team.get()["commits"] == {"asserted": 0, "attested": 1}


def test_an_author_outside_the_cohort_is_refused_even_from_ci(team):
    fanout = team.open()

    assert violation(team.hana, "cohorts.commit", fanout=fanout, **authored("hana")) == "I7"
    assert violation(team.ci, "cohorts.commit", fanout=fanout, **authored("hana")) == "I7"


def test_two_members_cannot_both_claim_one_commit(team):
    fanout = team.open()
    team.commit(team.ada, fanout, sha="abc123")

    claim = authored("ben") | {"sha": "ABC123"}
    assert violation(team.ben, "cohorts.commit", fanout=fanout, **claim) == "I7"


def test_a_member_cannot_reword_what_ci_attested(team):
    fanout = team.open()
    team.ci.do("cohorts.commit", **CHANGE, fanout=fanout, **authored("ben") | {"paths": []})

    assert violation(team.ben, "cohorts.commit", fanout=fanout, **authored("ben")) == "I7"


def test_a_fanout_cannot_be_borrowed_from_another_change(team):
    borrowed = team.open(change="pr-0")

    assert violation(team.ada, "cohorts.commit", fanout=borrowed, **authored("ada")) == "I4"
    team.open()
    assert violation(team.ada, "cohorts.commit", fanout=borrowed, **authored("ada")) == "I4"


def test_what_a_commit_cites_must_exist_and_be_readable(team):
    fanout, commit = team.open(), authored("ada")
    private = team.ben.do("rows.put", workspace="ben", table="t", id="1", data={})["address"]

    assert violation(team.ada, "cohorts.commit", fanout="coop:fanout/web/0", **commit) == "I1"
    for ref in ("row:workspace/web/t#missing", private):
        assert violation(team.ada, "cohorts.commit", fanout=fanout, refs=[ref], **commit) == "I1"


def test_a_cited_row_cannot_be_deleted_and_ci_can_seal_without_reading_it(team):
    row = {"workspace": "ada", "table": "specs", "id": "1"}
    address = team.ada.do("rows.put", **row, data={})["address"]
    fanout = team.open()
    team.commit(team.ada, fanout, refs=[address])
    team.commit(team.ben, fanout)

    assert team.ada.send("rows.delete", **row)["error"]["data"]["invariant"] == "I1"
    assert team.seal()["verdicts"]["I1"] == "pass"


def test_an_envelope_that_declares_only_write_is_enough(team):
    envelope = {"capability_envelope": team.ada.envelope("write:workspace/web")}

    recorded = team.ada.do(
        "cohorts.commit", envelope, **CHANGE, fanout=team.open(), **authored("ada")
    )

    assert recorded["commit"].startswith("coop:commit/")
