from concurrent.futures import ThreadPoolExecutor

import pytest

from runtime import background, wakeups
from tests.servers import eventually


@pytest.fixture
def pair(room):
    return room.join("Ada"), room.join("Ben")


@pytest.fixture
def speakers(turn_room):
    return turn_room.join("Ada"), turn_room.join("Ben"), turn_room.join("Cy")


@pytest.fixture
def park(server, monkeypatch):
    """`park(seat, **query)` starts a wait, and returns its future response once it has parked."""
    # Neither the sweep nor the link's watchdog may stand in for a wake-up that was never sent.
    monkeypatch.setattr(wakeups, "SWEEP_SECONDS", 60)
    monkeypatch.setattr(wakeups._hub, "wake_all", lambda: None)
    threads = ThreadPoolExecutor(16)

    def start(seat, headers=None, **query):
        already = wakeups.sleeper_count()
        query["for"] = query.pop("for_", "activity")
        future = threads.submit(seat.get, "/next-action", headers, **{"wait": 40, **query})
        eventually(lambda: future.done() or wakeups.sleeper_count() > already)
        assert not future.done(), future.result().text
        return future

    yield start
    monkeypatch.undo()
    background.loop().call_soon_threadsafe(wakeups.close)
    threads.shutdown()
    background.loop().call_soon_threadsafe(setattr, wakeups._hub, "closing", False)
