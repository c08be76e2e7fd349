"""Every kind of caller against every class of operation."""

import pytest

from tests.cast import RoomUnderTest, bearer, error_code, new_request_id, ok
from tests.contract.steps import fate, set_role, start_signal
from tests.mandates.issuing import mandate

PASSWORD = "open sesame, please"
SIGNAL = {"scope": {"kind": "room"}, "kind": "drafting"}
LEASE = {"lease_token": "unknown"}

OK = 200
BAD_FORM = (400, "input.invalid")
MISSING = (400, "auth.required")
SEATLESS = (401, "auth.required")
UNKNOWN = (401, "auth.invalid_token")
JOIN = (403, "room.join_required")
DENIED = (403, "authority.denied")
INELIGIBLE = (403, "turn.ineligible")
OUT_OF_SCOPE = (403, "mandate.action_not_in_scope")

# What each caller gets from: a read, a wait, turns, composing, working signals.
MATRIX = {
    "participant": (OK, OK, OK, OK, OK),
    "observer": (OK, OK, INELIGIBLE, DENIED, DENIED),
    "joined mandate": (OK, OK, BAD_FORM, BAD_FORM, OK),
    "mandate without react": (OK, OK, BAD_FORM, BAD_FORM, OUT_OF_SCOPE),
    "observer's mandate": (OK, OK, BAD_FORM, BAD_FORM, DENIED),
    "mandate beside a token": (OK, OK, BAD_FORM, BAD_FORM, OK),
    "stranger's mandate": (JOIN, JOIN, BAD_FORM, BAD_FORM, JOIN),
    "password": (OK, MISSING, MISSING, MISSING, MISSING),
    "pending invite": (OK, SEATLESS, SEATLESS, SEATLESS, SEATLESS),
    "seatless principal": (JOIN, SEATLESS, SEATLESS, SEATLESS, SEATLESS),
    "another room's token": (UNKNOWN,) * 5,
    "made-up token": (UNKNOWN,) * 5,
    "nobody": (JOIN, MISSING, MISSING, MISSING, MISSING),
}


def outcome(response):
    return OK if response.is_success else error_code(response)


@pytest.fixture
def private(http, settings):
    settings.OPEN_ROOMS = True
    body = {"about": "x", "password": PASSWORD, "config": {"conversation_policy": "speaking_turns"}}
    return RoomUnderTest.of(http, ok(http.post("/api/rooms", json=body)))


@pytest.fixture
def credentials_of(http, alice, private):
    def by_token(role="participant"):
        seat = private.join(role, password=PASSWORD)
        set_role(private, seat, role)
        return bearer(seat.token)

    def by_mandate(role="participant", **scope):
        headers = {"X-Mandate": mandate(grp=scope)}
        set_role(private, private.join("Agent", headers, password=PASSWORD), role)
        return headers

    makers = {
        "participant": by_token,
        "observer": lambda: by_token("observer"),
        "joined mandate": by_mandate,
        "mandate without react": lambda: by_mandate(actions=["discuss"]),
        "observer's mandate": lambda: by_mandate("observer"),
        "mandate beside a token": lambda: by_token() | by_mandate(),
        "stranger's mandate": lambda: {"X-Mandate": mandate()},
        "password": lambda: {"X-Room-Password": PASSWORD},
        "pending invite": lambda: bearer(invite_to(private)["invite_token"]),
        "seatless principal": lambda: bearer(alice.token),
        "another room's token": lambda: bearer(
            RoomUnderTest.create(http, alice.token).creator.token
        ),
        "made-up token": lambda: bearer("cst_made_up"),
        "nobody": dict,
    }
    return lambda who: makers[who]()


def invite_to(room, **details):
    return ok(room.creator.post("/invites", label="Legal", **details))


@pytest.mark.parametrize("who", MATRIX)
def test_each_credential_is_accepted_exactly_where_it_should_be(http, private, credentials_of, who):
    headers = credentials_of(who)
    read, wait, turns, composing, signals = MATRIX[who]

    def call(method, path, body=None):
        url = f"/api/rooms/{private.slug}{path}"
        return outcome(http.request(method, url, json=body, headers=headers))

    action = ok(private.creator.post("/actions", title="Draft"))["action"]["id"]
    for path in ("", "?since=0", "?include=full", f"/actions/{action}"):
        assert call("GET", path) == read
    assert call("GET", "/next-action?wait=0") == wait
    assert call("POST", "/turns", {"operation": "request", "request_id": new_request_id()}) == turns
    assert call("POST", "/composing") == composing
    assert call("POST", "/working-signals", SIGNAL) == signals
    admitted = (409, "working_signal.lease_invalid") if signals == OK else signals
    for method in ("PUT", "DELETE"):
        assert call(method, "/working-signals/unknown", LEASE) == admitted
    if "mandate" in who:
        assert call("POST", "/actions", {"title": "By mandate"}) == BAD_FORM


@pytest.mark.parametrize(
    ("visibility", "read"), [("public", OK), ("unlisted", JOIN), ("private", JOIN)]
)
def test_only_a_public_room_is_read_anonymously_and_none_is_watched(
    http, make_room, visibility, read
):
    url = f"/api/rooms/{make_room(visibility=visibility).slug}"
    assert outcome(http.get(url)) == read
    assert outcome(http.get(f"{url}/next-action?wait=0")) == MISSING


def test_credentials_in_a_query_or_body_count_for_nothing(http, private):
    url, token = f"/api/rooms/{private.slug}", private.creator.token
    smuggled = dict.fromkeys(["token", "access_token", "participant_token"], token)
    smuggled |= {"password": PASSWORD, "participant_id": private.creator.id}
    request = {"operation": "request", "request_id": new_request_id()}

    assert outcome(http.get(url, params=smuggled)) == JOIN
    assert outcome(http.get(f"{url}/next-action", params=smuggled)) == MISSING
    assert outcome(http.post(f"{url}/turns", params=smuggled, json=request | smuggled)) == MISSING
    assert outcome(http.post(f"{url}/discuss", json={"body": "x"} | smuggled)) == SEATLESS
    assert fate(private.creator, request["request_id"]) == "missing"


def test_an_invite_reads_only_while_it_is_pending_and_unbound(http, private):
    accepted, revoked = invite_to(private), invite_to(private)
    bound = invite_to(private, binding={"kind": "email", "value": "legal@example.com"})
    seat = private.join("Legal", invite=accepted["invite_token"])
    ok(private.creator.request("DELETE", f"/invites/{revoked['invite']['code']}"))

    for invite in (accepted, revoked, bound):
        response = http.get(f"/api/rooms/{private.slug}", headers=bearer(invite["invite_token"]))
        assert outcome(response) == UNKNOWN
    assert "legal@example.com" in private.creator.get(include="full").text
    assert "legal@example.com" not in seat.get(include="full").text


def test_a_mandate_speaks_in_an_open_room_and_cannot_use_a_turn(http, private, make_room):
    headers = {"X-Mandate": mandate()}
    open_room = make_room()
    for room, details in ((open_room, {}), (private, {"password": PASSWORD})):
        room.join("Agent", headers, **details)

    def say(room):
        return http.post(f"/api/rooms/{room.slug}/discuss", json={"body": "Hi."}, headers=headers)

    assert (outcome(say(open_room)), outcome(say(private))) == (OK, BAD_FORM)


def test_a_room_that_requires_mandates_takes_no_signal_by_token(make_room):
    creator = make_room(auth="mandate_required").creator
    assert outcome(start_signal(creator)) == (401, "auth.mandate_required")
