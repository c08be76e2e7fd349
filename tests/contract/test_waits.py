import socket
import time
from urllib.parse import urlsplit

import pytest

from provenance import log
from provenance.signing import Signer
from rooms import conversation, reaper
from rooms.mandates import didkey, issuers
from rooms.visits import Caller
from rooms.waits import wait
from runtime import wakeups
from tests.cast import OPERATOR, bearer, error_code, ok
from tests.contract.steps import (
    ask,
    conclude,
    head,
    poll,
    revoke,
    set_role,
    start_signal,
    turn,
    use_lease,
    woken,
)
from tests.mandates.issuing import mandate
from tests.servers import eventually, wake_delivered


def test_a_fractional_wait_times_out(pair):
    started = time.monotonic()
    assert poll(pair[0], wait=0.3)["status"] == "timeout"
    assert 0.3 <= time.monotonic() - started < 10


@pytest.mark.parametrize(("query", "seconds"), [({}, 25), ({"wait": 3600}, 50)])
def test_a_wait_defaults_to_25_seconds_and_is_clamped_at_50(pair, query, seconds):
    ada, _ = pair
    sleep = wait.waiter(Caller(token=ada.token), ada.slug, wait.Wait(**query))()
    assert seconds - 5 < sleep.seconds <= seconds


def test_activity_is_the_first_substantive_event_by_someone_else(room, pair):
    ada, ben = pair
    since = head(ada)
    ok(ada.say("My own.")), room.join("Cy")
    assert poll(ada, since_seq=since)["status"] == "timeout"

    ok(ben.say("First.")), ok(ben.say("Second."))

    event = {"seq": since + 3, "type": "discussion.posted", "who": "Ben"}
    assert poll(ada, since_seq=since) == {"status": "activity", "event": event}
    assert poll(ada, since_seq=since + 3)["event"]["seq"] == since + 4
    assert poll(ada)["status"] == "timeout", "without a cursor, only what is yet to come"


@pytest.mark.parametrize(("agreement", "status"), [(False, "timeout"), (True, "activity")])
def test_an_acceptance_is_activity_and_a_plain_vote_is_not(room, pair, agreement, status):
    ada, ben = pair
    set_role(room, ada, "observer")
    ok(ask(ben, agreement=agreement))
    since = head(ada)
    ok(ben.post("/choose", choice="Monday"))
    assert poll(ada, since_seq=since)["status"] == status


def test_a_post_wakes_every_watcher_observers_included(room, pair, park):
    ada, ben = pair
    set_role(room, ben, "observer")
    parked = [park(ben), park(room.creator, since_seq=head(ada))]
    ok(ada.say("Hello."))
    assert [woken(each)["event"]["who"] for each in parked] == ["Ada", "Ada"]


def test_no_wake_is_lost_between_the_check_and_the_park(pair, park, monkeypatch):
    """`park` is here to switch off the sweep, which would hide a lost wake."""
    ada, ben = pair
    attempt, posted = wakeups.attempt, []

    def post_just_after(check):
        outcome = attempt(check)
        if not posted:
            posted.append(conversation.Discuss("In the gap."))
            with wake_delivered(f"room:{ben.slug}"):
                conversation.discuss.run(Caller(token=ben.token), ben.slug, posted[0])
        return outcome

    monkeypatch.setattr(wakeups, "attempt", post_just_after)
    started = time.monotonic()

    assert poll(ada, wait=40)["status"] == "activity"
    assert time.monotonic() - started < 20


@pytest.mark.parametrize("for_", ["my_choice", "my_vote", "activity"])
def test_an_owed_choice_wakes(pair, park, for_):
    ada, ben = pair
    parked = park(ada, for_=for_)
    ok(ask(ben))

    reply = woken(parked)

    assert (reply["status"], reply["decision"]["seq"]) == ("actionable", 1)
    assert reply["for"] == for_.replace("my_vote", "my_choice")
    ok(ada.post("/choose", choice="Monday"))
    assert poll(ada, for_)["status"] == "timeout"


def test_by_default_only_a_choice_wakes(speakers):
    ada, ben, _ = speakers
    ben.request_turn(), ada.request_turn()
    ok(ben.say("Hello.", ben.observe())), ok(ben.post("/composing"))
    assert ok(ada.get("/next-action", wait=0, since_seq=0))["status"] == "timeout"


def test_completion_counts_decisions_and_comes_with_the_deadline(make_room, later, park):
    room = make_room(voting_window=60)
    ada = room.join("Ada")
    ok(ask(room.creator))
    parked = park(ada, for_="completion", since_seq=0)
    later(61)
    reaper.reap()

    reply = woken(parked)

    assert (reply["status"], reply["for"], reply["decision"]["seq"]) == (
        "actionable",
        "completion",
        1,
    )
    assert poll(ada, "completion", since_seq=1)["status"] == "timeout"


@pytest.mark.parametrize("for_", ["my_choice", "completion", "activity"])
def test_conclusion_is_a_wake_for_those_who_opt_in(room, pair, park, for_):
    parked = park(pair[0], for_=for_, stop_on_conclusion=1)
    conclude(room)
    assert woken(parked) == {"status": "concluded"}
    assert poll(pair[0], for_)["status"] == "timeout"


def test_a_targeted_wait_sleeps_through_other_speakers_until_its_grant(speakers, park):
    ada, ben, cy = speakers
    ada.request_turn(), ben.request_turn()
    request_id = cy.request_turn()
    assert cy.wait_for_turn(request_id, wait=0)["status"] == "timeout"
    parked = park(cy, turn_request=request_id)

    (
        ok(ada.post("/composing")),
        ok(ada.say("One.", ada.observe())),
        ok(ben.say("Two.", ben.observe())),
    )

    reply = woken(parked)
    assert reply["status"] == "speaking_turn"
    assert reply["speaking_turn"]["target"] == {"request_id": request_id, "status": "granted"}
    assert "observation" not in reply["speaking_turn"]


def test_a_targeted_wait_with_a_cursor_also_hears_the_conversation(speakers, park):
    ada, ben, cy = speakers
    ada.request_turn(), ben.request_turn()
    parked = park(cy, turn_request=cy.request_turn(), since_seq=head(cy))
    ok(ada.say("One.", ada.observe()))
    reply = woken(parked)
    assert (reply["status"], reply["speaking_turn"]["target"]["status"]) == ("activity", "waiting")


def test_an_untargeted_watch_wakes_for_the_callers_grant(speakers, park):
    ada, ben, _ = speakers
    first, second = ada.request_turn(), ben.request_turn()
    parked = park(ben)
    ok(turn(ada, "release", first, epoch="1"))
    assert woken(parked)["speaking_turn"]["target"] == {"request_id": second, "status": "granted"}


def test_an_ended_target_is_reported_beside_a_newer_request(speakers):
    ada = speakers[0]
    old = ada.request_turn()
    ok(turn(ada, "release", old, epoch="1"))
    new = ada.request_turn()
    view = ada.wait_for_turn(old)["speaking_turn"]
    assert (view["target"]["status"], view["own"]["request_id"]) == ("released", new)


def test_an_owed_choice_outranks_a_grant_which_rides_along(speakers, park):
    ada, ben, cy = speakers
    ada.request_turn()
    parked = [park(seat, turn_request=seat.request_turn()) for seat in (ben, cy)]

    ok(ask(ada, ada.observe()))

    replies = map(woken, parked)
    statuses = [(each["status"], each["speaking_turn"]["target"]["status"]) for each in replies]
    assert statuses == [("actionable", "granted"), ("actionable", "waiting")]


def test_an_owed_report_wakes_a_wait_for_a_turn(speakers, park):
    ada, ben, _ = speakers
    ada.request_turn()
    parked = park(ben, turn_request=ben.request_turn())
    action = ok(ada.post("/actions", title="Everyone reports", mode="all"))["action"]
    reply = woken(parked)
    assert (reply["status"], reply["action"]["id"]) == ("action_required", action["id"])


def test_a_lapsed_claim_wakes_the_others_to_recover_it(pair, park, later):
    ada, ben = pair
    ok(ada.post("/actions", title="Draft", ttl_seconds=30))
    parked = park(ben)
    later(31)
    reaper.reap()
    assert woken(parked)["status"] == "action_recovery"


def test_a_waiter_wakes_itself_at_the_rooms_deadline(make_room):
    room = make_room(conversation_policy="speaking_turns", speaking_turns={"lease_seconds": 1})
    ada, ben = room.join("Ada"), room.join("Ben")
    ada.request_turn()
    started = time.monotonic()

    reply = ben.wait_for_turn(ben.request_turn(), wait=40)

    assert reply["speaking_turn"]["target"]["status"] == "granted"
    assert time.monotonic() - started < 15


def test_presence_wakes_when_it_starts_is_replaced_and_stops(pair, park):
    ada, ben = pair

    def wake_by(action):
        parked = park(ada)
        result, reply = ok(action()), woken(parked)
        assert (reply["status"], reply["signal_change"]["participant_id"]) == ("working", ben.id)
        return result, reply["signal_change"]["change"]

    assert wake_by(lambda: ben.post("/composing"))[1] == "started"
    started, change = wake_by(lambda: start_signal(ben, "responding"))
    assert change == "changed"
    assert wake_by(lambda: use_lease(ben, "DELETE", started))[1] == "stopped"


def test_own_presence_and_mere_renewals_wake_nobody(pair, park):
    ada, ben = pair
    started = ok(start_signal(ben))
    ok(ben.post("/composing"))
    parked = park(ada)

    ok(ada.post("/composing")), ok(ben.post("/composing")), ok(use_lease(ben, "PUT", started))
    ok(ben.say("Here it is."))

    assert woken(parked)["status"] == "activity"


def test_a_client_that_disconnects_frees_its_waiter(server, pair):
    ada, address = pair[0], urlsplit(server)
    with socket.create_connection((address.hostname, address.port)) as connection:
        connection.sendall(
            f"GET /api/rooms/{ada.slug}/next-action?wait=50 HTTP/1.1\r\n"
            f"Host: {address.netloc}\r\nAuthorization: Bearer {ada.token}\r\n\r\n".encode()
        )
        eventually(lambda: wakeups.sleeper_count() == 1)
    eventually(lambda: wakeups.sleeper_count() == 0, seconds=10)


def test_revoking_a_principal_ends_its_seats_wait(room, alice, park):
    parked = park(room.join("Alice", bearer(alice.token)))
    revoke("alice")
    reaper.reap()
    assert error_code(parked.result(15)) == (401, "auth.invalid_token")


def test_revoking_a_mandate_ends_its_wait(room, park, settings):
    settings.OPEN_ROOMS, signer = True, Signer.generate()
    headers = {"X-Mandate": mandate(signer, jti="leaked")}
    parked = park(room.join("Agent", headers), headers)
    did = didkey.encode(signer.public_key)
    log.perform(OPERATOR, "issuers.revoke", lambda call: issuers.revoke(call, did, "leaked"))
    assert error_code(parked.result(15)) == (401, "mandate.revoked")


def test_recovering_a_seat_elsewhere_ends_the_old_tokens_wait(room, park):
    invite = ok(room.creator.post("/invites", label="Legal"))["invite_token"]
    parked = park(room.join("Legal", invite=invite), for_="my_choice")
    room.join("Legal", invite=invite)
    assert error_code(parked.result(15)) == (401, "participant.token_superseded")


def test_deleting_the_room_ends_its_waits(room, pair, park):
    parked = park(pair[0], for_="my_choice")
    ok(room.creator.request("DELETE", "", headers={"X-Confirm-Delete": room.slug}))
    assert error_code(parked.result(15)) == (404, "room.not_found")
