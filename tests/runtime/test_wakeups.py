import asyncio
import time

from runtime import background, wakeups
from runtime.wakeups import Sleep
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
