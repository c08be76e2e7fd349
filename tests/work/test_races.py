"""Two requests that have both read the same state, forced to overlap inside the server."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from rooms import operations
from rooms.models import Room
from rooms.work import store
from runtime import sql
from tests.cast import ok
from tests.database import needs_postgresql

pytestmark = needs_postgresql


@pytest.fixture
def race(monkeypatch):
    """Holds each write before its first save until the other arrives, which the lock prevents."""

    def run(*requests, patience=0.3):
        both_inside, save = threading.Barrier(2), store.save

        def save_together(*arguments):
            with contextlib.suppress(threading.BrokenBarrierError):
                both_inside.wait(patience)
            both_inside.abort()
            save(*arguments)

        with monkeypatch.context() as patched, ThreadPoolExecutor() as threads:
            patched.setattr(store, "save", save_together)
            return list(threads.map(lambda request: request(), requests))

    return run


def statuses(responses):
    return sorted(response.status_code for response in responses)


def claims(action, *claimants):
    path = f"/actions/{action['id']}/claim"
    return [lambda c=claimant: c.post(path, expected_revision="1") for claimant in claimants]


def test_of_two_claimants_one_wins(race, ada, bo, cy):
    action = ada.start(start=False)

    bos, cys = race(*claims(action, bo, cy))

    assert statuses([bos, cys]) == [200, 412]
    assert ada.current(action)["holder_id"] == (bo if bos.is_success else cy).id


def test_without_the_room_lock_both_claimants_get_past_the_rules(race, monkeypatch, ada, bo, cy):
    action = ada.start(start=False)
    monkeypatch.setattr(operations, "_LOCKED_ROOM", sql.Select(Room, "WHERE slug = %s"))

    assert 412 not in statuses(race(*claims(action, bo, cy), patience=20))


def test_of_two_publishers_on_one_base_one_wins(race, ada, bo):
    artifact = ada.write()
    pins = {"expected_revision": "1", "base_revision_id": artifact["current_revision_id"]}

    responses = race(
        lambda: ada.publish(artifact, content="Ada's", **pins),
        lambda: bo.publish(artifact, content="Bo's", **pins),
    )

    assert statuses(responses) == [200, 412]
    [won] = [ok(response)["revision"] for response in responses if response.is_success]
    assert ada.open(artifact)["revision"] == won


@pytest.mark.parametrize(
    ("disposition", "ending"),
    [("approve", "action_completed"), ("changes_requested", "action_review_changes_requested")],
)
def test_simultaneous_last_reviews_both_count_and_settle_once(
    race, ada, bo, cy, disposition, ending
):
    action, artifact = ada.draft()
    opened = ok(ada.submit(action))
    seen = opened["action"]

    responses = race(lambda: bo.answer(seen), lambda: cy.answer(seen, disposition, body="See."))

    assert statuses(responses) == [200, 200]
    assert len(ada.open(artifact)["reviews"]) == 3
    rows = ok(ada.get(since=opened["state_revision"]))["new"]
    assert [row["type"] for row in rows] == ["artifact_reviewed", "artifact_reviewed", ending]


def test_a_publication_and_a_freeze_never_both_succeed(race, ada, bo):
    action, artifact = ada.draft()
    base = artifact["current_revision_id"]

    published, submitted = race(
        lambda: ada.publish(
            artifact, action, content="Late", expected_revision="1", base_revision_id=base
        ),
        lambda: ada.submit(action, expected_artifact_revision="1", artifact_revision_id=base),
    )

    assert (published.status_code, submitted.status_code) in [(200, 412), (409, 200)]
    assert (ada.open(artifact)["revision"]["id"] == base) is submitted.is_success
    assert (ada.current(action)["status"] == "in_review") is submitted.is_success
