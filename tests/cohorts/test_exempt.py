import pytest

from tests.cohorts.team import CHANGE, authored, range_of, set_policy, violation, witnesses


def exempt(team, *paths, reason="docs-only"):
    return team.ci.send("cohorts.exempt", **CHANGE, reason=reason, paths=paths)


def test_a_documentation_change_is_sealed_without_a_cohort(team):
    set_policy(require_human=True)

    assert set(witnesses(exempt(team, "README.md"))) == {"I5", "I6"}
    sealed = team.seal()

    assert sealed["sealed"]
    passed = {name for name, verdict in sealed["verdicts"].items() if verdict != "not_applicable"}
    assert passed == {"I1", "I5", "I6"}


def test_only_ci_may_claim_an_exemption(team):
    reply = team.ada.send("cohorts.exempt", **CHANGE, reason="docs-only", paths=["README.md"])

    assert reply["error"]["code"] == -32005


@pytest.mark.parametrize("paths", [[], ["a.md", "app.py"], ["AGENTS.md"], ["docs/../app.md"]])
def test_the_classifier_must_agree_on_every_path(team, paths):
    assert violation(team.ci, "cohorts.exempt", reason="docs-only", paths=paths) == "I5"


def test_an_exemption_answers_for_commits_recorded_before_and_after_it(team):
    fanout = team.open()
    exempt(team, "README.md")
    assert violation(team.ada, "cohorts.commit", fanout=fanout, **authored("ada")) == "I5"

    team.finish()
    assert violation(team.ci, "cohorts.exempt", reason="docs-only", paths=["README.md"]) == "I5"


def test_an_exemption_does_not_stretch_to_the_code_in_a_later_range(team):
    exempt(team, "README.md")

    assert violation(team.ci, "cohorts.seal", range=range_of(authored("ada"))) == "I5"


def test_a_range_that_outgrows_its_exemption_falls_back_on_the_cohort(team):
    team.open()
    team.seal(authored("ada", "README.md"), exempt="docs-only")

    assert violation(team.ci, "cohorts.seal", range=range_of(authored("ada"))) == "I3"
    assert team.seal(authored("ada"), authored("ben"))["exemption"] is None


def test_an_operators_rule_is_checked_again_at_the_seal(team):
    set_policy(exemption_rules={"translations": ["locale/*.po"]})
    assert "result" in exempt(team, "locale/de.po", reason="translations")

    set_policy()

    assert violation(team.ci, "cohorts.seal") == "I5"
