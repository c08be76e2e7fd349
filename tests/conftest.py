import httpx
import pytest
from django.conf import settings

from provenance import authority, keys
from runtime import clock
from tests import schemas
from tests.cast import A2AAgent, RoomUnderTest, add_principal
from tests.database import disconnect_others, fresh_copy
from tests.servers import Deployment, serving_in_thread


@pytest.fixture(scope="session")
def _restore_database(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock():
        yield fresh_copy()
        disconnect_others()


@pytest.fixture
def db(_restore_database):
    """A freshly installed database. Changes really commit, so servers and threads see them."""
    _restore_database()
    authority.forget()
    keys.ensure_first()


@pytest.fixture(scope="session")
def _server(_restore_database):
    from coordination.asgi import application

    with serving_in_thread(application) as url:
        settings.PUBLIC_URL = url
        yield url


@pytest.fixture
def server(db, _server):
    """The URL of a live server in this process: it sees the `settings` and `later` fixtures."""
    return _server


@pytest.fixture
def http(server):
    """A client of the live server that holds every GRP response to the published schemas."""

    def check(response):
        if response.headers.get("content-type") == "application/json" and response.read():
            request = response.request
            schemas.check_response(
                request.method, request.url, response.status_code, response.json()
            )

    hooks = {"response": [check]}
    with httpx.Client(base_url=server, timeout=60, verify=False, event_hooks=hooks) as client:
        yield client


@pytest.fixture
def deployment(tmp_path):
    """Real `coordination` processes on an installation of their own."""
    with Deployment(tmp_path) as deployed:
        yield deployed


@pytest.fixture
def later(monkeypatch):
    """`later(seconds)` moves this process's clock forward."""

    def move(seconds):
        now_ms = clock.now_ms
        monkeypatch.setattr(clock, "now_ms", lambda: now_ms() + int(seconds * 1000))

    return move


@pytest.fixture
def enrol(http):
    """`enrol("bob", grants=[...])` adds a principal and returns it as an A2A caller."""
    return lambda name, **details: A2AAgent(http, name, *add_principal(name, **details))


@pytest.fixture
def alice(enrol):
    return enrol("alice")


@pytest.fixture
def make_room(http, enrol):
    """`make_room(visibility="public")` creates a room with that config."""
    founder = enrol("founder")
    return lambda **config: RoomUnderTest.create(http, founder.token, **config)


@pytest.fixture
def room(make_room):
    return make_room()


@pytest.fixture
def turn_room(make_room):
    return make_room(conversation_policy="speaking_turns")
