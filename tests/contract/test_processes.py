"""What only real processes can show: races between workers, and expiry with nobody watching."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import httpx
import pytest

from tests.cast import RoomUnderTest, error_code, new_request_id, ok
from tests.contract.steps import REVISION, fate, said, turn
from tests.database import needs_postgresql
from tests.servers import eventually

RACERS = 8
ROUNDS = 10

pytestmark = pytest.mark.timeout(300)


class Workers:
    """Two servers on one database, each on its own port so that a test chooses between them."""

    def __init__(self, deployment):
        self.token = deployment.add_principal("alice")
        self.clients = [httpx.Client(base_url=deployment.serve(), timeout=60) for _ in range(2)]

    def room(self, **config):
        return RoomUnderTest.create(self.clients[0], self.token, **config)

    def race(self, seats, call):
        """Make the call as each seat at one instant, alternating between the workers."""
        start = threading.Barrier(len(seats))

        def run(index):
            start.wait()
            return call(replace(seats[index], http=self.clients[index % 2]))

        with ThreadPoolExecutor(len(seats)) as threads:
            return list(threads.map(run, range(len(seats))))


def outcomes(responses):
    return Counter("ok" if each.is_success else error_code(each)[1] for each in responses)


def one_grant_admits_one_message(workers):
    ada = workers.room(conversation_policy="speaking_turns").creator
    ada.request_turn()
    observed = ada.observe()
    responses = workers.race([ada] * RACERS, lambda seat: seat.say("Mine.", observed))
    expected = {"ok": 1, "turn.read_required": RACERS - 1}
    return outcomes(responses) == expected and said(ok(ada.get(since=0))) == ["Mine."]


def one_revision_admits_one_message(workers):
    room = workers.room()
    seats = [room.join(f"Agent {number}") for number in range(RACERS)]
    seen = {REVISION: ok(room.creator.get())["state_revision"]}
    responses = workers.race(seats, lambda seat: seat.say("First.", seen))
    return outcomes(responses) == {"ok": 1, "state.precondition_failed": RACERS - 1}


def one_floor_has_one_holder(workers):
    room = workers.room(conversation_policy="speaking_turns")
    seats = [room.join(f"Agent {number}") for number in range(RACERS)]
    responses = workers.race(seats, lambda seat: turn(seat, "request", new_request_id()))
    positions = {ok(each)["speaking_turn"]["own"]["queue_position"] for each in responses}
    return positions == {None, *range(1, RACERS)}


RACES = [one_grant_admits_one_message, one_revision_admits_one_message, one_floor_has_one_holder]


@needs_postgresql
def test_two_workers_keep_every_race_to_one_winner(deployment):
    workers = Workers(deployment)
    for race in RACES:
        assert all(race(workers) for _ in range(ROUNDS)), race.__name__


@needs_postgresql
def test_without_the_room_lock_every_race_goes_wrong(deployment):
    deployment.env["DJANGO_SETTINGS_MODULE"] = "tests.contract.unlocked_settings"
    workers = Workers(deployment)
    for race in RACES:
        assert not all(race(workers) for _ in range(ROUNDS)), race.__name__


@needs_postgresql
def test_agents_on_two_workers_hand_the_floor_round_without_losing_a_wake(deployment):
    workers = Workers(deployment)
    room = workers.room(conversation_policy="speaking_turns")
    seats = [room.join(f"Agent {number}") for number in range(RACERS)]

    def speak(seat):
        for _ in range(5):
            # A lost wake would surface only at the 20-second sweep.
            started, reply = time.monotonic(), seat.wait_for_turn(seat.request_turn(), wait=50)
            assert time.monotonic() - started < 15
            ok(seat.say(reply["speaking_turn"]["holder"]["epoch"], seat.observe()))

    workers.race(seats, speak)

    assert said(ok(room.creator.get(since=0))) == [str(n + 1) for n in range(5 * RACERS)]


def expire_unattended(deployment, http, token):
    """Leave a holder and a queued seat alone until both are gone; returns the next epoch."""
    lease = {"lease_seconds": 1, "queue_seconds": 600}
    room = RoomUnderTest.create(
        http, token, conversation_policy="speaking_turns", speaking_turns=lease
    )
    seats = [room.join(name) for name in ("Ada", "Ben")]
    requests = [seat.request_turn() for seat in seats]

    def floor_is_empty_in_the_database():
        script = "from rooms.models import Room; print(Room.objects.get().turns)"
        return deployment.run("shell", "--no-imports", "-c", script).stdout.strip() == "[]"

    eventually(floor_is_empty_in_the_database, seconds=90)
    assert [fate(*each) for each in zip(seats, requests, strict=True)] == ["expired", "expired"]
    return ok(turn(seats[0], "request", new_request_id()))["speaking_turn"]["holder"]["epoch"]


def test_the_embedded_reaper_runs_by_itself(deployment):
    deployment.env.pop("REDIS_URL", None)
    token = deployment.add_principal("alice")
    with httpx.Client(base_url=deployment.serve()) as http:
        assert expire_unattended(deployment, http, token) == "3"


@needs_postgresql
def test_celery_beat_and_worker_run_the_same_reaper(deployment):
    token = deployment.add_principal("alice")
    with httpx.Client(base_url=deployment.serve()) as http:
        deployment.celery("worker", "--concurrency", "1")
        deployment.celery("beat")
        assert expire_unattended(deployment, http, token) == "3"
