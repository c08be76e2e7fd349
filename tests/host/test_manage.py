from concurrent.futures import ThreadPoolExecutor

import pytest

from provenance import authority, integrity, records
from runtime import wakeups
from tests.cast import bearer, error_code, ok
from tests.host.steps import configure, delete, event_types, head, invite, set_role
from tests.servers import eventually


def test_settings_report_and_announce_only_what_changed(room):
    updated = ok(configure(room.creator, quorum=2, early_close=False))
    assert (updated["changed"], updated["config"]["quorum"]) == (["quorum"], 2)

    before = head()
    assert ok(configure(room.creator, quorum=2))["changed"] == []
    assert head() == before
    assert ok(configure(room.creator, quorum=None))["changed"] == ["quorum"]
    assert event_types(room.creator).count("room.settings_updated") == 2


@pytest.mark.parametrize("key", ["visibility", "mechanism", "conversation_policy", "colour"])
def test_a_fixed_or_unknown_setting_is_refused_with_the_list_of_settings(room, key):
    refused = configure(room.creator, **{key: "public"})
    assert error_code(refused) == (400, "input.invalid")
    assert "voting_window" in refused.text


def test_settings_follow_the_rules_of_creation(turn_room):
    for settings in (
        {"voting_window": 1},
        {"auth": "mandate_required"},
        {"invite_authority": {"kind": "designated", "participant_ids": ["nobody"]}},
    ):
        assert error_code(configure(turn_room.creator, **settings)) == (400, "input.invalid")


def test_only_the_creator_runs_the_room(room):
    ana = room.join("Ana")
    for refused in (
        configure(ana, quorum=1),
        set_role(ana, ana.id, "observer"),
        ana.request("DELETE", "", headers={"X-Confirm-Delete": room.slug}),
    ):
        assert error_code(refused) == (403, "authority.denied")


def test_a_role_is_changed_by_id_or_by_a_unique_name(room):
    ana, _, _ = room.join("Ana / QA"), room.join("Ben"), room.join("Ben")
    ok(set_role(room.creator, "Ana%20%2F%20QA", "observer"))
    assert error_code(ana.say("Hi")) == (403, "authority.denied")
    ok(set_role(room.creator, ana.id, "participant"))
    assert ok(ana.say("Hi"))

    assert error_code(set_role(room.creator, "Ben", "observer")) == (400, "input.invalid")
    assert set_role(room.creator, "%00", "observer").status_code == 404
    assert set_role(room.creator, room.creator.id, "observer").status_code == 403


def test_a_demoted_speaker_loses_the_floor(turn_room):
    ana, ben = turn_room.join("Ana"), turn_room.join("Ben")
    ana.request_turn()
    queued = ben.request_turn()
    ok(set_role(turn_room.creator, ana.id, "observer"))
    assert ben.wait_for_turn(queued, wait=0)["speaking_turn"]["target"]["status"] == "granted"


def test_deleting_needs_the_slug_as_confirmation(room):
    assert error_code(delete(room, {"X-Confirm-Delete": "yes"})) == (400, "input.invalid")
    assert ok(room.creator.get())


def test_a_deleted_room_leaves_every_api_and_ends_its_waits(http, room):
    ok(room.creator.post("/ask", question="Ship?", options=["yes", "no"]))
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(room.creator.get, "/next-action", **{"for": "completion"})
        eventually(wakeups.sleeper_count)
        assert ok(delete(room)) == {"ok": True, "deleted_room_slug": room.slug}
        assert waiting.result(timeout=10).status_code == 404

    for path in ("", "/events", "/events/stream", "/outcome", "/invites", "/webhooks"):
        assert error_code(room.creator.get(path)) == (404, "room.not_found")
    assert http.get(f"/r/{room.slug}").status_code == 404
    assert integrity.check().findings == []


def test_records_are_open_to_readers_and_after_deletion_to_auditors_only(room, enrol):
    room.join("Ana", bearer(enrol("member").token))
    enrol("granted", grants=[f"read:room/{room.slug}"])
    enrol("auditor", grants=["audit:log/all"])
    enrol("stranger")
    event = f"room:{room.slug}/event#1"
    invitation = f"room:{room.slug}/invite#{invite(room)['invite']['code']}"

    def readers(address):
        actors = [
            authority.now().authority.actor(name)
            for name in ("member", "granted", "auditor", "stranger")
        ]
        return [str(actor.principal) for actor in actors if records.can_read(actor, address)]

    assert readers(event) == ["member", "granted", "auditor"]
    assert readers(invitation) == ["auditor"]
    ok(delete(room))
    assert readers(event) == ["auditor"]
    assert records.at(event, head())
