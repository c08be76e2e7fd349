import pytest
from django.core.management import CommandError, call_command
from django.db.models import F

from provenance import append_only, integrity, signing, transparency
from provenance.integrity import history
from provenance.models import (
    Checkpoint,
    Delta,
    Head,
    IntegrityCheck,
    Leaf,
    Manifest,
    Principal,
    Record,
    Sequencer,
    SigningKey,
)
from runtime import canonical
from tests.cast import add_principal
from tests.evidence.ledger import read, write


@pytest.fixture(autouse=True)
def _five_revisions_and_a_read(db):
    for row in "abcd":
        write(row)
    read("a")
    add_principal("alice")
    transparency.advance()


def manifests(rev):
    return Manifest.objects.filter(rev=rev, is_write=True)


def the_read():
    return Manifest.objects.filter(is_write=False)


def insert_copy(rows, **changes):
    row = rows.get()
    row.pk = None
    vars(row).update(changes)
    row.save(force_insert=True)


def swap(rows, column, a, b):
    for old, new in (a, -1), (b, a), (-1, b):
        rows.filter(**{column: old}).update(**{column: new})


def rehash_a_changed_record():
    record = Record.objects.get(delta=2)
    record.body = bytes(record.body).replace(b'"x"', b'"y"')
    record.hash = canonical.sha256_hex(bytes(record.salt) + record.body)
    record.save()
    Delta.objects.filter(rev=2).update(sha=canonical.sha([record.hash]))


def forge_a_manifest():
    forger = signing.Signer.generate()
    forged = forger.signed(the_read().get().document | {"key_id": forger.key_id})
    insert_copy(the_read(), body=canonical.dumps(forged), manifest_id="forged")
    return forger


def forge_a_manifest_and_its_key():
    forger = forge_a_manifest()
    SigningKey.objects.create(
        key_id=forger.key_id,
        number=0,
        public_key=forger.public_text,
        entry="{}",
        created_at_ms=0,
        retired_at_ms=1,
    )


def remove_revision(rev):
    for rows in Delta.objects.filter(rev=rev), Record.objects.filter(delta=rev), manifests(rev):
        rows.delete()


TAMPERING = {
    "Record 0 of revision 2 (row:workspace/w/t#b) was changed": lambda: Record.objects.filter(
        delta=2
    ).update(body=b"{}"),
    "The delta of revision 2 was changed or moved": rehash_a_changed_record,
    "it is not filed as what it says": lambda: Record.objects.filter(delta=2).update(address="x"),
    "Record 0 of revision 3 was emptied, and no erasure": lambda: Record.objects.filter(
        delta=3
    ).update(address=None, body=None, salt=None),
    "Revision 2 had a record removed": lambda: Record.objects.filter(delta=2).delete(),
    "Revision 3 had a record removed, inserted": lambda: insert_copy(
        Record.objects.filter(delta=3), position=1
    ),
    "Revision 1 had a record removed, inserted, replaced or reordered": lambda: swap(
        Record.objects, "delta", 1, 2
    ),
    "The delta of revision 1 was changed or moved": lambda: swap(Delta.objects, "rev", 1, 2),
    "Revision gap: the delta of revision 2 was removed": lambda: remove_revision(2),
    "Revision gap: the delta of revision 6": lambda: Head.objects.update(rev=F("rev") + 1),
    "A delta was inserted at revision 9": lambda: insert_copy(Delta.objects.filter(rev=1), rev=9),
    "(revision 2) was changed after it was signed": lambda: manifests(2).update(
        body=bytes(manifests(2).get().body).replace(b"alice", b"bobby")
    ),
    "its acting_agent column is not what it signs": lambda: manifests(2).update(acting_agent="b"),
    "(revision 4) was emptied, and no erasure": lambda: the_read().update(body=None),
    "The manifest of leaf 4": lambda: the_read().delete(),
    "Revision 2 has 0 manifests": lambda: manifests(2).delete(),
    "Bad signature: Manifest forged (revision 4) names a different key": forge_a_manifest,
    "key history is malformed": forge_a_manifest_and_its_key,
    "was inserted again: it has 2 copies": lambda: insert_copy(the_read()),
    "was inserted: the tree passed its place": lambda: insert_copy(the_read(), id=-5),
    "Leaf 2 was removed": lambda: Leaf.objects.filter(index=2).delete(),
    "(revision 1) was reordered": lambda: swap(Leaf.objects, "index", 0, 2),
    "signs 6 entries that are not the ones stored": lambda: Leaf.objects.filter(index=5).delete(),
    "was changed after it was signed": lambda: Checkpoint.objects.filter(size=6).update(
        note=Checkpoint.objects.last().note.replace("\n6\n", "\n5\n")
    ),
    "principal:alice has another grants": lambda: Principal.objects.update(
        grants=["audit:log/all"]
    ),
    "principal:alice is missing": lambda: Principal.objects.all().delete(),
    "principal:eve is not in the log": lambda: insert_copy(
        Principal.objects, name="eve", token_hash="0"
    ),
}


def test_an_untouched_log_is_intact_and_the_run_is_stored():
    check = integrity.check()

    assert (check.findings, check.rev, check.manifests) == ([], 5, 6)
    assert IntegrityCheck.objects.get().ok


@pytest.mark.parametrize("finding", TAMPERING)
def test_tampering_is_named(finding):
    with append_only.lifted():
        TAMPERING[finding]()

    findings = integrity.check().findings

    assert any(finding in each for each in findings), findings


def test_one_manifest_is_checked_with_its_delta():
    with append_only.lifted():
        rehash_a_changed_record()

    assert history.findings_of(manifests(1).get()) == []
    assert "revision 2 was changed" in history.findings_of(manifests(2).get())[0]


def test_a_dropped_trigger_is_named():
    with append_only.lifted():
        assert "provenance_record_no_update is missing" in " ".join(integrity.check().findings)


def test_a_log_cut_short_shows_only_against_a_kept_checkpoint():
    state = Sequencer.objects.get()
    write("e")
    kept = transparency.advance()
    with append_only.lifted():
        remove_revision(6)
        Leaf.objects.filter(index=6).delete()
        Checkpoint.objects.filter(pk=kept.pk).delete()
    Head.objects.update(rev=5)
    state.save()

    assert integrity.check().ok
    assert "cut short" in integrity.check(kept.note).findings[0]
    write("f")
    transparency.advance()
    assert "rewritten" in integrity.check(kept.note).findings[0]


def test_the_command_prints_its_findings_and_fails(capsys):
    call_command("log", "check")
    assert "intact: 5 revisions and 6 manifests" in capsys.readouterr().out
    the_read().update(body=None)

    with pytest.raises(CommandError, match="found 1 fault"):
        call_command("log", "check")
    assert the_read().get().manifest_id in capsys.readouterr().out
