import pytest

from tests.cast import ok
from tests.decisions.cast import Jury


@pytest.fixture
def jury(make_room):
    """`jury(**config)`: a room whose creator, Ann and Ben vote; `ask=None` leaves it idle."""

    def seat(ask=(), **config):
        room = make_room(**config)
        seated = Jury(room, room.creator, room.join("Ann"), room.join("Ben"))
        if ask is not None:
            ok(seated.ask(**dict(ask)))
        return seated

    return seat
