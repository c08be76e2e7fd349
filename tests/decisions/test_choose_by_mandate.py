import pytest

from tests.cast import error_code, ok
from tests.mandates.issuing import mandate


@pytest.fixture
def delegate(http, settings):
    """`delegate(seated, **claims)` joins by a new issuer's mandate; returns its way to choose."""
    settings.OPEN_ROOMS = True

    def join(seated, **claims):
        url, headers = f"/api/rooms/{seated.room.slug}", {"X-Mandate": mandate(**claims)}
        ok(http.post(f"{url}/join", json={}, headers=headers))
        return lambda choice: http.post(f"{url}/choose", json={"choice": choice}, headers=headers)

    return join


def test_a_receipt_names_the_agent_and_its_mandate_but_no_voter_twice(jury, delegate, later):
    seated = jury()
    for jti in ("first", "second"):
        ok(delegate(seated, sub="did:example:agent", jti=jti)("pie"))
    later(3600)
    first, second = seated.receipt()["votes"]
    assert (first["agent_id"], first["mandate_ref"]) == ("did:example:agent", "first")
    assert second["agent_id"].startswith("participant:")


def test_a_mandate_cannot_vote_in_the_name_of_another_seat(jury, delegate, later):
    seated = jury()
    ok(delegate(seated, sub=f"participant:{seated.ann.id}")("pie"))
    later(3600)
    assert seated.ann.id not in seated.receipt()["votes"][0]["agent_id"]


def test_credits_count_against_the_mandates_weight_cap(jury, delegate):
    choose = delegate(jury(mechanism="quadratic_vote"), grp={"weight_cap": 4})
    assert error_code(choose({"1": 2, "2": 3})) == (403, "mandate.weight_cap_exceeded")
    ok(choose({"1": 2, "2": 2}))
