import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from provenance import log, signing
from provenance.signing import Signer
from rooms.mandates import didkey, issuers
from tests.cast import OPERATOR, bearer, error_code, ok
from tests.host.steps import invite, revoke_principal, try_join, whole_log
from tests.mandates.issuing import mandate


def act(room, compact, path, **body):
    return room.http.post(
        f"/api/rooms/{room.slug}{path}", json=body, headers={"X-Mandate": compact}
    )


def say(room, compact):
    return act(room, compact, "/discuss", body="Hello")


@pytest.fixture
def signer(alice):
    return alice.signer


@pytest.fixture
def seated(room, signer):
    """A room in which alice's assistant has a seat."""
    ok(act(room, mandate(signer), "/join"))
    return room


def test_a_mandate_joins_acts_and_waits_without_a_token(http, make_room, signer):
    room, compact = make_room(auth="mandate_required"), mandate(signer)
    joined = ok(act(room, compact, "/join", display_name="Assistant"))
    assert (joined["participant_token"], joined["agent_did"]) == (None, "urn:grp:agent:assistant")

    asked = act(room, compact, "/ask", question="Ship?", options=["yes", "no"])
    manifest = json.loads(signing.decode_base64(asked.headers["Provenance-Manifest"]))
    assert manifest["acting_agent"] == "agent:alice"
    waited = http.get(f"/api/rooms/{room.slug}/next-action", headers={"X-Mandate": compact})
    assert ok(waited)["status"] == "actionable"
    assert ok(act(room, compact, "/choose", choice="yes"))
    assert compact.rpartition(".")[2] not in whole_log()


def test_a_seat_belongs_to_an_issuer_and_subject_together(make_room, signer, enrol):
    room = make_room(visibility="private")
    assert error_code(act(room, mandate(signer), "/join")) == (403, "room.invite_required")
    joined = ok(act(room, mandate(signer), "/join", invite=invite(room)["invite_token"]))

    assert ok(act(room, mandate(signer), "/join")) == joined
    for other in (mandate(enrol("eve").signer), mandate(signer, sub="another")):
        assert error_code(say(room, other)) == (403, "room.join_required")


@pytest.mark.parametrize(
    ("change", "refusal"),
    [
        ({"header": {"kid": "key-1"}}, (401, "mandate.signature_invalid")),
        ({"exp": 1}, (401, "mandate.expired")),
        ({"nbf": int(time.time()) + 86_400}, (401, "mandate.not_yet_valid")),
        ({"grp": {"rooms": ["urn:grp:room:other"]}}, (403, "mandate.room_not_in_scope")),
        ({"grp": {"actions": ["choose"]}}, (403, "mandate.action_not_in_scope")),
        (
            {"grp": {"rate_caps": {"limit": 0, "window_seconds": 60}}},
            (429, "mandate.rate_cap_exceeded"),
        ),
    ],
)
def test_the_refusal_names_the_check_that_failed(seated, signer, change, refusal):
    assert error_code(say(seated, mandate(signer, **change))) == refusal


def test_another_key_cannot_sign_for_an_issuer(seated, signer):
    did = didkey.encode(signer.public_key)
    forged = mandate(Signer.generate(), iss=did, header={"kid": did})
    assert error_code(say(seated, forged)) == (401, "mandate.signature_invalid")


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/discuss", {"body": "Hi"}),
        ("/ask", {"question": "Ship?", "options": ["yes", "no"]}),
        ("/options", {"option": "maybe"}),
        ("/start-choosing", {}),
        ("/choose", {"choice": "yes"}),
        ("/abstain", {"reason": "No view"}),
        ("/close", {}),
        ("/invites", {"label": "Ana"}),
        ("/working-signals", {"scope": {"kind": "room"}, "kind": "drafting"}),
    ],
)
def test_every_act_needs_its_action(seated, signer, path, body):
    refused = act(seated, mandate(signer, grp={"actions": []}), path, **body)
    assert error_code(refused) == (403, "mandate.action_not_in_scope")


def test_a_room_is_named_by_slug_urn_or_url(seated, signer, server):
    for name in (seated.slug, f"urn:grp:room:{seated.slug}", f"{server}/r/{seated.slug}"):
        assert ok(say(seated, mandate(signer, grp={"rooms": [name]})))


def test_quadratic_credits_are_held_to_the_weight_cap(make_room, signer):
    room, compact = make_room(mechanism="quadratic_vote"), mandate(signer, grp={"weight_cap": 4})
    ok(act(room, compact, "/join"))
    ok(room.creator.post("/ask", question="Which?", options=["a", "b"]))
    over = act(room, compact, "/choose", choice={"a": 4, "b": 1})
    assert error_code(over) == (403, "mandate.weight_cap_exceeded")
    assert ok(act(room, compact, "/choose", choice={"a": 4}))


def test_the_rate_cap_counts_acts_that_succeed_even_when_they_race(seated, signer, later):
    compact = mandate(signer, grp={"rate_caps": {"limit": 2, "window_seconds": 200}})
    assert act(seated, compact, "/choose", choice="nothing is open").status_code == 400
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda _: say(seated, compact), range(6)))
    assert sorted(answer.status_code for answer in answers) == [200] * 2 + [429] * 4

    later(int(say(seated, compact).headers["Retry-After"]))
    assert ok(say(seated, compact))


def test_revoking_one_mandate_leaves_the_others(seated, signer):
    did = didkey.encode(signer.public_key)
    log.perform(OPERATOR, "issuers.revoke", lambda call: issuers.revoke(call, did, "lost"))
    assert error_code(say(seated, mandate(signer, jti="lost"))) == (401, "mandate.revoked")
    assert ok(say(seated, mandate(signer)))


def test_revoking_the_principal_ends_its_mandates_even_on_an_open_server(seated, signer, settings):
    settings.OPEN_ROOMS = True
    revoke_principal("alice")
    assert say(seated, mandate(signer)).status_code == 401


def test_an_unregistered_key_is_accepted_only_on_an_open_server(room, settings):
    assert error_code(act(room, mandate(), "/join")) == (401, "mandate.issuer_untrusted")
    settings.OPEN_ROOMS = True
    assert ok(act(room, mandate(), "/join"))


def test_auth_decides_which_credential_a_room_takes(make_room, signer):
    tokens_only, mandates_only = make_room(auth="token_only"), make_room(auth="mandate_required")
    refused = act(tokens_only, mandate(signer), "/join")
    assert error_code(refused) == (403, "auth.mandate_not_accepted")
    for refused in (try_join(mandates_only), mandates_only.creator.say("Hi")):
        assert error_code(refused) == (401, "auth.mandate_required")
    assert ok(mandates_only.creator.post("/close"))


def test_a_token_does_not_lend_its_seat_to_a_mandate(make_room, signer):
    room = make_room(auth="mandate_required")
    refused = room.creator.say("Hi", {"X-Mandate": mandate(signer)})
    assert error_code(refused) == (403, "room.join_required")


def test_an_invite_bound_to_a_principal_needs_its_mandate(room, signer, enrol):
    binding = {"kind": "principal", "value": didkey.encode(signer.public_key)}
    token = invite(room, binding=binding)["invite_token"]
    stranger = act(room, mandate(enrol("eve").signer), "/join", invite=token)
    for refused in (stranger, try_join(room, invite=token)):
        assert error_code(refused) == (400, "invite.invalid")
    assert ok(act(room, mandate(signer), "/join", invite=token))


def test_a_principals_mandate_creates_a_room_that_only_its_token_can_delete(http, signer):
    headers = {"X-Mandate": mandate(signer)}
    made = ok(http.post("/api/rooms", json={}, headers=headers))
    url, confirm = f"/api/rooms/{made['slug']}", {"X-Confirm-Delete": made["slug"]}

    assert made["owner_principal_id"] == "alice"
    assert ok(http.get(url, headers=headers))["you"]["participant_id"] == made["participant_id"]
    assert http.delete(url, headers=headers | confirm).status_code == 403
    assert ok(http.delete(url, headers=bearer(made["creator_token"]) | confirm))


def test_creating_needs_a_mandate_for_any_room_and_the_grant(http, signer):
    def create(compact):
        return error_code(http.post("/api/rooms", json={}, headers={"X-Mandate": compact}))

    assert create(mandate(signer, grp={"rooms": ["one"]})) == (403, "mandate.room_not_in_scope")
    assert create(mandate()) == (401, "mandate.issuer_untrusted")
    revoke_principal("alice", "create:room/*")
    assert create(mandate(signer)) == (403, "capability.not_granted")
