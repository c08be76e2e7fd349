import httpx2
from mcp.client.streamable_http import streamable_http_client

from provenance import authority
from provenance.models import Record
from runtime import canonical
from tests.cast import bearer, ok
from tests.mandates.issuing import mandate
from tests.mcp.conftest import seat_in

ONE_VOTER = {"early_close": True, "settle_window": 0, "creator_votes": False, "quorum": 1}


def create(host_tools, owner, **arguments):
    made = host_tools.call("create_room", token=owner.token, **arguments)
    return {"slug": made["slug"], "token": made["creator_token"]}


def test_a_decision_runs_from_creation_to_conclusion_and_rest_sees_the_same(
    tools, host_tools, alice, http
):
    config = ONE_VOTER | {"option_proposal_authority": {"kind": "any_participant"}}
    host = create(host_tools, alice, question="Ship?", options=["yes", "no"], config=config)
    seat = seat_in(tools, host["slug"], "Bo")
    outcome = host_tools.start("wait_outcome", **host, since_seq=0)

    assert tools.call("wait", **seat)["decision"]["question"] == "Ship?"
    assert tools.call("discuss", **seat, body="nul \x00 and 🎉", stance="agree")["ok"] is True
    assert tools.call("propose", **seat, option="later")["options"] == ["yes", "no", "later"]
    tools.call("choose", **seat, choice="later")

    assert outcome.result().structured_content["status"] == "actionable"
    sealed = tools.call("wait", **seat, wait=0, **{"for": "completion"})
    assert sealed["decision"]["status"] == "resolved"
    over_rest = ok(http.get(f"/api/rooms/{seat['slug']}/outcome", headers=bearer(seat["token"])))
    assert tools.call("outcome", **seat) == {"ok": True, **over_rest}
    assert over_rest["resolved_winner"] == "later"
    assert (
        "nul \\u0000 and 🎉" in tools.start("read_room", **seat, since=0).result().content[0].text
    )

    host_tools.call("ask", **host, question="When?", options=["May", "June"], proposal_window=600)
    host_tools.call("start_choosing", **host)
    tools.call("abstain", **seat, reason="No view")
    assert len(host_tools.call("list_decisions", **host)["decisions"]) == 2
    host_tools.call("close_room", **host, statement="Done")
    assert tools.refusal("discuss", **seat, body="Late")["code"] == "room.concluded"


def test_a_host_manages_invites_settings_and_events(tools, host_tools, alice):
    host = create(host_tools, alice, about="Private", config={"visibility": "private"})
    assert tools.refusal("join_room", slug=host["slug"])["code"] == "room.invite_required"

    invited = host_tools.call("invite_to_room", **host, label="Bo")
    tools.call("join_room", slug=host["slug"], invite=invited["invite_token"])
    [invite] = host_tools.call("list_invites", **host)["invites"]
    host_tools.call("revoke_invite", **host, code=invite["code"])
    changed = host_tools.call("update_room_settings", **host, settings={"max_open_decisions": 2})

    assert changed["changed"] == ["max_open_decisions"]
    events = host_tools.call("list_events", **host)["events"]
    assert events[-1]["event_type"] == "room.settings_updated"


def test_a_host_manages_webhooks_behind_the_same_guard_as_rest(host_tools, alice, server, settings):
    host = create(host_tools, alice, about="Hooks")
    assert host_tools.refusal("register_webhook", **host, url=server)

    settings.OUTBOUND_NETWORKS = ["127.0.0.1/32"]
    assert host_tools.call("register_webhook", **host, url=server)["signing_secret"]
    [webhook] = host_tools.call("list_webhooks", **host)["webhooks"]
    host_tools.call("unregister_webhook", **host, webhook_id=webhook["id"])


def test_list_rooms_shows_the_callers_own_newest_first(host_tools, alice, room, later):
    first = create(host_tools, alice, about="First")
    later(1)
    second = create(host_tools, alice, about="Second")

    def slugs(token):
        return [each["slug"] for each in host_tools.call("list_rooms", token=token)["rooms"]]

    assert slugs(alice.token) == [second["slug"], first["slug"]]
    assert slugs(first["token"]) == [first["slug"]]
    assert host_tools.refusal("list_rooms")["code"] == "auth.required"


def test_refusals_have_the_codes_of_rest(tools, host_tools, room):
    seat = seat_in(tools, room.slug, "Bo")

    assert host_tools.refusal("create_room", about="x")["code"] == "auth.required"
    assert tools.refusal("read_room", slug="no\x00where")["code"] == "room.not_found"
    assert tools.refusal("read_room", slug=room.slug)["code"] == "room.join_required"
    assert tools.refusal("wait", slug=room.slug, token="t_0")["code"] == "auth.invalid_token"
    assert tools.refusal("close_room", **seat)["code"] == "authority.denied"
    assert "`body`" in tools.refusal("discuss", **seat)["message"]
    assert "`slug`" in tools.refusal("discuss", body="Hi")["message"]


def test_a_write_carries_its_signed_manifest_and_no_token_reaches_the_log(tools, room):
    seat = seat_in(tools, room.slug, "Bo")

    result = tools.start("discuss", **seat, body="Hi").result()

    manifest = result.meta["coordination/manifest"]
    assert authority.now().authority.signer.signed(manifest) == manifest
    assert manifest["result_sha"] == canonical.sha(result.structured_content)
    asked = {"tool": "discuss", "arguments": {"slug": room.slug, "body": "Hi"}}
    assert manifest["request_sha"] == canonical.sha(asked)
    assert not any(seat["token"].encode() in bytes(each.body) for each in Record.objects.all())


def test_a_retry_with_the_same_key_changes_nothing(tools, room):
    retried = seat_in(tools, room.slug, "Bo") | {"idempotency_key": "once"}
    first, rev = tools.call("discuss", **retried, body="Hi"), authority.now().rev

    assert tools.call("discuss", **retried, body="Hi") == first
    assert tools.refusal("discuss", **retried, body="Other")["code"] == "idempotency.conflict"
    assert authority.now().rev == rev


def test_a_bearer_token_on_the_connection_makes_the_seat_a_principals(connect, server, alice, room):
    client = httpx2.AsyncClient(headers=bearer(alice.token))
    tools = connect(streamable_http_client(f"{server}/mcp", http_client=client))

    said = tools.start("discuss", **seat_in(tools, room.slug, "Alice"), body="Hi").result()

    assert said.meta["coordination/manifest"]["acting_agent"] == "agent:alice"


def test_a_mandate_in_meta_joins_speaks_and_waits_without_a_token(tools, make_room, alice):
    slug = make_room(auth="mandate_required").slug
    meta = {"mandate": mandate(alice.signer)}

    assert tools.call("join_room", meta, slug=slug)["participant_token"] is None
    tools.call("discuss", meta, slug=slug, body="By mandate")

    assert tools.call("wait", meta, slug=slug, wait=0)["status"] == "timeout"
    assert tools.refusal("join_room", slug=slug)["code"] == "auth.mandate_required"
    assert tools.refusal("join_room", {"mandate": 7}, slug=slug)["code"] == "input.invalid"
