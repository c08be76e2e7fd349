import hashlib

import pytest

from rooms.work.text import blocks
from tests.cast import error_code, ok
from tests.work.cast import COMMIT, PLAN, nothing_changes


@pytest.mark.parametrize(
    "content",
    ["", "\ufeff# Title\r\n\r\ne\u0301 \0 😀  \r\n\n\n", "\x01" * 262_144, "é" * 131_072],
    ids=["empty", "as saved", "largest escaped", "largest"],
)
def test_content_comes_back_byte_for_byte(ada, content):
    revision = ada.open(ada.write(content))["revision"]

    assert revision["content"] == content
    assert revision["sha256"] == hashlib.sha256(content.encode()).hexdigest()


def test_a_stated_hash_is_checked_in_either_letter_case(ada):
    sha256 = hashlib.sha256(PLAN.encode()).hexdigest()

    assert ada.open(ada.write(sha256=sha256.upper()))["revision"]["sha256"] == sha256
    other = ada.post("/artifacts", name="Plan", kind="native", content="Other", sha256=sha256)
    assert error_code(other) == (400, "input.invalid")


def test_content_is_limited_in_bytes_not_characters(ada):
    response = ada.post("/artifacts", name="Big", kind="native", content="é" * 131_073)

    assert error_code(response) == (400, "input.invalid")


def test_every_way_of_publishing_adds_an_immutable_revision(ada):
    artifact = ada.write()
    first = ada.open(artifact)["revision"]
    heading, date, _ = first["blocks"]
    rename = {
        "op": "replace",
        "block_id": heading["id"],
        "expected_content_sha256": heading["content_sha256"],
        "content": "# Release\n",
    }

    synced = ok(ada.publish(artifact, sync_content=PLAN.replace("Friday", "Monday")))["revision"]
    patched = ok(ada.publish(artifact, operations=[rename]))["revision"]
    whole = ok(ada.publish(artifact, content="New."))["revision"]

    assert (synced["change"]["preserved"], synced["change"]["replaced"]) == (2, 1)
    assert patched["change"] == {"kind": "block_patch", "operations": [rename]}
    assert patched["content"] == "# Release\n\nShip on Monday.\n\nTell support.\n"
    assert patched["blocks"][1]["id"] == date["id"]
    assert (whole["ordinal"], whole["base_revision_id"]) == (4, patched["id"])
    assert ada.open(artifact, version=1)["revision"] == first
    assert ada.open(artifact, revision=synced["id"])["revision"] == synced
    assert list(ada.open(artifact, view="metadata")) == ["artifact"]


def test_a_revision_is_found_only_through_its_own_artifact(ada):
    path, other = f"/artifacts/{ada.write()['id']}", ada.write()["current_revision_id"]

    assert error_code(ada.get(path, revision=other)) == (404, "revision.not_found")
    assert ada.get(path, version=2).status_code == 404
    assert ada.get(path, version=1, revision=other).status_code == 400


MISSING_TEXT = {"op": "replace_text", "find": "Sunday", "replace": "", "expected_matches": 1}


@pytest.mark.parametrize(
    ("body", "refusal"),
    [
        ({"content": "x", "expected_revision": "2"}, (412, "artifact.precondition_failed")),
        ({"content": "x", "base_revision_id": "older"}, (409, "artifact.base_conflict")),
        ({"content": "x", "claim_epoch": "1"}, (409, "claim.fenced")),
        ({"operations": [MISSING_TEXT]}, (409, "artifact.block_conflict")),
        ({"operations": [MISSING_TEXT] * 51}, (400, "input.invalid")),
        ({"sync_content": PLAN}, (400, "input.invalid")),
        ({"content": "x", "sync_content": "y"}, (400, "input.invalid")),
        ({"external": COMMIT, "sha256": "0" * 64}, (400, "input.invalid")),
    ],
)
def test_a_refused_publication_changes_nothing(ada, body, refusal):
    artifact = ada.write()

    with nothing_changes(ada):
        assert error_code(ada.publish(artifact, **body)) == refusal


def test_an_external_artifact_pins_a_commit_and_a_hash(ada):
    made = ok(
        ada.post("/artifacts", name="Code", kind="external", external=COMMIT, sha256="1" * 64)
    )
    newer = COMMIT | {"provider_revision": "b" * 64}

    revision = ok(ada.publish(made["artifact"], external=newer, sha256="2" * 64))["revision"]

    assert (revision["external"], revision["sha256"], revision["blocks"]) == (newer, "2" * 64, None)
    assert ada.publish(made["artifact"], content="text").status_code == 400


@pytest.mark.parametrize(
    "change",
    [
        {"uri": "http://example.org/repo"},
        {"uri": "https://user:secret@example.org/repo"},
        {"uri": "https://example.org/repo?token=1"},
        {"uri": "https://example.org/repo#main"},
        {"uri": "https://[broken/repo"},
        {"path": "../secrets"},
        {"path": "/absolute"},
        {"provider_revision": "main"},
        {"verification": "verified"},
    ],
)
def test_an_unsafe_or_unpinned_reference_is_refused(ada, change):
    body = {"name": "Code", "kind": "external", "external": COMMIT | change, "sha256": "1" * 64}

    assert error_code(ada.post("/artifacts", **body)) == (400, "input.invalid")


def test_an_enforced_artifact_takes_writes_only_under_a_live_claim(ada, bo, later):
    artifact = ada.write(exclusive=True)
    path = f"/artifacts/{artifact['id']}/claim"
    assert error_code(ada.publish(artifact, content="x")) == (409, "claim.required")

    epoch = ok(ada.claim(artifact, ttl_seconds=30))["artifact"]["claim"]["epoch"]
    assert error_code(bo.claim(artifact)) == (409, "claim.active")
    assert error_code(bo.publish(artifact, content="x", claim_epoch=epoch)) == (409, "claim.fenced")
    ok(ada.put(path, claim_epoch=epoch, ttl_seconds=100))
    later(60)
    assert ok(ada.publish(artifact, content="x", claim_epoch=epoch))["revision"]["claim_epoch"]
    later(60)
    assert error_code(ada.publish(artifact, content="y", claim_epoch=epoch)) == (
        409,
        "claim.fenced",
    )

    epoch = ok(bo.claim(artifact))["artifact"]["claim"]["epoch"]
    released = ok(bo.request("DELETE", path, {"claim_epoch": epoch}))["artifact"]
    assert (epoch, released["claim"], released["claimable"]) == ("2", None, True)


def test_an_advisory_claim_only_marks_a_write_that_overlapped_it(ada, bo):
    artifact = ada.write(baton_mode="advisory")
    ok(ada.claim(artifact))

    assert ok(bo.publish(artifact, content="x"))["revision"]["baton_overlap"] is True
    assert ok(ada.publish(artifact, content="y"))["revision"]["baton_overlap"] is False


def test_the_right_to_edit_follows_the_action(ada, bo):
    action = ada.start(mode="handoff")
    artifact = ada.write(action=action)
    assert ada.current(action)["target_artifact_id"] == artifact["id"]
    assert error_code(bo.publish(artifact, content="x")) == (409, "claim.active")

    ok(ada.act("handoff", action, to_participant_id=bo.id))

    with nothing_changes(ada):
        assert error_code(ada.publish(artifact, action, content="x")) == (403, "action.forbidden")
        assert ada.publish(ada.open(artifact)["artifact"], content="x").status_code == 409
    assert ok(bo.publish(artifact, action, content="x"))["artifact"]["claim"]["holder_id"] == bo.id
    ok(bo.act("complete", action))
    assert ada.open(artifact)["artifact"]["claim"] is None


def test_an_action_has_one_artifact_and_gives_no_right_to_another(ada):
    action, _ = ada.draft()
    body = {"name": "Second", "kind": "native", "content": "x", "action_id": action["id"]}

    assert ada.post("/artifacts", **body, expected_action_revision="1").status_code == 412
    assert ada.post("/artifacts", **body, expected_action_revision="2").status_code == 409
    assert ada.publish(ada.write(exclusive=True), action, content="x").status_code == 400


def test_a_standalone_review_is_fenced_by_its_own_counter(ada, bo):
    artifact = ada.write()
    path = f"/artifacts/{artifact['id']}/revisions/{artifact['current_revision_id']}/review"
    first = ok(bo.put(path, disposition="comment", body="Why Friday?"))["review"]
    assert error_code(bo.put(path, disposition="approve")) == (412, "review.precondition_failed")
    ok(ada.publish(artifact, content="Monday."))
    change = {"disposition": "approve", "expected_review_revision": "1"}

    assert error_code(bo.put(path, **change)) == (409, "artifact.base_conflict")
    second = ok(bo.put(path, **change, historical=True))["review"]

    assert (second["id"], second["revision"]) == (first["id"], "2")
    old = ada.open(artifact, version=1)
    status = old["artifact"]["review_status"]
    assert old["reviews"] == [second]
    assert (status["current"], [s["disposition"] for s in status["superseded"]]) == (
        [],
        ["approve"],
    )


LONG = "A paragraph.\n\n" * 1000


def during_the_next_parse(monkeypatch, request):
    """Returns a list that will hold the response."""
    responses, split = [], blocks.split

    def interrupted(*arguments):
        monkeypatch.setattr(blocks, "split", split)
        responses.append(request())
        return split(*arguments)

    monkeypatch.setattr(blocks, "split", interrupted)
    return responses


def test_the_room_goes_on_while_a_long_document_is_parsed(monkeypatch, ada, bo):
    said = during_the_next_parse(monkeypatch, lambda: bo.say("Meanwhile."))

    artifact = ada.write(LONG, ada.start())

    assert said[0].is_success
    assert ada.open(artifact)["revision"]["content"] == LONG
    assert len(ok(ada.get())["artifacts"]) == 1


def test_a_long_document_loses_to_one_published_while_it_is_parsed(monkeypatch, ada, bo):
    artifact = ada.write()
    during_the_next_parse(monkeypatch, lambda: ok(bo.publish(artifact, content="Bo's")))

    refused = ada.publish(artifact, sync_content=LONG)

    assert error_code(refused) == (412, "artifact.precondition_failed")
    assert ada.open(artifact)["revision"]["content"] == "Bo's"
