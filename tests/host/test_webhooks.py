import hashlib
import hmac
import json
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from provenance.signing import Signer
from rooms.webhooks.delivery import RETRY_SECONDS, deliver_due
from runtime import jobs, outbound
from tests.cast import RoomUnderTest, bearer, error_code, ok
from tests.host.steps import delete, revoke_principal, try_join, whole_log
from tests.mandates.issuing import mandate
from tests.receiver import receiver
from tests.servers import eventually


@pytest.fixture
def hook(settings):
    settings.OUTBOUND_NETWORKS = ["127.0.0.1/32"]
    with receiver() as server:
        yield server


def register(member, hook, **details):
    return ok(member.post("/webhooks", url=f"{hook.url}/secret-path", **details))


def listed(member):
    return ok(member.get("/webhooks"))["webhooks"]


def said(hook):
    return [json.loads(request.body)["data"].get("body") for request in hook.requests]


def test_later_events_arrive_once_in_order_and_signed(room, hook):
    ok(room.creator.say("Before"))
    secret = register(room.creator, hook, event_types=["discussion.posted"])["signing_secret"]
    ok(room.creator.say("One"))
    room.join("Ana")
    ok(room.creator.say("Two 🎉"))
    with ThreadPoolExecutor() as pool:
        for run in [pool.submit(deliver_due) for _ in range(3)]:
            run.result()

    assert said(hook) == ["One", "Two 🎉"]
    for request in hook.requests:
        fields = dict(part.split("=") for part in request.headers["Webhook-Signature"].split(","))
        signed = f"{fields['t']}.".encode() + request.body
        assert fields["v1"] == hmac.new(secret.encode(), signed, hashlib.sha256).hexdigest()
        assert abs(int(fields["t"]) - time.time()) < 120
    assert secret not in whole_log()
    assert "secret-path" not in whole_log()


def test_a_failure_is_retried_after_a_pause_and_holds_back_later_events(room, hook, later):
    register(room.creator, hook)
    ok(room.creator.say("One"))
    ok(room.creator.say("Two"))
    hook.status = 503
    for pause in RETRY_SECONDS[:2]:
        deliver_due()
        later(pause)
    deliver_due()
    deliver_due()
    assert (said(hook), listed(room.creator)[0]["last_error"]) == (["One"] * 3, "HTTP 503")

    hook.status = 204
    later(RETRY_SECONDS[2])
    deliver_due()
    assert (said(hook)[3:], listed(room.creator)[0]["failures"]) == (["One", "Two"], 0)


def test_a_receiver_that_never_recovers_is_disabled(room, hook, later):
    register(room.creator, hook)
    ok(room.creator.say("One"))
    hook.status = 500
    for pause in [*RETRY_SECONDS, 86_400, 86_400]:
        deliver_due()
        later(pause)
    assert len(hook.requests) == len(RETRY_SECONDS) + 1
    assert listed(room.creator)[0]["disabled_at"]


def test_a_receiver_that_stalls_times_out(room, hook, monkeypatch):
    register(room.creator, hook)
    ok(room.creator.say("One"))
    monkeypatch.setattr(outbound, "TIMEOUT_SECONDS", 0.2)
    hook.shutdown()
    deliver_due()
    assert "Timeout" in listed(room.creator)[0]["last_error"]


def test_a_receiver_that_stalls_holds_up_no_other(room, hook, monkeypatch):
    monkeypatch.setattr(outbound, "TIMEOUT_SECONDS", 120)
    ana, job = room.join("Ana"), jobs.registry["webhooks"]
    register(room.creator, hook)
    with receiver() as stalled:
        stalled.shutdown()
        register(ana, stalled)
        for text in "One", "Two":
            ok(ana.say(text))
            assert eventually(lambda text=text: job.run() or text in said(hook))
        assert listed(ana)[0]["failures"] == 0
    assert eventually(lambda: listed(ana)[0]["failures"]) == 1


def test_a_private_address_is_refused_when_registered_and_when_dialled(room, hook, settings):
    register(room.creator, hook)
    settings.OUTBOUND_NETWORKS = []
    assert error_code(room.creator.post("/webhooks", url=hook.url)) == (400, "input.invalid")

    ok(room.creator.say("One"))
    deliver_due()
    assert hook.requests == []
    assert "AddressRefused" in listed(room.creator)[0]["last_error"]


def test_a_webhook_is_its_owners_alone(room, hook):
    ana, path = room.join("Ana"), f"/webhooks/{register(room.creator, hook)['webhook_id']}"
    assert (listed(ana), ana.request("DELETE", path).status_code) == ([], 404)

    ok(room.creator.request("DELETE", path))
    ok(ana.say("One"))
    deliver_due()
    assert hook.requests == []


def test_a_seat_has_at_most_five(room, hook):
    for _ in range(5):
        register(room.creator, hook)
    assert error_code(room.creator.post("/webhooks", url=hook.url)) == (409, "room.at_capacity")


def test_deliveries_end_with_the_credential_that_asked_for_them(
    http, room, hook, alice, settings, later
):
    settings.OPEN_ROOMS = True
    register(room.join("Alice", bearer(alice.token)), hook)
    mandated = {"X-Mandate": mandate(Signer.generate())}
    ok(try_join(room, mandated))
    ok(http.post(f"/api/rooms/{room.slug}/webhooks", json={"url": hook.url}, headers=mandated))

    revoke_principal("alice")
    later(3600)
    ok(room.creator.say("Not for them"))
    deliver_due()
    assert hook.requests == []


def test_conclusion_is_delivered_and_deletion_is_not(make_room, hook):
    concluded, deleted = make_room(), make_room()
    for room in (concluded, deleted):
        register(room.creator, hook)
        ok(room.creator.post("/close"))
    ok(delete(deleted))
    deliver_due()
    deliver_due()

    [delivered] = [json.loads(request.body) for request in hook.requests]
    assert (delivered["slug"], delivered["event_type"]) == (concluded.slug, "room.concluded")
    assert listed(concluded.creator)[0]["disabled_at"]


def test_a_real_server_delivers_by_itself(deployment, hook):
    deployment.env["COORDINATION_OUTBOUND_NETWORKS"] = "127.0.0.1/32"
    url = deployment.serve("--open")
    if deployment.env.get("REDIS_URL"):
        deployment.celery("worker", "--beat", "--concurrency", "2")
    with httpx.Client(base_url=url, timeout=60) as http:
        room = RoomUnderTest.create(http, deployment.add_principal("ana"))
        register(room.creator, hook)
        ok(room.creator.say("One"))
    assert eventually(lambda: said(hook), seconds=60) == ["One"]


def test_a_hidden_choice_reaches_neither_a_webhook_nor_a_replay(make_room, hook):
    room = make_room(choice_visibility="after_decided")
    ok(room.creator.post("/ask", question="Which?", options=["apricot", "plum"]))
    register(room.creator, hook)
    ok(room.join("Ana").post("/choose", choice="apricot", rationale="Apricots keep longer"))
    deliver_due()

    delivered = json.loads(hook.requests[-1].body)
    [replayed] = ok(room.creator.get("/events", since_seq=delivered["seq"] - 1))["events"]
    assert (delivered["event_type"], delivered["data"]) == ("vote.cast", replayed["data"])
    assert not {"choice", "option", "rationale"} & delivered["data"].keys()
    assert b"apricot" not in hook.requests[-1].body.lower()
