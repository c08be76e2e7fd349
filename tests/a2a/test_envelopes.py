import pytest

from provenance import log, principals, signing
from provenance.signing import Signer
from provenance.verify import EXTENSION_URI
from runtime import canonical, clock
from tests.a2a.calling import ROW, change_grant, head, message, refusal
from tests.cast import OPERATOR, manifest_of

READ, WRITE = "read:workspace/alice", "write:workspace/alice"
PLACEMENTS = {
    "params": lambda envelope: {"params": {"capability_envelope": envelope}},
    "metadata": lambda envelope: {
        "params": {"metadata": {EXTENSION_URI: {"capability_envelope": envelope}}}
    },
    "bare metadata": lambda envelope: {"params": {"metadata": {EXTENSION_URI: envelope}}},
    "header": lambda envelope: {
        "headers": {"Capability-Envelope": signing.encode_base64url(canonical.dumps(envelope))}
    },
}


def put(own, envelope, placement="params", **arguments):
    return own.send("rows.put", **PLACEMENTS[placement](envelope), **ROW, data=1, **arguments)


@pytest.mark.parametrize("placement", PLACEMENTS)
def test_an_envelope_binds_wherever_it_is_placed(own, alice, placement):
    envelope = alice.envelope(WRITE)
    manifest = manifest_of(put(own, envelope, placement))

    assert manifest["capability_envelope_sha"] == canonical.sha(envelope)
    assert {step["capability"] for step in manifest["provenance_trail"]} == {WRITE}
    assert refusal(put(own, alice.envelope(READ), placement)) == (-32005, "envelope.exceeded")


def test_an_envelope_in_the_wrong_place_is_refused_not_ignored(own, alice):
    fields = {"capability_envelope": alice.envelope(READ)}
    for params in (
        {"message": message(), "metadata": fields},
        {"message": message(metadata=fields)},
        {"message": message(metadata={EXTENSION_URI: fields})},
    ):
        assert refusal(own.rpc("SendMessage", **params)) == (-32005, "envelope.misplaced")


def test_each_fault_of_an_envelope_has_its_reason_and_moves_nothing(own, alice):
    now, before = clock.now_ms(), head()
    faulty = {
        "beyond_grants": alice.envelope(WRITE, "read:workspace/alice2"),
        "exceeded": alice.envelope(),
        "expired": alice.envelope(WRITE, issued_at_ms=now - 301_000),
        "not_yet_valid": alice.envelope(WRITE, issued_at_ms=now + 400_000),
        "ttl_too_long": alice.envelope(WRITE, ttl_seconds=86_401),
        "wrong_audience": alice.envelope(WRITE, audience="urn:another-server"),
        "bad_signature": Signer.generate().signed(alice.envelope(WRITE)),
        "malformed": alice.envelope(WRITE, ttl_seconds="long"),
    }
    for name, envelope in faulty.items():
        reply = put(own, envelope)
        assert refusal(reply) == (-32005, f"envelope.{name}")
        assert f"envelope.{name}" in reply["error"]["message"]
    assert head() == before


@pytest.mark.parametrize("envelope", ["text", [], {}, 0, {"signature": "ed25519:x"}])
def test_an_envelope_of_the_wrong_shape_is_refused_not_ignored(own, envelope):
    assert refusal(put(own, envelope)) == (-32005, "envelope.malformed")


def test_the_signature_may_cover_the_form_without_its_own_member(own, alice, server):
    unsigned = alice.envelope(WRITE, audience=server)
    del unsigned["signature"]
    signature = signing.to_text(alice.signer.sign(canonical.dumps(unsigned)))
    assert "result" in put(own, unsigned | {"signature": signature})


def test_two_different_envelopes_are_refused(own, alice):
    both = PLACEMENTS["params"](alice.envelope(WRITE)) | PLACEMENTS["header"](alice.envelope(READ))
    assert refusal(own.send("rows.put", **both, **ROW, data=1))[1] == "envelope.conflicting"


def test_an_operator_can_require_an_envelope(own, alice):
    def require(call):
        principal = principals.for_change(call, "alice")
        principal.requires_envelope = True
        return principals.save(call, principal)

    log.perform(OPERATOR, "principals.change", require)
    assert refusal(put(own, None)) == (-32005, "envelope.required")
    assert "result" in put(own, alice.envelope(WRITE))


def test_citing_a_row_exercises_reading_it(own, alice):
    refs = [alice.do("rows.put", **ROW | {"id": "source"}, data=1)["address"]]

    assert refusal(put(own, alice.envelope(WRITE), refs=refs))[1] == "envelope.exceeded"
    trail = manifest_of(put(own, alice.envelope(WRITE, READ), refs=refs))["provenance_trail"]
    assert [step["source"] for step in trail if step["capability"] == READ] == refs


def test_reading_a_task_exercises_reading_what_it_touched(own, alice):
    task_id = own.start()["id"]
    narrow = {"capability_envelope": alice.envelope(WRITE)}
    assert refusal(own.rpc("GetTask", id=task_id, **narrow))[1] == "envelope.exceeded"
    assert refusal(own.rpc("ListTasks", **narrow))[1] == "envelope.exceeded"

    change_grant("revoke", "alice", READ)
    assert refusal(own.rpc("GetTask", id=task_id)) == (-32005, "capability.not_granted")
    assert own.result("ListTasks")["totalSize"] == 0
