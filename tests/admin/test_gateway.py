import pytest

from coordination.admin.sections import url_of
from coordination.models import GatewayAgent
from provenance import transparency
from provenance.models import Manifest, Principal, Record, Stop
from tests.a2a import scenario_agent
from tests.a2a.calling import Caller, keys_of, message, refusal, state
from tests.admin.pages import register, submit, words

SECRET = "the-agents-own-token"


@pytest.fixture(scope="module")
def upstream():
    with scenario_agent.running() as agent:
        yield agent


@pytest.fixture
def carol(operator, upstream, enrol, http):
    """A caller of `echo`, which the operator has put behind the gateway."""
    fields = {"name": "echo", "url": upstream.url, "token": SECRET, "timeout_seconds": 60}
    submit(operator, url_of(GatewayAgent, "add"), **fields)
    return Caller(enrol("carol", grants=["delegate:agent/echo"]), keys_of(http), "/a2a/agents/echo")


def test_an_agent_is_served_until_it_is_removed_and_its_token_is_never_shown(operator, carol):
    assert state(carol.start()) == "COMPLETED"
    assert SECRET not in operator.get(url_of(GatewayAgent)).text
    assert not any(SECRET.encode() in bytes(record.body) for record in Record.objects.all())

    submit(operator, url_of(GatewayAgent.objects.get(), "remove"))

    assert refusal(carol.rpc("SendMessage", message=message()))[1] == "agent.removed"


@pytest.mark.parametrize("everything", [False, True])
def test_a_stop_cancels_running_tasks(operator, carol, everything):
    task_id, _ = carol.hold()

    url = url_of(Stop, "add") if everything else url_of(Principal.objects.get(), "stop")
    submit(operator, url, reason="Runaway")

    assert state(carol.get(task_id)) == "CANCELED"
    assert refusal(carol.rpc("SendMessage", message=message()))[1] == "operator.stopped"


def test_an_agents_output_counts_for_its_system_and_can_be_overridden(officer, carol):
    carol.start()
    transparency.advance()
    output = Manifest.objects.filter(operation="gateway.update").last()

    assert "Override" in words(officer.get(url_of(output)))
    submit(officer, url_of(output, "override"), reason="Wrong")

    assert "Outputs overridden 1" in words(officer.get(register(officer, gateways=["echo"])))
