"""Each example, and the demo, run as a user would run them."""

import re
import subprocess
import sys
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import httpx
import pytest

from coordination.client.a2a import advertised_key
from provenance.signing import Signer
from tests.servers import admin_session, eventually, free_port, needs_programs

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def url(deployment):
    # Without Redis the server runs its own jobs, as it does under `make run`.
    deployment.env.pop("REDIS_URL", None)
    return deployment.serve("--open")


@pytest.fixture
def run(deployment):
    def run_example(name, *arguments):
        program = sys.executable if name.endswith(".py") else "bash"
        command = [program, EXAMPLES / name, *arguments]
        return subprocess.run(command, env=deployment.env, capture_output=True, text=True)

    return run_example


def test_the_demo_plays_twice_and_leaves_a_sound_log(deployment, url):
    for played in deployment.run("demo"), deployment.run("demo", "--url", url):
        assert played.returncode == 0, played.stderr
        for line in ("receipt: Monday", "action is completed", "gets -32005", "Sealed", "(proved)"):
            assert line in played.stdout
        assert played.stdout.endswith(f"{url}/admin/provenance/manifest/\n")

    links = re.findall(r"\S+/admin/\S+", played.stdout)
    with admin_session(url) as browser:
        room, row, _ = (browser.get(link).text for link in links)
    assert "When do we ship?" in room
    assert "Signature valid" in row
    assert deployment.run("log", "check").returncode == 0


def test_the_demo_says_when_there_is_no_server(deployment):
    played = deployment.run("demo", "--url", f"http://127.0.0.1:{free_port()}")

    [line] = played.stderr.splitlines()
    assert line.endswith("Is the server running?")
    assert list(deployment.directory.iterdir()) == []


def test_each_debater_answers_the_one_before(url, run):
    said = [line.split(": ", 1) for line in run("debate.py", url).stdout.splitlines()]

    assert sorted(who for who, _ in said) == ["Ada", "Ada", "Ben", "Ben", "Cy", "Cy"]
    for (before, _), (_, remark) in pairwise(said):
        assert remark.startswith(f"I hear {before},")


@needs_programs("bash", "curl", "jq")
def test_curl_takes_a_turn(url, run):
    status, header, transcript = run("turn.sh", url).stdout.splitlines()

    assert (status, transcript) == ("granted", "Ada: Noodles?")
    assert header.lower().startswith("provenance-manifest: ey")


def test_an_sdk_agent_answers_through_the_gateway_and_the_sdk_client_verifies(deployment, url, run):
    port = free_port()
    deployment.start(sys.executable, EXAMPLES / "sdk_agent.py", str(port))

    def is_up():
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/.well-known/agent-card.json").is_success

    eventually(is_up)
    deployment.run("agent", "add", "shouter", "--url", f"http://127.0.0.1:{port}")
    token = deployment.add_principal("alice", "--grant", "delegate:agent/shouter")

    trusting = run("sdk_caller.py", url, token, advertised_key(url))
    doubting = run("sdk_caller.py", url, token, Signer.generate().public_text)

    assert trusting.stdout == "HELLO\n", trusting.stderr
    assert doubting.stdout == ""
    assert "names a different key" in doubting.stderr
