import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from django.db import connection, transaction

from provenance import append_only, keys, transparency
from provenance.models import Checkpoint, Leaf, Manifest, Sequencer
from provenance.verify import Keyring, checkpoints, merkle
from tests.cast import error_code, ok
from tests.database import needs_postgresql
from tests.evidence.ledger import assert_intact, read, write
from tests.evidence.test_merkle import naive_root
from tests.servers import eventually


def head_of(http):
    trusted = Keyring.from_history(ok(http.get("/log/keys")))
    return checkpoints.verify(http.get("/log/checkpoint").text, trusted)


def in_own_connection(work):
    try:
        return work()
    finally:
        connection.close()


def test_a_fresh_log_has_a_checkpoint_of_nothing(http):
    head = head_of(http)

    assert (head.size, head.root) == (0, merkle.EMPTY_ROOT)


def test_the_checkpoint_is_the_root_over_every_stored_manifest(http, monkeypatch):
    monkeypatch.setattr(transparency, "BATCH", 4)
    for row in range(7):
        write(row)
        read()
    transparency.advance()

    bodies = [bytes(m.body) for m in Manifest.objects.order_by("pk")]
    assert (head_of(http).size, head_of(http).root) == (14, naive_root(bodies))


def test_an_outsider_proves_inclusion_and_growth_over_http(http):
    leaves = [merkle.leaf_hash(read()) for _ in range(5)]
    transparency.advance()
    old = head_of(http)
    leaves += [merkle.leaf_hash(read()) for _ in range(6)]
    transparency.advance()
    new = head_of(http)

    for leaf in leaves:
        proof = ok(http.get(f"/log/inclusion?leaf_hash={leaf.hex()}&size={new.size}"))
        hashes = [bytes.fromhex(node) for node in proof["hashes"]]
        assert merkle.proves_inclusion(
            hashes, leaf=leaf, index=proof["index"], size=new.size, root=new.root
        )
    proof = ok(http.get(f"/log/consistency?from={old.size}&to={new.size}"))
    assert merkle.proves_consistency(
        [bytes.fromhex(node) for node in proof["hashes"]],
        old_size=old.size,
        old_root=old.root,
        new_size=new.size,
        new_root=new.root,
    )


@pytest.mark.parametrize(
    ("query", "refusal"),
    [
        (f"inclusion?leaf_hash={'0' * 64}&size=1", (404, "log.leaf_not_found")),
        (f"inclusion?leaf_hash={'0' * 64}&size=2", (400, "input.invalid")),
        ("inclusion?leaf_hash=xyz&size=1", (400, "input.invalid")),
        ("consistency?from=1&to=0", (400, "input.invalid")),
        ("consistency?from=-1&to=1", (400, "input.invalid")),
        (f"consistency?from=1&to={10**30}", (400, "input.invalid")),
        ("consistency", (400, "input.invalid")),
    ],
)
def test_a_proof_that_cannot_exist_is_refused(http, query, refusal):
    read()
    transparency.advance()

    assert error_code(http.get(f"/log/{query}")) == refusal


def test_a_proof_takes_three_queries(db, django_assert_num_queries):
    leaves = [merkle.leaf_hash(read()) for _ in range(100)]
    transparency.advance()

    with django_assert_num_queries(3):
        transparency.inclusion(leaves[37], 99)


def test_an_idle_log_signs_nothing_new(db):
    read()

    assert transparency.advance() == transparency.advance()


def test_a_crash_in_the_middle_of_a_batch_loses_and_repeats_nothing(db, monkeypatch):
    write("a")
    transparency.advance()
    write("b")
    with monkeypatch.context() as patch:
        patch.setattr(checkpoints, "sign", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            transparency.advance()

    assert Leaf.objects.count() == 1
    assert transparency.advance().size == 2
    assert_intact()


@needs_postgresql
def test_a_manifest_that_commits_after_later_ones_still_joins_the_tree(db):
    inserted, may_commit = threading.Event(), threading.Event()

    def slow_read():
        with transaction.atomic():
            manifest = read()
            inserted.set()
            may_commit.wait(30)
        return manifest

    with ThreadPoolExecutor() as pool:
        late = pool.submit(in_own_connection, slow_read)
        inserted.wait(30)
        read()
        size_without_it = transparency.advance().size
        may_commit.set()

    assert (size_without_it, transparency.advance().size) == (1, 2)
    assert transparency.inclusion(merkle.leaf_hash(late.result()), 2)[0] == 1
    assert_intact()


@needs_postgresql
def test_an_id_that_rolled_back_is_forgotten_after_a_day(db, later):
    with transaction.atomic():
        read()
        transaction.set_rollback(True)
    read()
    transparency.advance()
    assert Sequencer.objects.get().gaps

    later(25 * 60 * 60)
    transparency.advance()

    assert Sequencer.objects.get().gaps == []


def test_several_workers_build_one_tree_while_others_write(db):
    def busy(name):
        for row in range(15):
            write(f"{name}{row}")
            read()
            transparency.advance()

    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: in_own_connection(lambda: busy(name)), "abcd"))

    assert transparency.advance().size == 120
    assert_intact()


def test_no_checkpoint_is_signed_over_a_tree_that_was_tampered_with(db):
    read()
    signed = transparency.advance()
    with append_only.lifted():
        Leaf.objects.update(hash=bytes(32))
    read()

    with pytest.raises(transparency.TreeDamaged):
        transparency.advance()
    assert Checkpoint.objects.last() == signed


def test_the_standing_of_a_manifest_follows_it_into_the_tree(db):
    read()
    manifest = Manifest.objects.get()
    waiting = transparency.standing(manifest)
    transparency.advance()
    included = transparency.standing(manifest)
    manifest.body = read()
    swapped = transparency.standing(manifest)

    assert (waiting.index, waiting.problem) == (None, "")
    assert (included.index, included.problem) == (0, "")
    assert "not the one that the checkpoint covers" in swapped.problem
    assert checkpoints.verify(included.checkpoint.note, keys.keyring()).size == 1


def test_a_running_server_signs_checkpoints_by_itself_and_follows_a_rotation(deployment):
    url = deployment.serve()
    if deployment.env.get("REDIS_URL"):
        deployment.celery("worker", "--beat", "--pool", "solo")
    with httpx.Client(base_url=url, verify=False) as http:
        assert head_of(http).size == 0
        new_key = deployment.run("key", "rotate").stdout.split()[-1]
        eventually(lambda: head_of(http).size == 1, seconds=90)

        assert checkpoints.verify(http.get("/log/checkpoint").text, Keyring.of(new_key)).size == 1
        assert new_key in http.get("/.well-known/agent-card.json").text


def test_a_resend_leaves_no_gap_for_the_tree_to_watch(alice):
    sent = {"messageId": "m1", "role": "ROLE_USER", "parts": [{"text": "again"}]}
    first = alice.rpc("SendMessage", message=sent)
    transparency.advance()
    gaps = Sequencer.objects.get().gaps

    assert alice.rpc("SendMessage", message=sent)["result"] == first["result"]
    transparency.advance()

    assert Sequencer.objects.get().gaps == gaps
