import io
import json

import pytest

from coordination.models import Fingerprint
from provenance import transparency
from provenance.models import Record
from tests.admin.pages import put, submit, words
from tests.cast import manifest_of, ok

VERIFY = "/admin/provenance/manifest/verify/"


@pytest.fixture
def paste(auditor):
    def verdict(text):
        transparency.advance()
        return words(auditor.post(VERIFY, {"text": text})).partition(" Paste ")[0]

    return verdict


def upload(client, content):
    return words(client.post(VERIFY, {"file": io.BytesIO(content)}))


def test_a_response_or_its_manifest_is_valid_and_leads_to_its_origin(paste, alice):
    reply = put(alice, "fine")

    for document in (reply, manifest_of(reply)):
        verdict = paste(json.dumps(document, indent=2))
        assert "Valid Key" in verdict
        assert "Origin Agent alice wrote a row" in verdict


def test_a_changed_stripped_or_cut_response_is_not_valid(paste, alice):
    reply = put(alice, "fine")
    text = json.dumps(reply)

    assert "Not valid" in paste(text.replace("TASK_STATE_COMPLETED", "TASK_STATE_FAILED"))
    assert "Not valid" in paste(json.dumps({**reply, "extensions": {}}))
    assert "Not valid" in paste(text[:-20])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_verifies_however_it_was_saved(auditor, alice, encoding):
    saved = json.dumps(put(alice, "Zoë"), indent=4, ensure_ascii=False).replace("\n", "\r\n")

    assert "Valid Key" in upload(auditor, saved.encode(encoding))


def test_a_message_is_traced_to_its_speaker_however_its_lines_broke(paste, room):
    ok(room.creator.say("We should refund\nthe whole order."))

    assert "Agent founder spoke" in paste("  We should refund\r\n the whole order.\r\n")
    assert "Not found in the log" in paste("We should refund half the order.")


def test_a_rows_data_is_traced_as_json_or_by_one_of_its_texts(paste, alice):
    put(alice, {"total": 12, "advice": "Pay the claim"})

    assert "Agent alice wrote a row" in paste('{\n "advice": "Pay the claim", "total": 12}')
    assert "Agent alice wrote a row" in paste("Pay the claim")


def test_a_rooms_outcome_is_valid_until_its_question_is_changed(paste, room, later):
    ok(room.creator.post("/ask", question="Ship?", options=["Friday", "Monday"]))
    ok(room.creator.post("/choose", choice="Friday"))
    later(7200)
    ok(room.creator.post("/close"))
    outcome = room.creator.get("/outcome").text

    assert "signed receipts" in paste(outcome)
    assert "Not valid" in paste(outcome.replace("Ship?", "Sink?"))


def test_an_exported_pack_verifies_and_a_damaged_one_does_not(auditor, alice):
    put(alice, 1)
    pack = auditor.post("/admin/provenance/manifest/export/").getvalue()

    assert "Valid audit pack" in upload(auditor, pack)
    assert "Not valid" in upload(auditor, pack[:100] + bytes(20) + pack[120:])


def test_a_pack_is_held_to_a_checkpoint_that_the_auditor_kept(auditor, alice):
    def verdict(checkpoint):
        files = {"file": io.BytesIO(pack), "checkpoint": io.BytesIO(checkpoint.note.encode())}
        return words(auditor.post(VERIFY, files))

    earlier = transparency.advance()
    pack = auditor.post("/admin/provenance/manifest/export/").getvalue()
    put(alice, 1)

    assert "It extends the checkpoint you kept" in verdict(earlier)
    assert "Not valid" in verdict(transparency.advance())


def test_erased_output_can_no_longer_be_found(paste, officer, alice):
    put(alice, "Jane Doe is in arrears")
    assert "Found in the log" in paste("Jane Doe is in arrears")

    row = "row:workspace/alice/t#c1"
    fields = {"kind": "row", "name": row, "reason": "Article 17", "counted": f"row {row}"}
    submit(officer, "/admin/provenance/erasure/erase/", **fields)

    assert "Not found in the log" in paste("Jane Doe is in arrears")
    assert not Fingerprint.objects.filter(record_id__in=Record.objects.filter(body=None)).exists()


def test_an_empty_form_or_a_binary_file_gets_a_sentence(auditor):
    assert "Either paste something or choose a file" in words(auditor.post(VERIFY))
    assert "Not found" in upload(auditor, b"\x89PNG\r\n\x1a\n\xff\xfe\xfd")
