from concurrent.futures import ThreadPoolExecutor

import pytest

from provenance import log
from provenance.verify import EXTENSION_URI
from tests.a2a.calling import ROW, Caller, change_grant, head, message, operation, refusal, state
from tests.cast import OPERATOR, manifest_of, ok

READS = {
    "rows.get": ROW,
    "rows.list": {"workspace": "alice", "table": "customer"},
    "lineage.get": {"address": "row:workspace/alice/customer#c1"},
}


def at(rev):
    return {"hydrate_log_rev": rev}


def test_every_earlier_revision_gives_the_same_answers(own, alice):
    def answers(params=None):
        manifests = [manifest_of(own.send(name, params, **each)) for name, each in READS.items()]
        return [(each["hydrate_log_rev"], each["result_sha"]) for each in manifests]

    other = alice.do("rows.put", **ROW | {"id": "c0"}, data=0)["address"]
    seen = {head(): answers()}
    for name, arguments in [
        ("rows.insert", {"data": 1}),
        ("rows.put", {"data": 2, "refs": [other]}),
        ("rows.delete", {}),
        ("rows.put", {"data": 3}),
    ]:
        alice.do(name, **ROW, **arguments)
        seen[head()] = answers()

    for rev, first in seen.items():
        assert answers(at(rev)) == answers({"metadata": {EXTENSION_URI: at(rev)}}) == first
    assert alice.do("rows.list", at(0), **READS["rows.list"])["rows"] == []


def test_a_replay_is_refused_under_todays_grants_and_never_filtered(own, alice, enrol):
    source = enrol("bob").do("rows.put", **ROW | {"workspace": "bob"}, data=1)["address"]
    change_grant("grant", "alice", "read:workspace/bob")
    rev = alice.do("rows.put", **ROW, data=1, refs=[source])["rev"]
    change_grant("revoke", "alice", "read:workspace/bob")

    assert alice.do("lineage.get", **READS["lineage.get"])["records"] == []
    assert own.send("lineage.get", at(rev), **READS["lineage.get"])["error"]["code"] == -32005


def test_only_reads_of_the_past_can_be_replayed(own):
    assert refusal(own.send("rows.get", at(head() + 1), **ROW))[1] == "replay.future_revision"
    assert refusal(own.send("rows.put", at(1), **ROW, data=1)) == (-32602, "replay.not_a_read")
    assert refusal(own.rpc("CancelTask", id="x", **at(1))) == (-32602, "replay.not_a_read")
    for nonsense in -1, "1", 1.5, True:
        assert refusal(own.send("rows.get", at(nonsense), **ROW)) == (-32602, "input.invalid")


def test_a_gateway_task_replays_as_it_stood(carol, upstream):
    task_id, text = carol.hold()
    midway = carol.rpc("GetTask", id=task_id)
    upstream.release(text)
    carol.until(task_id, "COMPLETED")

    assert carol.get(task_id, **at(manifest_of(midway)["hydrate_log_rev"])) == midway["result"]
    assert state(midway["result"]) == "WORKING"
    assert refusal(carol.rpc("GetTask", id=task_id, **at(1)))[0] == -32001


def test_a_rooms_transcript_is_signed_and_replayable(own, room):
    change_grant("grant", "alice", f"read:room/{room.slug}")
    ok(room.creator.say("First."))
    first = own.send("rooms.events", slug=room.slug)
    ok(room.creator.say("Second."))

    replayed = own.send("rooms.events", at(manifest_of(first)["hydrate_log_rev"]), slug=room.slug)

    events = first["result"]["message"]["parts"][0]["data"]["events"]
    assert "First." in str(events)
    assert len(manifest_of(first)["provenance_trail"]) == len(events)
    assert replayed["result"] == first["result"]


@pytest.mark.parametrize("name", ["rows.put", "rows.insert"])
def test_racing_resends_make_one_delta_and_one_task(own, name):
    sent, before = operation(name, **ROW, data=1), head()

    with ThreadPoolExecutor(6) as threads:
        replies = list(threads.map(lambda _: own.rpc("SendMessage", message=sent), range(6)))

    assert head() == before + 1
    assert all(reply["result"] == replies[0]["result"] for reply in replies)
    assert len({manifest_of(reply)["manifest_id"] for reply in replies}) == 6


def test_a_message_id_alone_does_not_make_a_resend(own, enrol):
    sent = message()
    tasks = [
        own.start(sent),
        own.start(sent | {"parts": [{"text": "other"}]}),
        Caller(enrol("bob"), own.keys).start(sent),
        own.start(sent | {"messageId": None}),
        own.start(sent | {"messageId": None}),
    ]
    assert len({task["id"] for task in tasks}) == 5


def test_a_resend_is_authorised_again(own):
    own.start(sent := message())
    change_grant("revoke", "alice", "write:workspace/alice")
    assert refusal(own.rpc("SendMessage", message=sent)) == (-32005, "capability.not_granted")


def test_the_log_itself_refuses_a_delta_applied_twice(db):
    def write(call):
        call.once_key = "the same"
        call.put("row:workspace/w/t#1", {"data": 1})

    log.perform(OPERATOR, "rows.put", write)
    with pytest.raises(log.AlreadyApplied):
        log.perform(OPERATOR, "rows.put", write)
    assert head() == 1
