import socket

import httpx
import pytest

from coordination.a2a.gateway import agents
from coordination.models import Heartbeat
from runtime import clock
from tests.a2a import scenario_agent
from tests.bad_input.scene import Scene
from tests.cast import OPERATOR
from tests.receiver import receiver

# An answer that takes longer counts as a hang.
PATIENCE_SECONDS = 30


@pytest.fixture(autouse=True)
def _nothing_is_dialled(monkeypatch):
    """Generated URLs may be stored, but no test here runs a delivery or lets a name resolve."""
    asked, resolve = [], socket.getaddrinfo

    def only_loopback(host, *arguments, **options):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            asked.append(host)
            raise socket.gaierror("no name resolves in these tests")
        return resolve(host, *arguments, **options)

    def no_client(*_):
        asked.append("an outbound client")
        raise httpx.ConnectError("nothing is dialled in these tests")

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    monkeypatch.setattr("runtime.outbound.Guard.pinned", no_client)
    yield
    assert asked == []


@pytest.fixture
def http(server):
    """Without the schema check, which is slow and has other tests."""
    with httpx.Client(base_url=server, timeout=PATIENCE_SECONDS, verify=False) as client:
        yield client


@pytest.fixture
def scene(http, enrol, settings):
    settings.OUTBOUND_NETWORKS = ["127.0.0.1/32"]
    Heartbeat.objects.create(job="reaper", at_ms=clock.now_ms() + 3_600_000)
    with receiver() as hook:
        yield Scene(enrol, hook.url)


@pytest.fixture(scope="session")
def _agent():
    with scenario_agent.running() as agent:
        yield agent


@pytest.fixture
def gateway(db, _agent):
    """An agent on loopback, behind the gateway as `echo`."""
    agents.add(OPERATOR, "echo", _agent.url)
