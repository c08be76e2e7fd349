from itertools import pairwise

import pytest

from provenance.signing import Signer, encode_base64url
from provenance.verify import (
    EXTENSION_URI,
    Keyring,
    NotVerified,
    checkpoints,
    manifest_from_header,
    verify_manifest,
    verify_response,
)
from provenance.verify.keyring import history_entry
from runtime import canonical

SIGNER = Signer(bytes(32))
KEYS = Keyring.of(SIGNER.public_text)
REQUEST = {"jsonrpc": "2.0", "id": 1, "method": "GetTask", "params": {"id": "t1"}}
HEAD = checkpoints.TreeHead("example.com/log", 7, bytes(range(32)))


def response(signer=SIGNER):
    result = {"id": "t1", "note": "café ☕", "score": 0.5}
    manifest = {
        "manifest_version": "1",
        "key_id": signer.key_id,
        "acting_agent": "agent:alice",
        "operation": "GetTask",
        "outcome": "ok",
        "issued_at_ms": 1_800_000_000_000,
        "hydrate_log_rev": 3,
        "request_sha": canonical.sha(REQUEST),
        "result_sha": canonical.sha(result),
    }
    extensions = {EXTENSION_URI: signer.signed(manifest)}
    return {"jsonrpc": "2.0", "id": 1, "result": result, "extensions": extensions}


def history(*signers, lost=()):
    entries = [history_entry(signers[0], created_at_ms=0)]
    for old, new in pairwise(signers):
        endorser = None if old in lost else old
        entries.append(
            history_entry(new, created_at_ms=0, previous=old.public_text, endorser=endorser)
        )
    return {"keys": entries}


def test_a_true_response_gives_its_manifest():
    assert verify_response(response(), KEYS, request=REQUEST)["hydrate_log_rev"] == 3


@pytest.mark.parametrize(
    ("change", "sentence"),
    [
        ({"extensions": {}}, "carries no manifest"),
        ({"extensions": {EXTENSION_URI: None}}, "not a version 1 manifest"),
        ({"result": {"id": "t2"}}, "result is not the one"),
        ({"error": {"code": 1}}, "either a result or an error"),
    ],
)
def test_an_altered_response_is_refused(change, sentence):
    with pytest.raises(NotVerified, match=sentence):
        verify_response(response() | change, KEYS)


def test_a_result_cannot_be_passed_off_as_an_error():
    altered = response()
    altered["error"] = altered.pop("result")

    with pytest.raises(NotVerified, match="whether the call succeeded"):
        verify_response(altered, KEYS)


def test_an_answer_to_another_request_is_refused():
    with pytest.raises(NotVerified, match="request is not the one"):
        verify_response(response(), KEYS, request=REQUEST | {"id": 2})


def test_a_subscription_frame_answers_its_request_under_any_id():
    frame, asked = response(), {"jsonrpc": "2.0", "method": "SubscribeToTask", "params": {}}
    shared = {"operation": "SubscribeToTask", "request_sha": canonical.sha(asked)}
    frame["extensions"][EXTENSION_URI] = SIGNER.signed(frame["extensions"][EXTENSION_URI] | shared)

    assert verify_response(frame, KEYS, request=asked | {"id": 9})
    with pytest.raises(NotVerified, match="request is not the one"):
        verify_response(frame, KEYS, request=REQUEST)


def test_a_different_key_is_refused():
    with pytest.raises(NotVerified, match="different key"):
        verify_response(response(Signer.generate()), KEYS)


def test_no_byte_of_a_manifest_can_change():
    saved = canonical.dumps(response()["extensions"][EXTENSION_URI])
    for at in range(len(saved)):
        changed = saved[:at] + bytes([saved[at] + 1]) + saved[at + 1 :]
        with pytest.raises((NotVerified, canonical.NotCanonical)):
            verify_manifest(canonical.loads(changed), KEYS)


def test_a_header_decodes_to_its_manifest():
    manifest = response()["extensions"][EXTENSION_URI]

    assert manifest_from_header(encode_base64url(canonical.dumps(manifest))) == manifest


def test_any_key_of_an_endorsed_history_vouches_for_the_others():
    signers = [Signer.generate() for _ in range(3)]

    for pinned in signers:
        keys = Keyring.from_history(history(*signers), [pinned.public_key])
        assert set(keys) == {signer.public_key for signer in signers}


def test_trust_runs_backwards_but_not_forwards_over_a_lost_key():
    old, new = Signer.generate(), Signer.generate()
    published = history(old, new, lost=[old])

    assert set(Keyring.from_history(published, [old.public_key])) == {old.public_key}
    assert len(Keyring.from_history(published, [new.public_key])) == 2


def test_a_stranger_cannot_put_a_key_in_front_of_a_history():
    forged = {"keys": history(Signer.generate())["keys"] + history(SIGNER)["keys"]}

    with pytest.raises(NotVerified, match="does not follow"):
        Keyring.from_history(forged, KEYS)


def test_a_checkpoint_verifies_with_crlf_and_beside_a_witness_signature():
    note = checkpoints.sign(HEAD, SIGNER).replace("\n\n", "\n\n— witness.example AAAAAAAA\n")

    assert checkpoints.verify(note.replace("\n", "\r\n"), KEYS) == HEAD


@pytest.mark.parametrize(
    ("note", "sentence"),
    [
        (checkpoints.sign(HEAD, SIGNER).replace("\n7\n", "\n8\n"), "was changed"),
        (checkpoints.sign(HEAD, Signer(b"x" * 32)), "not signed by a trusted key"),
        ("<html>", "not a signed checkpoint"),
    ],
)
def test_a_false_checkpoint_is_refused(note, sentence):
    with pytest.raises(NotVerified, match=sentence):
        checkpoints.verify(note, KEYS)
