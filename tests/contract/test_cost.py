"""The turn cycle is the hot path: each statement added to it should be a decision."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from rooms import conversation
from rooms.reads import read
from rooms.turns import requests
from rooms.visits import Caller
from rooms.waits import wait
from runtime import sql
from tests.cast import new_request_id
from tests.database import ON_POSTGRESQL


@pytest.fixture
def statements(monkeypatch):
    run, seen = sql.run, []
    monkeypatch.setattr(sql, "run", lambda *arguments: seen.append(arguments[0]) or run(*arguments))
    return seen


def cycle(seat, statements):
    """Take one turn; returns how many statements each of the four requests ran."""
    caller, request_id, counts = Caller(token=seat.token), new_request_id(), {}

    def count(step, result):
        counts[step] = len(statements)
        statements.clear()
        return result

    statements.clear()
    request = requests.TurnOperation("request", request_id)
    count("request", requests.change_turn.run(caller, seat.slug, request))
    query = wait.Wait(for_="activity", turn_request=request_id)
    count("wait", wait.waiter(caller, seat.slug, query)())
    view = count("read", read.read.run(caller, seat.slug, read.Read(since=0))).result
    holder = Caller(token=seat.token, observation=view["speaking_turn"]["observation"])
    count("discuss", conversation.discuss.run(holder, seat.slug, conversation.Discuss("Hello.")))
    return counts


def test_a_turn_cycle_runs_a_fixed_few_prepared_statements(speakers, statements):
    ada = speakers[0]
    cycle(ada, statements)

    with CaptureQueriesContext(connection) as through_the_orm:
        counts = [cycle(ada, statements) for _ in range(25)]

    # SQLite runs a post's three updates and four inserts one by one.
    expected = {"request": 5, "wait": 2, "read": 3, "discuss": 7 if ON_POSTGRESQL else 12}
    assert counts == [expected] * 25
    assert {query["sql"].split()[0] for query in through_the_orm} <= {"BEGIN", "COMMIT"}
