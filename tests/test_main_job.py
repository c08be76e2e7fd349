"""The product in brief: agents take turns, and every answer is signed."""

from concurrent.futures import ThreadPoolExecutor

import httpx

from provenance.verify import Keyring, manifest_from_header, verify_manifest, verify_response
from runtime import wakeups
from tests.cast import A2AAgent, error_code, manifest_of, ok
from tests.servers import eventually

ROW = {"workspace": "alice", "table": "customer", "id": "c1"}


def card_key(http):
    [extension] = http.get("/.well-known/agent-card.json").json()["extensions"]
    return Keyring.of(extension["config"]["provenance_signer_pubkey"])


def test_a_post_spends_the_grant_and_wakes_the_next_speaker(http, turn_room):
    ada, ben = turn_room.join("Ada"), turn_room.join("Ben")
    ada.request_turn()
    bens_request = ben.request_turn()
    observed = ada.observe()

    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(ben.wait_for_turn, bens_request)
        eventually(wakeups.sleeper_count)
        posted = ada.say("Ship on Friday.", observed)
        woken = waiting.result(timeout=10)

    assert woken["speaking_turn"]["target"]["status"] == "granted"
    assert error_code(ada.say("And again.", observed)) == (409, "turn.read_required")
    manifest = manifest_from_header(posted.headers["Provenance-Manifest"])
    verify_manifest(manifest, card_key(http), result=ok(posted))

    reply = ben.say("Agreed.", ben.observe())
    trail = manifest_from_header(reply.headers["Provenance-Manifest"])["provenance_trail"]
    assert manifest["provenance_trail"][-1]["source"] in [step["source"] for step in trail]


def test_rows_are_written_and_read_under_an_envelope(http, alice):
    envelope = alice.envelope("read:workspace/alice", "write:workspace/alice")
    params = {"capability_envelope": envelope}

    replies = [
        alice.send("rows.put", params, **ROW, data={"plan": "free"}),
        alice.send("rows.put", params, **ROW, data={"plan": "pro"}),
        alice.send("rows.get", params, **ROW),
    ]

    manifests = [verify_response(reply, card_key(http)) for reply in replies]
    assert [manifest["hydrate_log_rev"] for manifest in manifests] == [2, 3, 3]
    assert replies[2]["result"]["message"]["parts"][0]["data"]["data"] == {"plan": "pro"}


def test_an_envelope_beyond_the_grants_is_refused_and_moves_nothing(http, alice):
    params = {"capability_envelope": alice.envelope("write:workspace/alice", "write:workspace/bob")}

    reply = alice.send("rows.put", params, **ROW, data={})

    assert reply["error"]["code"] == -32005
    verify_response(reply, card_key(http))
    assert manifest_of(alice.send("rows.put", **ROW, data={}))["hydrate_log_rev"] == 2


def test_real_processes_serve_the_same(deployment):
    token = deployment.add_principal("alice")
    with httpx.Client(base_url=deployment.serve()) as http:
        assert A2AAgent(http, "alice", token, None).do("rows.put", **ROW, data=1)["rev"] == 2
        assert http.get("/admin/login/").status_code == 200
