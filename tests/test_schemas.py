import pytest

from rooms.turns.validator import InvalidProjection
from tests.schemas import check_response, needs_schemas

TIMEOUT = {"status": "timeout", "next_poll_at": "2030-05-01T12:00:00.000Z", "hint": "Call again."}


@needs_schemas
@pytest.mark.parametrize(
    ("method", "url", "status", "good", "bad"),
    [
        ("GET", "/api/rooms/a/next-action?wait=0", 200, TIMEOUT, TIMEOUT | {"next_poll_at": "now"}),
        ("POST", "/api/rooms/a/discuss", 200, {"ok": True, "id": "1"}, {"ok": True}),
        ("PUT", "/api/rooms/a/b", 404, {"error": {"code": "c", "message": "m"}}, {"detail": "m"}),
    ],
)
def test_the_schema_check_tells_good_responses_from_bad(method, url, status, good, bad):
    check_response(method, url, status, good)
    with pytest.raises(AssertionError, match="breaks GRP's schema"):
        check_response(method, url, status, bad)


def test_every_projection_goes_through_the_offline_validator():
    with pytest.raises(InvalidProjection):
        check_response("POST", "/api/rooms/a/turns", 200, {"speaking_turn": {}})
