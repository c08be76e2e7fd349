import pytest

from cohorts import policies
from cohorts.entries import Mode
from cohorts.models import Change, CooperationRow
from runtime import clock
from runtime.errors import Invalid
from tests.cohorts.team import CHANGE, authored, lower_to_warn, range_of, set_policy, violation

ALONE = range_of(authored("ada"))


def test_warn_never_yields_a_seal_even_when_every_rule_holds(team):
    lower_to_warn()
    team.finish()

    report = team.seal()

    assert (report["sealed"], report["flagged"], report["mode"]) == (False, True, "warn")


def test_a_failure_is_still_refused_and_ci_can_then_flag_it(team):
    lower_to_warn()
    assert violation(team.ci, "cohorts.seal", range=ALONE) == "I2"

    report = team.ci.do("cohorts.flag", **CHANGE, range=ALONE)

    assert (report["sealed"], report["verdicts"]["I2"]) == (False, "fail")
    assert Change.objects.get().flagged


def test_nothing_can_be_flagged_through_under_a_strict_policy(team):
    assert violation(team.ci, "cohorts.flag", range=ALONE) == "I6"


def test_a_strict_fanout_stays_strict_under_a_warn_policy(team):
    lower_to_warn()
    team.finish(mode="strict")

    assert violation(team.ci, "cohorts.flag", range=ALONE) == "I6"
    assert team.seal()["sealed"]


def test_warn_ends_at_its_expiry_and_the_return_to_strict_is_logged_once(team, later):
    lower_to_warn(seconds=60)
    team.finish(mode="warn")
    later(61)

    assert violation(team.ci, "cohorts.seal") == "I6"
    assert violation(team.ci, "cohorts.flag", range=ALONE) == "I6"
    policies.log_expiries()
    policies.log_expiries()

    assert team.get()["verdicts"]["I6"] == "fail"
    changed_by = CooperationRow.objects.filter(kind="mode_change").order_by("rev")
    assert [row.recorded_by for row in changed_by] == ["user:admin", "system:cohorts"]


@pytest.mark.parametrize(
    ("reason", "days"), [(" ", 1), ("Trial", None), ("Trial", -1), ("Trial", 91)]
)
def test_lowering_needs_a_reason_and_a_near_expiry(db, reason, days):
    until = days and clock.now_ms() + days * 86_400_000

    with pytest.raises(Invalid, match="expiry"):
        set_policy(mode=Mode.WARN, warn_reason=reason, warn_until_ms=until)
