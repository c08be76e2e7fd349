import pytest

from tests.admin.conftest import auditor, login  # noqa: F401
from tests.cast import ok
from tests.work.cast import Worker


@pytest.fixture
def ada(room):
    return Worker.of(room.creator)


@pytest.fixture
def bo(room):
    return Worker.of(room.join("Bo"))


@pytest.fixture
def cy(room):
    return Worker.of(room.join("Cy"))


@pytest.fixture
def observer(room):
    seat = room.join("Olive")
    ok(room.creator.request("PATCH", f"/members/{seat.id}", {"role": "observer"}))
    return Worker.of(seat)
