from rooms import limits
from tests.cast import bearer, error_code, ok
from tests.host.conftest import PASSWORD
from tests.host.steps import invite


def test_a_caller_over_its_limit_is_told_when_to_return(room, settings):
    ana, ben = room.join("Ana"), room.join("Ben")
    settings.REQUESTS_PER_MINUTE = 2
    ok(ana.get())
    ok(ana.say("One"))

    refused = ana.say("Two")
    assert error_code(refused) == (429, "rate_limit.exceeded")
    assert 1 <= int(refused.headers["Retry-After"]) <= 30
    assert [message["said"] for message in ok(ben.get())["discussion"]] == ["One"]


def test_guessed_slugs_and_tokens_use_the_address_allowance_and_spare_members(http, room, settings):
    settings.ANONYMOUS_REQUESTS_PER_MINUTE = 2
    assert http.get("/api/rooms/guessed").status_code == 404
    assert http.get(f"/api/rooms/{room.slug}", headers=bearer("t_guess")).status_code == 401

    assert http.get(f"/r/{room.slug}").status_code == 429
    assert http.post("/api/rooms", json={}).status_code == 429
    assert ok(room.creator.get())


def test_any_valid_credential_lifts_the_address_allowance(http, room, guarded, settings):
    invited = bearer(invite(room)["invite_token"])
    settings.ANONYMOUS_REQUESTS_PER_MINUTE = 1
    assert [http.get(guarded).status_code for _ in range(2)] == [403, 429]

    assert ok(http.get(guarded, headers={"X-Room-Password": PASSWORD}))
    assert ok(http.get(f"/api/rooms/{room.slug}", headers=invited))


def test_an_open_server_lets_one_address_create_at_full_speed(http, settings, monkeypatch):
    monkeypatch.setattr(limits, "ANONYMOUS_REQUESTS_PER_MINUTE", 1)
    settings.OPEN_ROOMS = True
    assert [http.post("/api/rooms").status_code for _ in range(3)] == [200] * 3

    settings.ANONYMOUS_REQUESTS_PER_MINUTE = 1
    assert [http.post("/api/rooms").status_code for _ in range(2)][-1] == 429
