import re
from datetime import UTC, datetime, timedelta

import pytest

from cohorts import policies
from cohorts.models import Change, Policy
from coordination.admin.sections import url_of
from provenance import authority, erasure, integrity, records
from provenance.models import Principal
from tests.cast import OPERATOR
from tests.cohorts.team import CHANGE, authored, range_of, revoke, set_policy, violation, witnesses

COMMITS = [authored("ada", "<script>.py"), authored("hana")]
STRICT = {"workspace": "web", "mode": "strict"}


@pytest.fixture
def hana(team, login):
    """A human member's login, with no role."""
    client = login("hana.login")
    Principal.objects.filter(name="hana").update(user=client.user)
    return client


@pytest.fixture
def change(team):
    set_policy(require_human=True)
    team.open("ada", "hana")
    team.ci.do("cohorts.submit", **CHANGE, range=range_of(*COMMITS))
    return Change.objects.get()


def approval_form(client, change):
    match = re.search(r'name="commits_sha" value="(\w+)"', client.get(url_of(change)).text)
    return match and {"commits_sha": match[1]}


def test_a_human_approves_by_logging_in_and_the_approval_witnesses_i2(team, hana, change):
    assert violation(team.ci, "cohorts.seal") == "I2"

    assert hana.post(url_of(change, "approve"), approval_form(hana, change)).status_code == 302

    reply = team.ci.send("cohorts.seal", **CHANGE, range=range_of(*COMMITS))
    assert witnesses(reply)["I2"].startswith("coop:approval/")
    assert "hana approved exactly these commits" in hana.get(url_of(change)).text


def test_an_approval_does_not_cover_a_later_push(team, hana, change):
    hana.post(url_of(change, "approve"), approval_form(hana, change))

    longer = range_of(*COMMITS, authored("ada", "late.py"))

    assert violation(team.ci, "cohorts.seal", range=longer) == "I2"


def test_a_push_between_looking_and_clicking_is_not_approved(team, hana, change):
    seen = approval_form(hana, change)
    team.ci.do("cohorts.submit", **CHANGE, range=range_of(*COMMITS, authored("ada", "late.py")))

    assert "have changed since you saw them" in hana.post(url_of(change, "approve"), seen).text
    assert violation(team.ci, "cohorts.seal") == "I2"


def test_erasing_a_person_reaches_the_approval_that_their_login_gave(hana, change):
    hana.post(url_of(change, "approve"), approval_form(hana, change))
    address = change.rows.get(kind="approval").address

    erasure.erase(OPERATOR, erasure.Subject("person", "hana"), "Asked to")

    assert records.at(address, authority.now().rev) is None
    assert not change.rows.filter(kind="approval").exists()
    assert integrity.check().findings == []


def test_a_last_commit_that_cites_something_leaves_the_change_awaiting_approval(team):
    set_policy(require_human=True)
    fanout = team.open("ada", "hana")
    team.commit(team.hana, fanout)

    team.commit(team.ada, fanout, refs=[team.open("ada", "hana", change="pr-0")])

    assert Change.objects.get(name="pr-1").status == "awaiting_approval"


def test_nobody_else_can_approve(team, hana, change, superuser, enrol):
    seen = approval_form(hana, change)

    assert approval_form(superuser, change) is None
    assert superuser.post(url_of(change, "approve"), seen).status_code == 403
    enrol("root", is_human=True)
    Principal.objects.filter(name="root").update(user=superuser.user)
    assert "Only an active human member" in superuser.post(url_of(change, "approve"), seen).text
    assert team.hana.send("cohorts.approve", **CHANGE, **seen)["error"]["code"] == -32602
    revoke("hana")
    assert hana.post(url_of(change, "approve"), seen).status_code == 403
    assert not change.rows.filter(kind="approval").exists()


def test_a_person_with_no_role_sees_only_their_own_changes(team, hana, login):
    team.open("ada", "hana", change="theirs")
    team.open(change="not-theirs")

    listed = hana.get(url_of(Change)).context["page"].rows

    assert [each.name for each in listed] == ["theirs"]
    assert hana.get(url_of(Change.objects.get(name="not-theirs"))).status_code == 404
    assert login("stranger").get(url_of(Change)).status_code == 403


def test_the_page_shows_seven_verdicts_and_paths_as_text(change, auditor):
    page = auditor.get(url_of(change)).text

    assert re.findall(r">(Pass|Fail|Not applicable)<", page) == [
        *("Pass", "Fail", "Pass", "Pass", "Not applicable", "Pass", "Pass")
    ]
    assert "coop:commit/web/" in page
    assert "&lt;script&gt;.py" in page


def test_an_operator_adds_and_edits_a_policy(team, operator):
    rules = "translations: locale/*.po\r\n\r\ntranslations: po files/*"
    operator.post(url_of(Policy, "new"), STRICT | {"require_human": "on", "exemption_rules": rules})

    terms = policies.terms_at("web", authority.now().rev)
    assert terms.exemption_rules == {"translations": ["locale/*.po", "po files/*"]}
    assert violation(team.ada, "cohorts.open", members=["ada", "ben"]) == "I2"
    edit = url_of(Policy.objects.get(), "edit")
    assert "translations: po files/*" in operator.get(edit).text
    assert "already has a policy" in operator.post(url_of(Policy, "new"), STRICT).text

    assert "needs a reason and an expiry" in operator.post(edit, {"mode": "warn"}).text
    until = datetime.now(UTC).date() + timedelta(days=7)
    operator.post(edit, {"mode": "warn", "warn_reason": "Trial", "warn_until": until})
    team.open(mode="warn")
    assert "Warn" in operator.get(url_of(Policy)).text


@pytest.mark.parametrize("rules", ["locale/*.po", "docs-only: *", "Two words: *"])
def test_a_malformed_rule_is_refused(operator, rules):
    page = operator.post(url_of(Policy, "new"), STRICT | {"exemption_rules": rules})

    assert page.context["form"].errors
    assert not Policy.objects.exists()


def test_an_auditor_cannot_edit_a_policy(auditor):
    assert auditor.post(url_of(Policy, "new"), STRICT).status_code == 403
