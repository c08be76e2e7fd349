import json
import subprocess
import sys

import pytest

from provenance.signing import Signer
from rooms.receipts import jws
from rooms.receipts.verify import verify_outcome
from tests.cast import ok
from tests.decisions.cast import AT_ONCE, signer, verify


@pytest.fixture
def outcome(jury):
    """Two decisions, the second settled by a seeded tie-break, and a conclusion."""
    seated = jury(mechanism="plurality", **AT_ONCE)
    seated.vote("pie", "pie")
    ok(seated.ask(question="Dinner?", options=["a", "b", "c"]))
    seated.vote("a", "b", "c")
    ok(seated.creator.post("/close", statement="Fed."))
    return seated.outcome()


def test_the_verify_command_recounts_a_saved_outcome(outcome, tmp_path):
    def exit_code():
        saved = tmp_path / "outcome.json"
        saved.write_text(json.dumps(outcome))
        command = [sys.executable, "manage.py", "verify", saved, "--key", signer().public_text]
        return subprocess.run(command, capture_output=True).returncode

    assert exit_code() == 0
    outcome["decisions"][0]["resolved_winner"] = "soup"
    assert exit_code() == 1


def test_the_form_that_the_grp_cli_saves_verifies_too(outcome):
    saved = {
        "slug": outcome["slug"],
        "outcome": {"question": "Dinner?", "winner": outcome["resolved_winner"]},
        "chain": {"decisions": outcome["decisions"], "conclusion": outcome["conclusion"]},
    }
    assert (verify(saved).problems, verify(saved).recounted) == ([], 2)
    saved["outcome"]["winner"] = "pie"
    assert verify(saved).problems


def test_another_key_verifies_nothing(outcome):
    report = verify_outcome(outcome, [Signer.generate().public_key])
    assert (report.receipts, len(report.problems)) == (0, 3)


@pytest.mark.parametrize(
    "tamper",
    [
        lambda saved: saved.update(resolved_winner="pie"),
        lambda saved: saved.update(slug="another"),
        lambda saved: saved.update(conclusion=None),
        lambda saved: saved.update(decisions=7),
        lambda saved: saved["resolution_payload"].update(cast_votes=9),
        lambda saved: saved["conclusion"].update(closing_statement="Starved."),
        lambda saved: saved["decisions"].pop(0),
        lambda saved: saved["decisions"].pop(),
        lambda saved: saved["decisions"].append(saved["decisions"][0]),
        lambda saved: saved["decisions"].append({"seq": 3, "resolved_winner": "cake"}),
        lambda saved: saved["decisions"][0].update(question="Breakfast?"),
        lambda saved: saved["decisions"][0].update(receipt_hash=[]),
        lambda saved: saved["decisions"][0].update(receipt_jws="a.b"),
        lambda saved: saved["decisions"][0].update(receipt_jws="é.é.é"),
    ],
)
def test_an_edited_outcome_does_not_verify(outcome, tamper):
    tamper(outcome)
    assert verify(outcome).problems


@pytest.mark.parametrize(
    ("forge", "problem"),
    [
        (lambda grp: grp["votes"][0].update(choice="soup"), "recount"),
        (lambda grp: grp["outcome"]["tallies"].update(soup=1), "recount"),
        (lambda grp: grp["votes"][0].update(agent_id=grp["votes"][1]["agent_id"]), "twice"),
        (lambda grp: grp["mechanism"].update(kind="dice"), "unknown mechanism"),
        (lambda grp: grp["mechanism"]["parameters"].update(quorum="most"), "quorum"),
        (lambda grp: grp.pop("outcome"), "outcome"),
    ],
)
def test_a_well_signed_receipt_that_does_not_add_up_fails(outcome, forge, problem):
    entry = outcome["decisions"][0]
    claims = jws.verified_claims(entry["receipt_jws"], [signer().public_key])
    forge(claims["grp"])
    forged = jws.sign(claims, signer())
    entry.update(receipt_jws=forged, receipt_hash=jws.receipt_hash(forged))
    [found] = verify(outcome).problems
    assert problem in found
