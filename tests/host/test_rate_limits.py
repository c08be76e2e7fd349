from tests.cast import bearer, error_code, ok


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
