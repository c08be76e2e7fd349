from tests.cast import error_code, ok
from tests.contract.steps import ask, conclude

CAPPED = (409, "discussion.cap_reached")


def test_a_message_comes_back_exactly_in_every_form(pair):
    ada, ben = pair
    text = " <b>'\"\\ \x00\x01 🙂\r\n"

    posted = ok(ada.post("/discuss", body=text, stance="clarify", participant_id=ben.id))

    assert posted["posted_as"] == {"participant_id": ada.id, "name": "Ada"}
    shown = {"who": "Ada", "said": text, "stance": "clarify"}
    assert ok(ben.get())["discussion"][0].items() >= shown.items()
    assert ok(ben.get(since=0))["new"][-1].items() >= shown.items()
    [message] = ok(ben.get(include="full"))["discussion"]
    assert (message["id"], message["body"], message["participant_id"]) == (
        posted["id"],
        text,
        ada.id,
    )


def test_a_message_attaches_to_the_open_decision(pair):
    ada, _ = pair
    ok(ada.say("Before."))
    ok(ask(ada))
    ok(ada.say("During."))
    ok(ada.post("/discuss", body="By number.", decision=1))

    state = ok(ada.get(include="full"))

    active = state["active_decision_id"]
    assert [message["decision_id"] for message in state["discussion"]] == [None, active, active]
    assert error_code(ada.post("/discuss", body="?", decision=2)) == (404, "decision.not_found")


def test_caps_count_each_decision_and_the_last_day_apart(make_room, later):
    caps = {"max_deliberation_messages_per_participant": 2, "max_total_deliberation_messages": 3}
    room = make_room(**caps)
    ada, ben = room.join("Ada"), room.join("Ben")

    def fill_the_caps():
        ok(ada.say("1")), ok(ada.say("2"))
        assert error_code(ada.say("One too many for Ada.")) == CAPPED
        ok(ben.say("3"))
        assert error_code(ben.say("One too many for the room.")) == CAPPED

    fill_the_caps()
    later(23 * 3600)
    assert error_code(ben.say("Still the same day.")) == CAPPED
    later(3600)
    fill_the_caps()
    ok(ask(ada))
    fill_the_caps()


def test_a_room_can_disable_discussion(make_room):
    ada = make_room(deliberation_mode="disabled").join("Ada")
    assert error_code(ada.say("Hello.")) == (403, "authority.denied")
    assert "discuss" not in ok(ada.get())["more"]


def test_a_concluded_room_takes_no_message(room):
    conclude(room)
    assert error_code(room.creator.say("Hello."))[1] == "room.concluded"
