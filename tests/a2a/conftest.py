import pytest

from coordination.a2a.gateway import agents
from provenance import integrity
from tests.a2a import scenario_agent
from tests.a2a.calling import Caller, keys_of
from tests.cast import OPERATOR
from tests.receiver import receiver


@pytest.fixture
def keys(http):
    """Every test that calls the server ends with a check of the whole log."""
    yield keys_of(http)
    assert integrity.check().findings == []


@pytest.fixture
def own(alice, keys):
    """Alice at the server's own endpoint."""
    return Caller(alice, keys)


@pytest.fixture(scope="session")
def _upstream():
    with scenario_agent.running() as agent:
        yield agent


@pytest.fixture
def upstream(_upstream):
    _upstream.calls.clear()
    return _upstream


@pytest.fixture
def behind(enrol, keys, upstream):
    """`behind("/polled")` puts that agent behind the gateway as `echo`, and returns a caller."""

    def add(path="", caller="carol", **options):
        agents.add(OPERATOR, "echo", upstream.url + path, replace=True, **options)
        return Caller(enrol(caller, grants=["delegate:agent/echo"]), keys, "/a2a/agents/echo")

    return add


@pytest.fixture
def carol(behind):
    return behind()


@pytest.fixture
def webhook(settings):
    settings.OUTBOUND_NETWORKS = ["127.0.0.1/32"]
    with receiver() as server:
        yield server
