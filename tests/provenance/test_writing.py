from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from unittest.mock import Mock

import pytest
from django.db import OperationalError, connection

from provenance import authority, log, principals
from provenance.calls import Call
from provenance.models import Delta, Manifest
from runtime import sql
from runtime.errors import Refusal
from tests.cast import OPERATOR, manifest_of


def note(call):
    call.put("test:note", {"text": "hello"})
    return {}


def test_a_fresh_log_is_at_revision_zero(db):
    assert authority.now().rev == 0


def test_a_failure_after_taking_the_counter_leaves_no_gap(db):
    def fail(call):
        note(call)
        call.revision()
        raise Refusal("test.failed", "No.")

    with pytest.raises(Refusal):
        log.perform(OPERATOR, "test.fail", fail)
    log.perform(OPERATOR, "test.check_only", lambda call: call.revision())
    log.perform(OPERATOR, "test.note", note)

    assert list(Delta.objects.values_list("rev", "operation")) == [(1, "test.note")]
    assert Manifest.objects.get().rev == authority.now().rev == 1


def test_concurrent_writes_take_one_revision_each(alice):
    def put(number):
        reply = alice.send("rows.put", workspace="alice", table="t", id=str(number), data=number)
        return manifest_of(reply)["hydrate_log_rev"]

    with ThreadPoolExecutor(8) as threads:
        assert sorted(threads.map(put, range(40))) == list(range(2, 42))


@pytest.mark.parametrize("revoked", ["write:workspace/alice", None])
def test_a_revocation_between_authorising_and_writing_stops_the_write(alice, revoked):
    call = Call.begin(authority.now().authority.authenticate(alice.token), "test.note")
    call.require("write:workspace/alice")
    log.perform(OPERATOR, "principals.revoke", lambda c: principals.revoke(c, "alice", revoked))

    with pytest.raises(Refusal, match="revoked"):
        log.commit(call, lambda: note(call))

    assert authority.now().rev == 2


def test_a_shared_read_of_the_head_never_hides_an_acknowledged_write(alice):
    def write_then_read(number):
        row = {"workspace": "alice", "table": "t", "id": str(number)}
        return alice.do("rows.put", **row, data=number)["rev"], alice.do("rows.get", **row)["rev"]

    with ThreadPoolExecutor(16) as threads:
        revisions = list(threads.map(write_then_read, range(100)))

    assert all(written == read for written, read in revisions)


def test_each_concurrent_read_is_stored_before_it_is_answered(alice):
    task = alice.send("rows.put", workspace="alice", table="t", id="1", data=1)["result"]["task"]

    def is_stored_on_arrival(_):
        manifest_id = manifest_of(alice.rpc("GetTask", id=task["id"]))["manifest_id"]
        with closing(connection):
            return Manifest.objects.filter(manifest_id=manifest_id).count() == 1

    with ThreadPoolExecutor(16) as threads:
        assert all(threads.map(is_stored_on_arrival, range(64)))


def test_a_read_whose_manifest_cannot_be_stored_gets_no_result(alice, monkeypatch):
    task = alice.send("rows.put", workspace="alice", table="t", id="1", data=1)["result"]["task"]
    monkeypatch.setattr(sql, "insert_together", Mock(side_effect=OperationalError("disk full")))

    reply = alice.rpc("GetTask", id=task["id"])

    assert "result" not in reply
    assert reply["error"]["code"] == -32603
