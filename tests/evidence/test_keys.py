import pytest
from django.conf import settings as live_settings
from django.core.management import call_command

from coordination import verify
from provenance import authority, keys, signing
from provenance.models import Head, SigningKey
from provenance.verify import Keyring, verify_manifest, verify_response
from runtime import canonical
from runtime.errors import Conflict
from tests.cast import manifest_of, ok
from tests.decisions.cast import AT_ONCE, choose
from tests.evidence.ledger import as_officer, assert_intact, read, write


def key_file():
    return live_settings.DATA_DIR / "keys" / f"{keys.current().key_id}.key"


def private_key():
    signer = signing.Signer.generate()
    return signing.to_text(signer.seed), signer.key_id


def test_a_running_server_signs_with_the_new_key_and_old_answers_still_verify(http, alice):
    def put():
        return alice.send("rows.put", workspace="alice", table="t", id="1", data=1)

    before = put()
    new = as_officer(keys.rotate)
    after = put()
    trusted = Keyring.from_history(ok(http.get("/log/keys")), Keyring.of(new["public_key"]))

    assert manifest_of(after)["key_id"] == new["key_id"] != manifest_of(before)["key_id"]
    assert verify_response(before, trusted)
    assert verify_response(after, Keyring.of(new["public_key"]))
    assert_intact()


def test_receipts_from_both_sides_of_a_rotation_verify(make_room, http, tmp_path, capsys):
    voter = make_room(**AT_ONCE).creator
    for _ in range(2):
        ok(voter.post("/ask", question="Lunch?", options=["soup", "pie"]))
        ok(choose(voter, "soup"))
        today = as_officer(keys.rotate)["public_key"]
    outcome, history = tmp_path / "outcome.json", tmp_path / "keys.json"
    outcome.write_bytes(voter.get("/outcome").content)
    history.write_bytes(http.get("/log/keys").content)

    assert verify.main([str(outcome), "--key", today]) == 1
    assert verify.main([str(outcome), "--key", today, "--key-history", str(history)]) == 0
    assert "chain of 2 signed receipts" in capsys.readouterr().out


def test_key_files_are_private(db):
    as_officer(keys.rotate)

    assert key_file().stat().st_mode & 0o777 == 0o600
    assert key_file().parent.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize(
    ("damage", "sentence"),
    [
        (lambda path: path.unlink(), "is missing or unreadable"),
        (lambda path: path.write_text(""), "is missing or unreadable"),
        (lambda path: path.write_text(private_key()[0]), "holds another key"),
    ],
)
def test_a_lost_key_is_a_clear_error_and_is_not_replaced(db, damage, sentence):
    lost = keys.current()
    damage(key_file())
    authority.forget()
    keys.ensure_first()

    for attempt in lambda: write("a"), lambda: as_officer(keys.rotate):
        with pytest.raises(keys.KeyUnavailable, match=sentence):
            attempt()
    assert list(SigningKey.objects.all()) == [lost]
    assert Head.objects.get().rev == 0


def test_an_operator_replaces_a_lost_key_by_saying_so(db, capsys):
    old = canonical.loads(read())
    key_file().unlink()
    authority.forget()

    call_command("key", "rotate", "--lost")
    write("a")

    assert "did not endorse" in capsys.readouterr().out
    assert keys.history()["keys"][1]["endorsement"] is None
    pinned = Keyring.of(keys.current().public_key)
    assert verify_manifest(old, Keyring.from_history(keys.history(), pinned))
    assert_intact()


def test_a_log_without_its_key_history_gets_no_new_key(db):
    write("a")
    SigningKey.objects.all().delete()

    with pytest.raises(keys.KeyUnavailable, match="no key history"):
        keys.ensure_first()


def test_keys_from_the_environment_are_used_in_order_and_never_written(db, settings):
    (first, first_id), (second, second_id) = private_key(), private_key()
    settings.SIGNING_KEYS = [first, second]
    SigningKey.objects.all().delete()

    keys.ensure_first()
    assert canonical.loads(read())["key_id"] == first_id
    as_officer(keys.rotate)
    assert canonical.loads(read())["key_id"] == second_id

    assert not key_file().exists()
    with pytest.raises(Conflict, match="has been used"):
        as_officer(keys.rotate)


def test_a_new_installation_takes_its_first_key_from_the_environment(deployment, tmp_path):
    public_key = deployment.run("keygen", tmp_path / "signing.key").stdout.strip()
    private = (tmp_path / "signing.key").read_text()

    listed = deployment.run("key", "list", COORDINATION_SIGNING_KEYS=private).stdout

    assert listed.split()[1:] == [public_key, "current"]
