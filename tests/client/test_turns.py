import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from coordination.client import ConversationChanged, Host, NotVerified, Refused, TurnEnded
from coordination.client.a2a import advertised_key
from provenance.signing import Signer
from runtime import wakeups
from tests.servers import eventually


@pytest.fixture
def host(server, alice):
    with Host(server, alice.token, server_key=advertised_key(server)) as connected:
        yield connected


def seats(host, **config):
    ada = host.create_room("Release planning", name="Ada", **config)
    return ada, host.join(ada.slug, name="Ben")


def holder(room):
    return room.get("")["speaking_turn"]["holder"]


def test_a_turn_waits_for_the_floor_and_shows_what_was_said_meanwhile(host):
    ada, ben = seats(host)

    def answer():
        with ben.turn() as turn:
            return turn.discuss(f"You said: {turn.messages[-1].said}")

    with ThreadPoolExecutor() as threads:
        with ada.turn() as turn:
            answering = threads.submit(answer)
            eventually(wakeups.sleeper_count)
            turn.discuss("Friday?")
        assert answering.result().manifest["acting_agent"] == "agent:alice"

    assert [message.said for message in ada.read()] == ["Friday?", "You said: Friday?"]


def test_an_error_in_the_block_releases_the_floor(host):
    ada, _ = seats(host)

    with pytest.raises(ZeroDivisionError), ada.turn():
        raise ZeroDivisionError

    assert holder(ada) is None


def test_giving_up_leaves_the_queue(host):
    ada, ben = seats(host)

    with ada.turn(), pytest.raises(TimeoutError), ben.turn(timeout=0.1):
        pass

    assert holder(ada) is None


def test_a_slow_speaker_keeps_the_floor_past_its_lease(host):
    ada, _ = seats(host, speaking_turns={"lease_seconds": 2})

    with ada.turn() as turn:
        time.sleep(2.5)
        assert turn.discuss("Still here.").body["ok"]


def test_a_turn_that_has_expired_says_so(host, later):
    ada, _ = seats(host)

    with ada.turn() as turn:
        later(601)
        with pytest.raises(TurnEnded, match="expired"):
            turn.discuss("Too late.")


def test_a_turn_is_one_contribution(host):
    ada, _ = seats(host)

    with ada.turn() as turn:
        turn.discuss("One.")
        with pytest.raises(TurnEnded, match="completed"):
            turn.discuss("Two.")


def test_a_changed_conversation_is_surfaced_and_the_turn_kept(host):
    ada, ben = seats(host, early_close=True, settle_window=0)
    with ada.turn() as turn:
        turn.ask("When?", ["Friday", "Monday"])

    with ben.turn() as turn:
        ada.choose("Friday")
        ben.choose("Friday")
        with pytest.raises(ConversationChanged):
            turn.discuss("I prefer Monday.")
        turn.discuss("Friday it is.")

    assert [message.said for message in ada.read()] == ["Friday it is."]


def test_a_refusal_carries_its_code(host):
    with pytest.raises(Refused) as refusal:
        host.join("no-such-room", name="Ada")

    assert refusal.value.code == "room.not_found"


def test_another_servers_key_fails(server, alice):
    stranger = Signer.generate().public_text

    with Host(server, alice.token, server_key=stranger) as host, pytest.raises(NotVerified):
        host.create_room("Anything", name="Ada")
