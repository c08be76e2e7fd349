import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from provenance import authority
from runtime import background, pool, wakeups
from runtime.wakeups import Sleep
from tests.cast import add_principal
from tests.servers import eventually, wake_delivered


def test_a_wake_between_the_check_and_the_sleep_is_not_lost(server):
    checks = []

    def check():
        checks.append(time.monotonic())
        if len(checks) > 1:
            return "seen"
        with wake_delivered("topic"):
            wakeups.wake(["topic"])
        return Sleep(["topic"], 15)

    waiting = asyncio.run_coroutine_threadsafe(wakeups.until(check), background.loop())

    assert waiting.result(timeout=10) == "seen"


def test_a_cancelled_sleeper_is_forgotten(server):
    sleeping = wakeups.until(lambda: Sleep(["topic"], 15))
    waiting = asyncio.run_coroutine_threadsafe(sleeping, background.loop())
    eventually(wakeups.sleeper_count)

    waiting.cancel()

    assert eventually(lambda: wakeups.sleeper_count() == 0)


def test_a_check_that_used_an_older_reading_of_the_head_is_repeated(server):
    def check():
        return authority.now().rev or Sleep(["topic"], 15)

    def overtaken_in_the_queue():
        with ThreadPoolExecutor() as elsewhere, wake_delivered("topic"):
            elsewhere.submit(add_principal, "alice").result()
            wakeups.wake(["topic"])
        return wakeups.attempt(check)

    async def wait():
        stale = await pool.run(overtaken_in_the_queue)
        assert isinstance(stale, Sleep)
        return await wakeups.until(check, stale)

    assert asyncio.run_coroutine_threadsafe(wait(), background.loop()).result(timeout=10) == 1


def test_the_subscription_outlasts_a_month(server, monkeypatch):
    month = 30 * 24 * 60 * 60
    monkeypatch.setattr("channels.layers.time", SimpleNamespace(time=lambda: time.time() + month))
    with wake_delivered("topic"):
        wakeups.wake(["topic"])
