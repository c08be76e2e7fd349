import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from rooms.reads.read import Read, read
from rooms.visits import Caller
from rooms.waits.wait import Wait, waiter
from rooms.work import actions, requests
from tests.cast import ok
from tests.work.cast import Worker, approve, text


@pytest.mark.parametrize("form", [{}, {"since": 0}, {"include": "full"}])
def test_every_form_of_read_lists_live_actions_and_artifacts(ada, form):
    action, artifact = ada.draft()
    ok(ada.act("cancel", ada.start()))

    view = ok(ada.get(**form))

    assert (view["actions"], view["artifacts"]) == ([ada.current(action)], [artifact])


def test_the_working_set_keeps_the_latest_hundred_and_fits_a_clients_limit(ada):
    for number in range(101):
        request = requests.CreateAction(title=str(number), description="😀" * 8000)
        actions.create.run(Caller(token=ada.token), ada.slug, request)

    response = ada.get(since=0)

    listed = ok(response)["actions"]
    assert [action["title"] for action in listed] == [str(number) for number in range(1, 101)]
    assert ok(response)["work_abridged"] is True
    assert len(response.content) < 2 * 1024 * 1024
    assert len(ada.current(listed[0])["description"]) == 8000


def test_a_delta_tells_each_reader_what_happened_to_the_work(ada, bo):
    since = ok(ada.get())["current_through"]
    action = ada.start(mode="handoff", completion="group")
    artifact = ada.write(action=action)
    ok(ada.act("handoff", action, to_participant_id=bo.id))
    revision = ok(bo.publish(artifact, action, content="Monday."))["revision"]
    approve(action, bo, ada)

    rows = {row["type"]: row for row in ok(bo.get(since=since))["new"]}

    assert list(rows) == [
        "action_created",
        "artifact_created",
        "action_handed_off",
        "artifact_revision_published",
        "action_review_requested",
        "artifact_reviewed",
        "action_completed",
    ]
    handoff = rows["action_handed_off"]
    assert (handoff["from"], handoff["to"], handoff["to_you"]) == ("Creator", "Bo", True)
    assert ok(ada.get(since=handoff["seq"] - 1))["new"][0]["to_you"] is False
    assert rows["action_review_requested"]["revision_id"] == revision["id"]


def test_a_room_without_shared_work_never_queries_it(ada):
    def work_queries():
        caller = Caller(token=ada.token)
        with CaptureQueriesContext(connection) as queries:
            read.run(caller, ada.slug, Read())
            waiter(caller, ada.slug, Wait(wait=0, for_="activity"))()
        return [query for query in queries if "entry" in query["sql"]]

    assert work_queries() == []
    ada.start()
    assert len(work_queries()) == 3


def test_a_review_request_wakes_a_parked_reviewer_and_stops_once_answered(ada, bo, cy):
    action, _ = ada.draft()
    with ThreadPoolExecutor() as threads:
        parked = threads.submit(bo.watch, wait=30)
        time.sleep(0.2)
        ok(ada.submit(action))

    assert (parked.result()["status"], ada.watch()["status"]) == ("action_required", "timeout")
    assert ok(bo.get("/next-action", wait=0))["status"] == "timeout"
    ok(bo.answer(parked.result()["action"]))
    assert (bo.watch()["status"], cy.watch()["status"]) == ("timeout", "action_required")


def test_a_report_is_required_until_it_is_made(ada, bo):
    action = ada.start(mode="all")
    assert bo.watch()["action"] == action

    ok(bo.act("complete", action))

    assert (bo.watch()["status"], ada.watch()["status"]) == ("timeout", "action_required")


def test_a_lapse_wakes_parked_peers_until_the_room_has_moved_on(ada, bo, cy, observer, later):
    action = ada.start(ttl_seconds=30)
    head = ok(bo.get())["current_through"]
    later(29)

    woken = bo.watch(wait=30, since_seq=head)

    assert (woken["status"], woken["action"]["id"]) == ("action_recovery", action["id"])
    assert (ada.watch()["status"], observer.watch()["status"]) == ("timeout", "timeout")
    assert ok(bo.get())["current_through"] == head
    ok(ada.say("Still on it."))
    assert bo.watch(since_seq=head + 1)["status"] == "timeout"
    taken = ok(bo.act("takeover", action, reason="No progress"))["action"]
    assert (taken["recovery_override"], cy.watch()["status"]) == (False, "timeout")


def test_a_signal_can_be_about_this_rooms_work(ada, make_room):
    stranger = make_room().creator
    for kind, about in zip(("action", "artifact"), ada.draft(), strict=True):
        signal = {"scope": {"kind": kind, "id": about["id"]}, "kind": "drafting"}

        assert (
            ok(ada.post("/working-signals", **signal))["working_signal"]["scope"] == signal["scope"]
        )
        assert stranger.post("/working-signals", **signal).status_code == 400


def test_work_needs_no_turn_spends_none_and_voids_no_observation(turn_room):
    speaker, other = Worker.of(turn_room.creator), Worker.of(turn_room.join("Bo"))
    request_id = speaker.request_turn()
    observed = speaker.observe()

    seen = ok(other.submit(other.draft()[0]))["action"]
    duty = speaker.wait_for_turn(request_id)
    ok(speaker.answer(seen))

    assert (duty["status"], duty["speaking_turn"]["target"]["status"]) == (
        "action_required",
        "granted",
    )
    ok(speaker.say("My turn still.", observed))
    action = other.start(completion="group")
    ok(other.act("complete", action, other.guard(), result=text("Done")))
