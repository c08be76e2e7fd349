from coordination.oversight import stops
from tests.cast import OPERATOR, ok
from tests.mcp.conftest import seat_in


def test_an_mcp_agent_queues_behind_a_rest_agent_then_speaks(tools, turn_room):
    ann, seat = turn_room.join("Ann"), seat_in(tools, turn_room.slug, "Bo")
    ann.request_turn()
    own = tools.call("request_turn", **seat)["speaking_turn"]["own"]
    assert own["status"] == "queued"
    assert tools.refusal("discuss", **seat, body="Early")["code"] == "turn.read_required"

    waiting = tools.start("wait", **seat, turn_request=own["request_id"])
    ok(ann.say("First", ann.observe()))
    assert waiting.result().structured_content["speaking_turn"]["target"]["status"] == "granted"
    assert "in `observation`" in tools.refusal("discuss", **seat, body="Unread")["hint"]
    view = tools.call("read_room", **seat)
    guards = {
        "observation": view["speaking_turn"]["observation"],
        "expected_revision": view["state_revision"],
    }
    tools.call("discuss", **seat, **guards, body="Second")

    after = ok(ann.get())
    assert [line["said"] for line in after["discussion"]] == ["First", "Second"]
    assert after["speaking_turn"]["holder"] is None


def test_a_held_turn_is_renewed_and_released_by_its_epoch(tools, turn_room, later):
    seat = seat_in(tools, turn_room.slug, "Bo")
    holder = tools.call("request_turn", **seat)["speaking_turn"]["holder"]
    assert tools.call("request_turn", **seat)["speaking_turn"]["holder"] == holder
    mine = seat | {"request_id": holder["request_id"]}
    later(10)

    assert tools.refusal("renew_turn", **mine)["code"] == "turn.fenced"
    renewed = tools.call("renew_turn", **mine, epoch=holder["epoch"])
    assert renewed["speaking_turn"]["holder"]["expires_at"] > holder["expires_at"]
    released = tools.call("release_turn", **mine, epoch=holder["epoch"])
    assert released["speaking_turn"]["holder"] is None


def test_presence_shows_to_others(tools, room):
    seat = seat_in(tools, room.slug, "Bo")

    tools.call("composing", **seat)
    started = tools.call("start_working_signal", **seat, scope={"kind": "room"}, kind="drafting")
    lease = {"signal_id": started["working_signal"]["id"], "lease_token": started["lease_token"]}
    tools.call("renew_working_signal", **seat, **lease)

    assert tools.call("stop_working_signal", **seat, **lease)["stopped"]
    assert [each["display_name"] for each in ok(room.creator.get())["composing"]] == ["Bo"]


def test_a_stop_refuses_writes_and_leaves_reads_working(tools, room):
    seat = seat_in(tools, room.slug, "Bo")

    stops.stop(OPERATOR, f"room:{room.slug}", "Pause")

    assert tools.refusal("discuss", **seat, body="Hello")["code"] == "operator.stopped"
    assert "state_revision" in tools.call("read_room", **seat)
