import pytest

from tests.cast import error_code, ok
from tests.contract.steps import fate

ACCEPT = "X-GRP-Accept-Protocol"
VERSION = "X-GRP-Protocol-Version"
DISCOVERY = "/.well-known/grp.json"


@pytest.mark.parametrize(
    ("accepted", "version"),
    [(None, "0.1"), ("0.1", "0.1"), ("0.2", "0.2"), ("0.1, 0.2", "0.2"), ("9.9,0.1", "0.1")],
)
def test_every_answer_names_the_newest_version_the_client_lists(http, pair, accepted, version):
    ada, headers = pair[0], {ACCEPT: accepted} if accepted else {}

    responses = [
        http.get(DISCOVERY, headers=headers),
        ada.get("", headers),
        ada.request("HEAD", "", headers=headers),
        ada.say("Hello.", headers),
        ada.get("/next-action", headers, wait=0.05),
        ada.say("", headers),
        ada.request("PUT", "/turns", headers=headers),
        ada.get("/no-such-thing", headers),
        http.get("/api/rooms/no-such-room", headers=headers),
    ]

    assert [each.status_code for each in responses] == [200] * 5 + [400, 405, 404, 404]
    assert {(each.headers[VERSION], each.headers["Vary"]) for each in responses} == {
        (version, ACCEPT)
    }
    assert responses[0].json()["protocol_version"] == version


@pytest.mark.parametrize("accepted", ["9.9", "0.20", "0.3, 1.0", ""])
def test_a_list_with_neither_version_is_refused_before_anything_happens(http, pair, accepted):
    ada, headers = pair[0], {ACCEPT: accepted}

    for refused in (http.get(DISCOVERY, headers=headers), ada.say("Hello.", headers)):
        assert error_code(refused) == (409, "protocol.version_unsupported")
        assert refused.headers[VERSION] == "0.2"
    assert ok(ada.get())["discussion"] == []


def test_each_version_declares_coordination_in_its_own_form(http):
    old = ok(http.get(DISCOVERY))["metadata"]
    new = ok(http.get(DISCOVERY, headers={ACCEPT: "0.2"}))

    assert old["experimental_coordination_state"] == {"status": "experimental"}
    assert "coordination" not in old
    assert new["transports"].keys() >= {"rest", "mcp"}
    assert new["metadata"]["coordination"] == {
        "version": "0.2",
        "status": "candidate",
        "profile": "rest-token",
        "transports": ["rest"],
        "mutation_auth": ["participant_token"],
        "mandate_mutations": False,
        "mcp_tools": False,
    }


@pytest.mark.parametrize("version", ["0.1", "0.2"])
def test_the_guards_are_the_same_in_both(speakers, version):
    ada, headers = speakers[0], {ACCEPT: version}
    assert error_code(ada.say("Hello.", headers)) == (409, "turn.read_required")
    request_id = ada.request_turn()
    ok(ada.say("Hello.", headers | ada.observe()))
    assert fate(ada, request_id) == "completed"


def test_events_keep_the_payloads_that_older_clients_read(pair):
    ada, _ = pair
    ok(ada.post("/discuss", body="Hello.", stance="agree"))

    event = ok(ada.get("/events"))["events"][-1]

    assert event.keys() == {"id", "seq", "event_type", "occurred_at", "decision_id", "data"}
    assert event["event_type"] == "discussion.posted"
    who = {"participant_id": ada.id, "display_name": "Ada"}
    assert event["data"].items() >= (who | {"body": "Hello.", "stance": "agree"}).items()
