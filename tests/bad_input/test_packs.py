"""A damaged pack or answer is reported as not valid, and never crashes the verifier."""

import io
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coordination import verify
from provenance import keys
from provenance.verify import NotVerified, verify_response
from provenance.verify.packs import verify_pack
from runtime import canonical
from tests.bad_input.strategies import damaged, mutated, run_of
from tests.cast import ok
from tests.evidence.ledger import pack
from tests.evidence.test_pack import resign, rezip, unzip


@pytest.fixture
def sound_pack(scene):
    scene.row()
    return pack().getvalue()


def spoil(data, name, content):
    if not (name.endswith((".json", ".jsonl")) and content):
        return data.draw(damaged(content))
    lines = content.splitlines() if name.endswith(".jsonl") else [content]
    at = data.draw(st.integers(0, len(lines) - 1))
    changed = data.draw(mutated(json.loads(lines[at])))
    lines[at] = json.dumps(changed, separators=(",", ":"), sort_keys=True).encode()
    return b"\n".join(lines) + b"\n"


@run_of(150)
@given(st.data())
def test_a_damaged_zip_verifies_only_if_its_files_are_whole(sound_pack, data):
    # Half of the time, where the zip lists its files.
    start = data.draw(st.sampled_from([0, sound_pack.index(b"PK\x01\x02")]))
    file = io.BytesIO(sound_pack[:start] + data.draw(damaged(sound_pack[start:])))
    with suppress(NotVerified):
        verify_pack(file, keys.keyring())
        assert list(unzip(file).values()) == list(unzip(io.BytesIO(sound_pack)).values())


@run_of(150)
@given(st.data())
def test_a_changed_file_is_judged_even_if_the_index_is_signed_anew(sound_pack, data):
    files = unzip(io.BytesIO(sound_pack))
    name = data.draw(st.sampled_from([name for name in files if name != "report.html"]))
    changed = files | {name: spoil(data, name, files[name])}

    if name != "index.json" and changed != files:
        with pytest.raises(NotVerified):
            verify_pack(rezip(changed), keys.keyring())
    for pinned in (keys.keyring(), None):
        with suppress(NotVerified):
            file = rezip(changed) if name == "index.json" else resign(changed)
            verify.pack_verdict(file, pinned, None)


@pytest.fixture
def saved_answers(scene):
    scene.new_room(early_close=True, settle_window=0)
    scene.decision()
    for voter in (scene.owner, scene.peer):
        ok(voter.post("/choose", choice="a"))
    return [scene.alice.send("rows.get", **scene.row()), ok(scene.owner.get("/outcome"))]


@run_of(300)
@given(st.data())
def test_a_changed_answer_or_outcome_is_judged(saved_answers, data):
    sound = data.draw(st.sampled_from(saved_answers))
    as_text = mutated(sound).map(lambda changed: json.dumps(changed).encode())
    with suppress(NotVerified):
        verify.verify_saved(data.draw(as_text | damaged(canonical.dumps(sound))), keys.keyring())


@run_of(200)
@given(st.data())
def test_a_changed_result_never_verifies(saved_answers, data):
    sound = saved_answers[0]
    changed = data.draw(mutated(sound))
    with suppress(NotVerified):
        verify_response(changed, keys.keyring())
        assert changed["result"] == sound["result"]
