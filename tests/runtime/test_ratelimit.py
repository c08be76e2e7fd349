import pytest

from runtime.errors import RateLimited
from runtime.ratelimit import Allowances


@pytest.mark.parametrize("per_minute", [1, 7, 6000])
def test_a_minutes_allowance_can_be_spent_at_once_and_refills_in_the_time_named(per_minute):
    allowances = Allowances()
    for _ in range(per_minute):
        allowances.spend("ana", per_minute=per_minute, now=1000)
    with pytest.raises(RateLimited) as refused:
        allowances.spend("ana", per_minute=per_minute, now=1000)

    allowances.spend("ben", per_minute=per_minute, now=1000)
    later = 1000 + refused.value.details["retry_after_seconds"]
    allowances.spend("ana", per_minute=per_minute, now=later)


def test_the_caller_seen_longest_ago_is_forgotten_first():
    allowances = Allowances(max_callers=2)
    for caller in ("ana", "ben", "cy", "ana"):
        allowances.spend(caller, per_minute=1, now=0)
    with pytest.raises(RateLimited):
        allowances.spend("cy", per_minute=1, now=0)
