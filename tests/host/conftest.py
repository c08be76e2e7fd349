import pytest

from rooms import limits
from runtime.ratelimit import Allowances
from tests.cast import bearer, ok

PASSWORD = "open sesame, please"


@pytest.fixture(autouse=True)
def _fresh_allowances(monkeypatch):
    monkeypatch.setattr(limits, "allowances", Allowances())


@pytest.fixture
def create(http, alice):
    """Send any body to the creation route, as a principal."""
    return lambda headers=None, **body: http.post(
        "/api/rooms", json=body, headers=bearer(alice.token) | (headers or {})
    )


@pytest.fixture
def guarded(create):
    """The API path of a private room that has a password."""
    return f"/api/rooms/{ok(create(about='Secret plans', password=PASSWORD))['slug']}"
