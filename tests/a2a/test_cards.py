from coordination.a2a.operations import OPERATIONS
from provenance.verify import EXTENSION_URI

CARD = "/.well-known/agent-card.json"


def test_cards_name_the_public_url_whatever_the_request_said(http, carol, upstream, settings):
    settings.PUBLIC_URL = "https://agents.test"
    for base, endpoint in ("", "/a2a"), (carol.path, carol.path):
        response = http.get(base + CARD, headers={"X-Forwarded-Host": "internal"})
        [interface] = response.json()["supportedInterfaces"]
        assert (
            interface["url"]
            == response.json()["service_endpoint"]
            == settings.PUBLIC_URL + endpoint
        )
        assert "127.0.0.1" not in response.text
    assert [skill["id"] for skill in response.json()["skills"]] == ["echo"]


def test_the_extension_is_declared_in_both_forms_and_described(http):
    card = http.get(CARD).json()
    [ours], [standard] = card["extensions"], card["capabilities"]["extensions"]

    assert ours == {"uri": EXTENSION_URI, "required": False, "config": standard["params"]}
    described = http.get(ours["config"]["capability_classifier"]).json()
    assert (
        set(described["operations"]) == {skill["id"] for skill in card["skills"]} == set(OPERATIONS)
    )


def test_an_unchanged_card_is_not_sent_again(http):
    etag = http.get(CARD).headers["ETag"]
    assert http.get(CARD, headers={"If-None-Match": etag}).status_code == 304
