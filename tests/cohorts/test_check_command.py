import json
import os
import re
import subprocess
import time
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from cohorts.models import Change
from provenance import authority
from provenance.signing import Signer
from tests.cohorts.team import lower_to_warn, set_policy
from tests.servers import MANAGE, free_port

ADA, BEN, HANA = "ada@example.com", "ben@example.com", "hana@example.com"


@pytest.fixture
def arguments(server):
    command = f"cohort check --url {server} --workspace web --change pr-1 --base main"
    return command.split()


@pytest.fixture
def check(arguments, team, checkout, monkeypatch):
    """Runs the command, and returns its error (None for exit 0) and its output."""
    monkeypatch.chdir(checkout.path)
    monkeypatch.setenv("COORDINATION_TOKEN", team.ci.token)

    def run(*options):
        output = StringIO()
        try:
            call_command(*arguments, *options, stdout=output)
        except CommandError as error:
            return str(error), output.getvalue()
        return None, output.getvalue()

    return run


def verdicts(output):
    return " ".join(re.findall(r"^ *I\d .*?  (pass|FAIL|n/a)", output, re.MULTILINE))


def test_the_command_seals_from_a_checkout_with_no_database(arguments, team, checkout, tmp_path):
    def run(*command):
        env = {"PATH": os.environ["PATH"], "COORDINATION_TOKEN": team.ci.token}
        return subprocess.run(
            [*MANAGE, *command], cwd=checkout.path, env=env, capture_output=True, text=True
        )

    team.open()
    checkout.commit(ADA, {"a.py": "a"})
    failed = run(*arguments)
    head = checkout.commit(BEN.upper(), {"b.py": "b"})
    passed = run(*arguments, "--save", tmp_path / "seal.json")

    assert (failed.returncode, verdicts(failed.stdout)) == (1, "pass pass FAIL pass n/a pass pass")
    assert "I3" in failed.stderr
    assert (passed.returncode, verdicts(passed.stdout)) == (0, "pass pass pass pass n/a pass pass")
    assert (team.get()["sealed"], team.get()["head"]) == (True, head)
    assert head in json.dumps(json.loads((tmp_path / "seal.json").read_text())["result"])
    key = authority.now().authority.signer.public_text
    assert run("verify", tmp_path / "seal.json", "--key", key).returncode == 0
    assert checkout.git("status", "--porcelain", "--ignored") == ""
    assert not (checkout.path / "data").exists()


def test_it_can_be_run_again_after_a_push_and_a_rebase(check, team, checkout):
    team.open()
    checkout.commit(ADA, {"a.py": "a"})
    checkout.commit(BEN, {"b.py": "b"})
    assert check()[0] is None
    assert check()[0] is None

    checkout.commit("stranger@example.com", {"c.py": "c"})
    error, output = check()
    assert "I7" in error
    assert "stranger@example.com" in output

    checkout.git("reset", "--hard", "HEAD~")
    checkout.commit_on_main("stranger@example.com", {"d.py": "d"})
    checkout.git("rebase", "main")
    assert check()[0] is None
    assert team.get()["head"] == checkout.git("rev-parse", "HEAD")
    assert team.get()["commits"] == {"attested": 2, "asserted": 0}


def test_a_member_who_only_merged_the_base_has_not_contributed(check, team, checkout):
    team.open()
    checkout.commit(ADA, {"a.py": "a"})
    checkout.commit_on_main(BEN, {"b.py": "b"})
    checkout.git("merge", "main", author=BEN)

    assert "I3" in check()[0]


def test_documentation_is_exempt_but_code_renamed_into_docs_is_not(check, checkout):
    checkout.commit("anyone@example.com", {"docs/[red]guide.md": "text"})
    assert "I2" in check()[0]
    assert verdicts(check("--exempt", "docs-only")[1]) == "pass n/a n/a n/a pass pass n/a"

    checkout.git("mv", "src/app.py", "docs/app.md")
    checkout.commit("anyone@example.com", {})
    error, output = check("--exempt", "docs-only")

    assert "I5" in error
    assert "src/app.py" in output


def test_a_range_that_lacks_only_approval_is_left_for_the_human(check, team, checkout):
    set_policy(require_human=True)
    team.open("ada", "hana")
    checkout.commit(ADA, {"a.py": "a"})
    checkout.commit(HANA, {"b.py": "b"})

    error, output = check()

    assert "I2" in error
    assert "/admin/cohorts/change/?workspace=web&name=pr-1" in output
    assert Change.objects.get().status == "awaiting_approval"


def test_warn_mode_exits_zero_and_flags_the_change(check, team, checkout):
    lower_to_warn()
    checkout.commit(ADA, {"a.py": "a"})

    error, output = check()

    assert error is None
    assert "FAIL" in output
    assert (team.get()["sealed"], team.get()["flagged"]) == (False, True)


def test_a_thousand_commits_take_seconds(check, team, checkout):
    team.open()
    checkout.commit_many(1000, [ADA, BEN])
    started = time.monotonic()

    error, output = check()

    assert error is None
    assert "1,000 commits" in output
    assert time.monotonic() - started < 30


def test_mistakes_in_the_set_up_are_named(check, team, monkeypatch):
    monkeypatch.setattr("coordination.client.transport.RETRY_DELAYS", ())

    assert "names no commit" in check("--base", "missing")[0]
    assert "Cannot reach" in check("--url", f"http://127.0.0.1:{free_port()}")[0]
    assert "does not verify" in check("--key", Signer.generate().public_text)[0]
    monkeypatch.setenv("COORDINATION_TOKEN", team.ada.token)
    assert "attest:workspace/web" in check()[0]
    monkeypatch.setenv("COORDINATION_TOKEN", "wrong")
    assert "unknown or revoked" in check()[0]
    monkeypatch.delenv("COORDINATION_TOKEN")
    assert "Set COORDINATION_TOKEN" in check()[0]
