import json
import re

import pytest

from provenance import log, retention, signing
from provenance.models import SigningKey
from rooms.receipts import jws
from tests.cast import OPERATOR, ok

HOSTILE = "</script><script>alert(1)</script><!--"


def embedded(page):
    [state] = re.findall(r'<script type="application/grp\+json">(.*?)</script>', page.text, re.S)
    return json.loads(state)


def test_a_public_room_embeds_its_state_and_keeps_text_as_text(http, make_room):
    room = make_room(visibility="public", choice_visibility="never")
    ok(room.creator.post("/ask", question=HOSTILE, options=[HOSTILE, "no"]))
    ok(room.join(HOSTILE).say(HOSTILE))
    ok(room.creator.post("/choose", choice="no", rationale="A secret reason"))
    page = http.get(f"/r/{room.slug}")
    state = embedded(page)

    assert (state["question"], state["status"], state["vote_count"]) == (HOSTILE, "voting", 1)
    assert (page.text.count("<script"), page.text.count("<form")) == (1, 0)
    assert "A secret reason" not in page.text
    assert ok(http.post(state["join_url"], json={}))["participant_token"]
    assert http.get(re.search(r'stylesheet" href="(.*?)"', page.text)[1]).status_code == 200


@pytest.mark.parametrize("visibility", ["unlisted", "private"])
def test_any_other_room_shows_only_how_to_join(http, make_room, visibility):
    room = make_room(visibility=visibility)
    page = http.get(f"/r/{room.slug}")
    assert set(embedded(page)) == {
        *("schema", "slug", "visibility", "join_required", "password_supported", "instructions"),
        *("join_url", "state_url", "events_url", "event_stream_url"),
    }
    assert not re.search("A test|Creator", page.text)


def test_discovery_publishes_the_key_that_verifies_receipts(http, room):
    ok(room.creator.post("/close"))
    outcome = ok(room.creator.get("/outcome"))
    [key] = ok(http.get(outcome["verification"]["jwks_url"]))["keys"]
    assert key["kid"] == SigningKey.objects.get().key_id
    receipt = outcome["conclusion"]["receipt_jws"]
    assert jws.verified_claims(receipt, [signing.decode_base64(key["x"])])


def test_what_discovery_advertises_is_served(http, make_room):
    document = ok(http.get("/.well-known/grp.json"))
    assert "a2a" not in document["transports"]
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    accept = {"Accept": "application/json, text/event-stream"}
    assert ok(http.post(document["transports"]["mcp"], json=ping, headers=accept))["result"] == {}
    for mechanism in document["mechanisms_supported"]:
        creator = make_room(mechanism=mechanism).creator
        assert ok(creator.post("/ask", question="Which?", options=["a", "b"]))
    defaults = ok(creator.get(include="full"))["config"] | {"mechanism": "simple_majority"}
    assert defaults == document["room_config_defaults"] | {"type": "persistent"}


def test_discovery_states_the_retention_period(http):
    def stated():
        return ok(http.get("/.well-known/grp.json"))["room_retention"]

    assert stated()["policy"] == "keep_everything"
    log.perform(OPERATOR, "retention.set", lambda call: retention.set_months(call, 12, "Policy."))
    assert (stated()["policy"], stated()["months"]) == ("expire_ended", 12)
