import io
import json
import tracemalloc
import zipfile

import pytest
from django.core.management import CommandError, call_command
from django.utils.safestring import mark_safe

from coordination import verify
from provenance import erasure, export, keys, paging, transparency
from provenance.actors import Actor
from provenance.capabilities import NotPermitted
from provenance.erasure import Subject
from provenance.models import Manifest, Record
from provenance.selection import Selection
from provenance.signing import Signer
from provenance.verify import Keyring, NotVerified, checkpoints
from provenance.verify.packs import verify_pack
from runtime import canonical, clock
from runtime.errors import Conflict
from tests.cast import OPERATOR
from tests.evidence.ledger import address, as_officer, pack, read, write


@pytest.fixture(autouse=True)
def _some_history(db):
    write("a", "first\x00 ☕")
    read("a")
    write("b", by="bob", cites="a")
    write("c", workspace="other")


def unzip(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rezip(files, compression=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        for name, content in files.items() if isinstance(files, dict) else files:
            archive.writestr(name, content)
    return file


def resign(files):
    """What the key's holder can do: make the index agree with whatever the files now say."""
    index = json.loads(files["index.json"])
    for name, entry in index["files"].items():
        entry.update(sha256=canonical.sha256_hex(files[name]), bytes=len(files[name]))
    return rezip(files | {"index.json": canonical.dumps(keys.load_current().signed(index))})


def without_line(content, number):
    lines = content.splitlines(keepends=True)
    return b"".join(lines[:number] + lines[number + 1 :])


def lines_of(file, name):
    return [json.loads(line) for line in unzip(file)[name].splitlines()]


def refusal(file, kept=None):
    with pytest.raises(NotVerified) as raised:
        verify_pack(file, keys.keyring(), kept)
    return str(raised.value)


def test_a_pack_holds_the_whole_log_and_its_own_export():
    file = pack()
    summary = verify_pack(file, keys.keyring())

    assert (summary.manifests, summary.records, summary.absent) == (5, 4, 0)
    assert lines_of(file, "records.jsonl")[0]["record"]["content"] == {"data": "first\x00 ☕"}
    assert lines_of(file, "manifests.jsonl")[-1]["operation"] == "evidence.export"


@pytest.mark.parametrize(
    ("selection", "operations"),
    [
        (Selection(workspace="other"), ["rows.put"]),
        (Selection(principals=["bob"]), ["rows.put"]),
        (Selection(workspace="w", principals=["alice"]), ["rows.put", "rows.get"]),
        (Selection(room="nowhere"), []),
    ],
)
def test_a_filtered_pack_holds_only_what_it_selects(selection, operations):
    file = pack(selection)

    assert [line["operation"] for line in lines_of(file, "manifests.jsonl")] == operations
    assert "signer's claim" in verify.pack_verdict(file, keys.keyring(), None).notes[0]


def test_a_period_opens_with_the_checkpoint_before_it(later):
    before = transparency.advance()
    later(60)
    since = clock.now_ms()
    write("d")
    later(60)
    file = pack(Selection(since, since + 30_000))

    assert verify_pack(file, keys.keyring()).manifests == 1
    assert unzip(file)["checkpoints/opening.txt"].decode() == before.note


def test_no_file_of_a_pack_can_be_changed_or_dropped():
    files = unzip(pack())

    for name, content in files.items():
        at = content.index(b"0") if name.endswith(".json") and b"0" in content else 0
        changed = content[:at] + b"1" + content[at + 1 :]
        assert refusal(rezip(files | {name: changed if changed != content else b"2" + content[1:]}))
        assert name in refusal(rezip({n: c for n, c in files.items() if n != name}))


def test_a_dropped_line_is_refused():
    files = unzip(pack(Selection(workspace="w")))
    files["manifests.jsonl"] = without_line(files["manifests.jsonl"], 1)

    assert "'manifests.jsonl' was changed after the export" in refusal(rezip(files))


@pytest.mark.parametrize(
    ("name", "change", "sentence"),
    [
        ("manifests.jsonl", lambda c: without_line(c, 1), "missing, and no erasure accounts"),
        ("manifests.jsonl", lambda c: c + c.splitlines(True)[1], "not in the log"),
        ("manifests.jsonl", lambda c: c.replace(b"bob", b"eve"), "Line 3 of manifests.jsonl was"),
        ("records.jsonl", lambda c: without_line(c, 0), "records of revision 1 are not"),
        ("records.jsonl", lambda c: c.replace(b"first", b"other"), "revision 1 was changed"),
        ("records.jsonl", lambda c: c + c.splitlines(True)[0], "Nothing signed covers"),
        ("proofs/leaves.txt", lambda c: c + b"0" * 64 + b"\n", "lists 6 leaf hashes"),
        ("proofs/leaves.txt", lambda c: c + b"zz\n", "proofs are malformed"),
    ],
)
def test_signing_the_index_again_does_not_hide_a_change(name, change, sentence):
    files = unzip(pack())

    assert sentence in refusal(resign(files | {name: change(files[name])}))


def test_content_nulled_without_a_tombstone_gives_a_pack_that_fails():
    Record.objects.filter(delta=1).update(address=None, body=None, salt=None)

    assert "revision 1 is incomplete" in refusal(pack())


def test_a_different_key_is_refused():
    with pytest.raises(NotVerified, match="different key"):
        verify_pack(pack(), Keyring([Signer.generate().public_key]))


def test_a_pack_verifies_with_the_key_from_either_side_of_a_rotation():
    old = keys.current().public_key
    new = as_officer(keys.rotate)["public_key"]
    write("d")

    assert verify_pack(pack(), Keyring.of(old)).manifests == 7
    assert verify_pack(pack(), Keyring.of(new)).manifests == 8


def test_any_pack_is_tied_to_a_checkpoint_kept_earlier():
    kept = transparency.advance().note
    write("d", workspace="late")
    head = checkpoints.verify(kept, keys.keyring())
    forked = checkpoints.TreeHead(head.origin, head.size, bytes(32))
    file = pack(Selection(workspace="late"))

    assert verify_pack(file, keys.keyring(), kept).kept == head
    assert "rewritten" in refusal(file, checkpoints.sign(forked, keys.load_current()))
    write("e")
    assert "older than it" in refusal(file, transparency.advance().note)


def test_a_pack_can_start_after_a_kept_checkpoint():
    older = transparency.advance()
    write("d")
    kept = transparency.advance()
    write("e")
    file = pack(first_leaf=kept.size)

    assert verify_pack(file, keys.keyring(), kept.note).manifests == 2
    assert "starts after entry 5" in refusal(file, older.note)


def test_a_record_whose_manifest_was_erased_is_still_in_its_authors_pack():
    erasure.erase(OPERATOR, Subject("row", address("a")), "Asked to")
    bobs, others = pack(Selection(principals=["bob"])), pack(Selection(workspace="other"))

    [survivor] = lines_of(bobs, "surviving-records.jsonl")
    assert survivor["record"]["address"] == address("b")
    assert verify_pack(bobs, keys.keyring()).manifests == 1
    assert not any(b"Asked to" in content for content in unzip(others).values())


def test_an_erasure_does_not_cover_the_removal_of_what_survived_it():
    erasure.erase(OPERATOR, Subject("row", address("a")), "Asked to")
    files = unzip(pack())
    erased, survivor = files["surviving-records.jsonl"].splitlines(keepends=True)
    emptied = canonical.dumps({key: json.loads(survivor)[key] for key in ("rev", "hash")})

    assert "no erasure accounts" in refusal(
        resign(files | {"surviving-records.jsonl": erased + emptied})
    )


def test_an_erasure_during_an_export_fails_the_export():
    erasures = [lambda: erasure.erase(OPERATOR, Subject("row", address("c", "other")), "Now")]

    with pytest.raises(Conflict, match="export again"):
        pack(progress=lambda *_: erasures and erasures.pop()())


def test_a_pack_that_was_unzipped_and_zipped_again_verifies():
    files = {f"pack/{name}": content for name, content in unzip(pack()).items()}
    litter = {"pack/": b"", "pack/.DS_Store": b"x", "__MACOSX/pack/._index.json": b"x"}

    assert verify_pack(rezip(litter | files, zipfile.ZIP_STORED), keys.keyring()).manifests == 5


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_hostile_zip_is_refused():
    file = pack()
    files = unzip(file)
    bomb = bytes(70 << 20)

    assert "outside the pack" in refusal(rezip(files | {"../x": b""}))
    assert "outside the pack" in refusal(rezip(files | {"/etc/x": b""}))
    assert "twice" in refusal(rezip([("report.html", b"false"), *files.items()]))
    assert "does not list" in refusal(rezip(files | {"extra.html": b""}))
    assert "more than 100 entries" in refusal(rezip({str(n): b"" for n in range(101)}))
    assert "other than deflate" in refusal(rezip(files, zipfile.ZIP_BZIP2))
    assert "larger than 64 MiB" in refusal(rezip(files | {"keys.json": bomb}))
    assert "line over 64 MiB" in refusal(resign(files | {"manifests.jsonl": bomb}))
    assert "not a readable zip" in refusal(io.BytesIO(file.getvalue()[:-100]))


def test_a_flipped_byte_in_the_zip_never_crashes_or_changes_the_verdict():
    saved = pack().getvalue()
    expected = verify_pack(io.BytesIO(saved))
    refused = 0

    for at in [*range(0, len(saved), 97), *range(len(saved) - 250, len(saved))]:
        try:
            found = verify_pack(
                io.BytesIO(saved[:at] + bytes([saved[at] ^ 0xFF]) + saved[at + 1 :])
            )
        except NotVerified:
            refused += 1
        else:
            assert (found.index, found.manifests) == (expected.index, expected.manifests)
    assert refused > 100


def test_the_report_leads_with_the_callers_sections_and_keeps_text_as_text():
    erasure.erase(OPERATOR, Subject("row", address("a")), "<script>alert(1)</script>")

    report = unzip(pack(sections=[mark_safe("<h2>Ours</h2>")]))["report.html"].decode()

    assert report.index("<h2>Ours</h2>") < report.index("What is in this pack")
    assert "&lt;script&gt;" in report
    assert keys.current().public_key in report


def test_only_an_auditor_exports():
    with pytest.raises(NotPermitted):
        export.write_pack(io.BytesIO(), Actor("agent:alice"), Selection())


def test_memory_does_not_grow_with_the_pack(tmp_path, monkeypatch):
    monkeypatch.setattr(paging, "PAGE", 20)

    def peak_after(rows):
        for row in range(rows):
            write(row, "x" * 20_000)
        transparency.advance()
        tracemalloc.start()
        with (tmp_path / "pack.zip").open("w+b") as file:
            export.write_pack(file, OPERATOR, Selection())
            verify_pack(file)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    small = peak_after(40)

    assert peak_after(300) < small + 1_000_000


def test_the_commands_export_and_verify(tmp_path, capsys):
    out, kept = tmp_path / "pack.zip", tmp_path / "kept.txt"
    kept.write_text(transparency.advance().note, "utf-16", newline="\r\n")
    today = clock.iso(clock.now_ms())[:10]

    call_command("evidence", "export", "--out", str(out), "--until", today, "--workspace", "w")
    assert "3 manifests and 2 records" in capsys.readouterr().out
    assert (
        verify.main([str(out), "--key", keys.current().public_key, "--checkpoint", str(kept)]) == 0
    )
    assert "extends the checkpoint you kept" in capsys.readouterr().out
    assert verify.main([str(out)]) == 0
    assert "signer is unconfirmed" in capsys.readouterr().out
    assert out.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("options", "sentence"),
    [
        (["--since", "01/02/2027"], "is not a date"),
        (["--since", "0001-01-01T00:00+05:00"], "is not a date"),
        (["--since", "2027-02-01", "--until", "2027-01-01"], "ends before it starts"),
        (["--room", ""], "is empty"),
        (["--out", "/nowhere/pack.zip"], "directory that exists"),
    ],
)
def test_a_bad_export_is_refused_and_logs_nothing(tmp_path, options, sentence):
    with pytest.raises(CommandError, match=sentence):
        call_command("evidence", "export", "--out", str(tmp_path / "pack.zip"), *options)

    assert not list(tmp_path.iterdir())
    assert not Manifest.objects.filter(operation="evidence.export").exists()
