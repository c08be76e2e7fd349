"""The gateway in real processes: the command, a crash, and more than one worker."""

import httpx
import pytest

from tests.a2a.calling import Caller, keys_of, message, reason, state
from tests.cast import A2AAgent
from tests.database import needs_postgresql
from tests.servers import eventually, free_port


@pytest.fixture
def token(deployment, upstream):
    added = deployment.run("agent", "add", "echo", "--url", upstream.url)
    assert "/a2a/agents/echo" in added.stdout, added.stderr
    return deployment.add_principal("carol", "--grant", "delegate:agent/echo")


def caller(http, token):
    return Caller(A2AAgent(http, "carol", token, None), keys_of(http), "/a2a/agents/echo")


def test_after_a_crash_a_task_is_picked_up_again_or_failed(deployment, upstream, token):
    port = free_port()
    with httpx.Client(base_url=deployment.serve(port=port), timeout=30) as http:
        carol = caller(http, token)
        known, text = carol.hold()
        unnamed = carol.start(message("late-start", "never"), returnImmediately=True)["id"]
        eventually(lambda: len(upstream.calls) == 2)

        deployment.processes[0].kill()
        deployment.processes[0].wait()
        upstream.release(text)
        deployment.serve(port=port)

        assert len(carol.until(known, "COMPLETED", 60)["artifacts"][0]["parts"]) == 2
        assert reason(carol.until(unnamed, "FAILED", 60)) == "gateway.interrupted"
    assert len(upstream.received("SendStreamingMessage")) == 2
    checked = deployment.run("log", "check")
    assert checked.returncode == 0, checked.stdout + checked.stderr


@needs_postgresql
def test_a_subscriber_sees_what_another_worker_wrote(deployment, upstream, token):
    with (
        httpx.Client(base_url=deployment.serve(), timeout=15) as first,
        httpx.Client(base_url=deployment.serve(), timeout=15) as second,
    ):
        task_id, text = caller(first, token).hold()
        with caller(second, token).stream("SubscribeToTask", id=task_id) as replies:
            next(replies)
            upstream.release(text)
            chunk, ending = (reply["result"] for reply in replies)

    assert chunk["artifactUpdate"]["artifact"]["parts"] == [{"text": "two"}]
    assert state(ending["statusUpdate"]) == "COMPLETED"
