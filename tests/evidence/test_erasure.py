import pytest
from django.conf import settings
from django.core.management import CommandError, call_command

from provenance import erasure, holds, retention, transparency
from provenance.actors import Actor
from provenance.capabilities import NotPermitted
from provenance.erasure import Subject
from provenance.models import Erasure, Head, Manifest
from provenance.selection import Selection
from provenance.verify import merkle
from runtime import canonical
from runtime.errors import Conflict, Invalid, NotFound
from tests.a2a.calling import message
from tests.a2a.conftest import _upstream, behind, carol, keys, upstream, webhook  # noqa: F401
from tests.cast import OPERATOR, bearer, manifest_of
from tests.cohorts.conftest import team  # noqa: F401
from tests.cohorts.team import authored
from tests.database import ON_POSTGRESQL
from tests.evidence.ledger import as_officer, assert_intact, tables_holding

TABLE = {"workspace": "alice", "table": "people"}
ROW = Subject("row", "row:workspace/alice/people#SECRET-id")


def erase(subject):
    kept = transparency.advance().note
    assert tables_holding("SECRET")
    done = erasure.erase(OPERATOR, subject, "Article 17 request")
    assert tables_holding("SECRET") == set()
    assert_intact(kept)
    return done


def reason(reply):
    return reply["error"]["data"]["reason"]


@pytest.fixture
def written(alice):
    """Two versions of a row, read back and listed, beside one that stays. Returns the last send."""
    alice.do("rows.put", **TABLE, id="other", data="stays")
    alice.do("rows.put", **TABLE, id="SECRET-id", data="SECRET one")
    sent = alice.send("rows.put", **TABLE, id="SECRET-id", data="SECRET two")
    alice.do("rows.get", **TABLE, id="SECRET-id")
    alice.do("rows.list", **TABLE)
    alice.rpc("GetTask", id=sent["result"]["task"]["id"])
    return sent


def test_a_row_goes_from_every_table_with_its_tasks_and_its_id(alice, written):
    done = erase(ROW)

    assert (done.records, done.manifests) == (4, 5)
    assert (done.subject, done.reason) == ("row:workspace/alice/people#", "Article 17 request")
    assert not tables_holding(written["result"]["task"]["id"])
    assert [row["data"] for row in alice.do("rows.list", **TABLE)["rows"]] == ["stays"]
    assert alice.rpc("ListTasks")["result"]["totalSize"] == 1


@pytest.mark.skipif(ON_POSTGRESQL, reason="reads the SQLite files")
def test_nothing_is_left_in_the_database_files(written):
    erase(ROW)

    assert not any(b"SECRET" in path.read_bytes() for path in settings.DATA_DIR.glob("*.sqlite3*"))


def test_replay_answers_erased_and_only_where_the_row_stood(alice, written):
    then = {"hydrate_log_rev": manifest_of(written)["hydrate_log_rev"]}
    before = {"hydrate_log_rev": then["hydrate_log_rev"] - 2}
    erase(ROW)

    assert reason(alice.send("rows.get", then, **TABLE, id="SECRET-id")) == "record.erased"
    assert reason(alice.send("rows.list", then, **TABLE)) == "record.erased"
    assert (
        reason(alice.rpc("GetTask", id=written["result"]["task"]["id"], **then)) == "record.erased"
    )
    assert reason(alice.send("rows.get", **TABLE, id="SECRET-id")) == "row.not_found"
    assert alice.do("rows.get", then, **TABLE, id="other")["data"] == "stays"
    assert len(alice.do("rows.list", before, **TABLE)["rows"]) == 1


def test_a_late_resend_does_not_bring_an_erased_row_back(alice, written):
    [sent] = written["result"]["task"]["history"]
    erase(ROW)

    again = {key: sent[key] for key in ("messageId", "role", "parts")}
    assert reason(alice.rpc("SendMessage", message=again)) == "record.erased"
    assert not tables_holding("SECRET")


def test_a_manifest_that_its_caller_kept_is_still_provably_in_the_log(written):
    erase(ROW)
    leaf = merkle.leaf_hash(canonical.dumps(manifest_of(written)))

    standing = transparency.standing(Manifest.objects.get(leaf_hash=leaf.hex()))

    assert (standing.erased, standing.problem, standing.index) == (True, "", 3)


def test_a_row_derived_from_an_erased_one_lives_on_and_can_be_erased_in_turn(alice):
    source = alice.do("rows.put", **TABLE, id="source", data="SECRET")["address"]
    derived = alice.do("rows.put", **TABLE, id="derived", data="summary", refs=[source])["address"]

    erase(Subject("row", source))
    assert alice.do("rows.get", **TABLE, id="derived")["data"] == "summary"
    erasure.erase(OPERATOR, Subject("row", derived), "That too")

    assert not tables_holding("summary")
    assert_intact()


def test_a_person_goes_with_their_rows_tasks_emails_and_calls(enrol, alice, webhook):  # noqa: F811
    bob = enrol("bob", emails=["secret@example.com"], grants=["write:workspace/alice"])
    push = {"configuration": {"taskPushNotificationConfig": {"url": f"{webhook.url}/SECRET"}}}
    bob.do("rows.put", push, **TABLE, id="his", data="SECRET")
    alice.do("rows.put", **TABLE, id="shared", data="first")
    his = bob.do("rows.put", **TABLE, id="shared", data="SECRET draft")["rev"]
    alice.do("rows.put", **TABLE, id="shared", data="final")
    bob.send("rows.get", workspace="SECRET", table="t", id="refused")

    erase(Subject("person", "bob"))

    assert tables_holding("secret@example.com") == tables_holding("agent:bob") == set()
    assert [row["data"] for row in alice.do("rows.list", **TABLE)["rows"]] == ["final"]
    replay = alice.send("rows.get", {"hydrate_log_rev": his}, **TABLE, id="shared")
    assert reason(replay) == "record.erased"
    assert alice.http.post("/a2a", json={}, headers=bearer(bob.token)).status_code == 401


def test_a_persons_gateway_tasks_go_with_their_updates(carol):  # noqa: F811
    carol.start(message("chunks", text="SECRET"))
    carol.start(message("input-required", text="SECRET"))

    erase(Subject("person", "carol"))

    assert not tables_holding("/update#")


def test_a_persons_commits_go_and_the_change_can_still_be_read(team):  # noqa: F811
    fanout = team.open()
    team.commit(team.ben, fanout, "SECRET.py")
    team.seal(authored("ada"), authored("ben", "SECRET.py"))

    erase(Subject("person", "ben"))

    assert not tables_holding("ben@example.com")
    assert team.get()["fanout"] == fanout


def test_retention_takes_old_tasks_and_sealed_changes_and_leaves_open_ones(team, alice, later):  # noqa: F811
    team.finish()
    team.seal()
    team.open(change="still-open")
    alice.do("rows.put", **TABLE, id="1", data="replaced")
    alice.do("rows.put", **TABLE, id="1", data="current")
    as_officer(retention.set_months, 6, "Policy")
    later(200 * 24 * 60 * 60)

    retention.purge()

    assert tables_holding("pr-1") == tables_holding("replaced") == set()
    assert tables_holding("still-open")
    assert alice.rpc("ListTasks")["result"]["totalSize"] == 1
    assert_intact()


@pytest.mark.parametrize("subject", [ROW, Subject("person", "alice")])
def test_a_hold_refuses_an_erasure_and_changes_nothing(alice, written, subject):
    hold = as_officer(holds.place, Selection(workspace="alice"), "Case 7")["id"]
    before = Head.objects.get().rev

    with pytest.raises(Conflict, match="Case 7"):
        erasure.erase(OPERATOR, subject, "Asked")

    assert Head.objects.get().rev == before
    as_officer(holds.release, hold, "Closed")
    erase(subject)


def test_what_cannot_be_erased_is_refused(written):
    with pytest.raises(NotPermitted):
        erasure.erase(Actor("agent:alice"), ROW, "Mine")
    with pytest.raises(Invalid, match="reason"):
        erasure.erase(OPERATOR, ROW, "")
    with pytest.raises(Invalid, match="principal's name"):
        erasure.erase(OPERATOR, Subject("person", "user:admin"), "My own trail")
    for subject in ("row", "principal:alice"), ("room", "\0"), ("room", ""), ("person", "nobody"):
        with pytest.raises(NotFound, match="holds nothing"):
            erasure.erase(OPERATOR, Subject(*subject), "Asked")
    assert not Erasure.objects.exists()


def test_the_command_counts_first_and_erases_only_when_told_to(written, capsys):
    command = ("evidence", "erase", "--row", ROW.name, "--reason", "Asked")

    with pytest.raises(CommandError, match="erases 4 records and 5 manifests"):
        call_command(*command)
    assert tables_holding("SECRET")
    call_command(*command, "--yes")

    assert "Erased 4 records" in capsys.readouterr().out
    assert not tables_holding("SECRET")


def test_lineage_does_not_pass_off_an_earlier_version_as_the_erased_one(alice, enrol):
    sam = enrol("sam", grants=["write:workspace/alice"])
    source = alice.do("rows.put", **TABLE, id="source", data="first")["address"]
    sam.do("rows.put", **TABLE, id="source", data="SECRET second")
    report = alice.do("rows.put", **TABLE, id="report", data=1, refs=[source])["address"]
    before = {"hydrate_log_rev": alice.do("rows.put", **TABLE, id="source", data="third")["rev"]}

    done = erase(Subject("person", "sam"))

    now = alice.do("lineage.get", address=report)
    assert now["records"] == []
    assert alice.do("lineage.get", {"hydrate_log_rev": done.rev}, address=report) == now
    assert reason(alice.send("lineage.get", before, address=report)) == "record.erased"


def test_a_replayed_lineage_is_refused_when_a_task_in_it_was_erased(alice, written):
    task = f"task:{written['result']['task']['id']}"
    report = alice.do("rows.put", **TABLE, id="report", data=1, refs=[task])

    erase(ROW)

    replay = alice.send(
        "lineage.get", {"hydrate_log_rev": report["rev"]}, address=report["address"]
    )
    assert reason(replay) == "record.erased"
