import json
from concurrent.futures import ThreadPoolExecutor

import httpx

from coordination import heartbeats
from runtime import jobs
from tests.cast import RoomUnderTest, bearer
from tests.servers import eventually


def test_readiness_follows_the_reaper(http, later, monkeypatch):
    monkeypatch.setattr(heartbeats, "_noted_at_ms", {})
    assert http.get("/readyz").status_code == 503

    jobs.registry["reaper"].run()
    assert http.get("/readyz").json() == {"status": "ready"}

    later(31)
    stalled = http.get("/readyz")
    assert stalled.status_code == 503
    assert "reaper" in stalled.json()["reason"]
    assert http.get("/healthz").status_code == 200


def test_metrics_need_their_token(http, settings, alice):
    assert http.get("/metrics").status_code == 401
    assert http.get("/metrics", headers=bearer(alice.token)).status_code == 401

    settings.METRICS_TOKEN = "for-prometheus"
    metrics = http.get("/metrics", headers=bearer("for-prometheus")).text

    assert 'coordination_request_seconds_count{route="metrics",status="401"}' in metrics
    assert "coordination_log_rev 1.0" in metrics


def test_request_logs_carry_the_id_and_no_secret(deployment):
    deployment.env["COORDINATION_LOG_REQUESTS"] = "true"
    token = deployment.add_principal("alice")
    with httpx.Client(base_url=deployment.serve()) as http:
        room = RoomUnderTest.create(http, token)
        said = room.creator.say("The merger is off.", {"X-Request-Id": "from-the-proxy"})

    log = deployment.processes[0].log.read_text()
    last = json.loads(log.splitlines()[-1])
    assert said.headers["X-Request-Id"] == last["request_id"] == "from-the-proxy"
    assert (last["route"], last["status"]) == ("api/rooms/<slug:slug>/discuss", 200)
    assert not [s for s in (token, room.creator.token, room.slug, "merger") if s in log]


def test_shutdown_answers_parked_waits(deployment):
    deployment.env["COORDINATION_METRICS_TOKEN"] = "t"
    token = deployment.add_principal("alice")
    with (
        httpx.Client(base_url=deployment.serve(), timeout=30) as http,
        ThreadPoolExecutor() as pool,
    ):
        room = RoomUnderTest.create(http, token, conversation_policy="speaking_turns")
        room.creator.request_turn()
        ben = room.join("Ben")
        waiting = pool.submit(ben.wait_for_turn, ben.request_turn(), wait=50)
        eventually(lambda: "parked_requests 1.0" in http.get("/metrics", headers=bearer("t")).text)

        deployment.processes[0].terminate()

        assert waiting.result(timeout=8)["status"] == "timeout"
