from dataclasses import astuple, replace

import pytest
from hypothesis import seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from rooms.turns.queue import Floor, Limits, check_new_request_id
from runtime.errors import Refusal

LIMITS = Limits(lease_ms=30, max_tenure_ms=70, queue_ms=100)
NOW = 1_900_000_000_000
SUFFIX = "0f8fad5b-d9cb-469f-a165-70867728950e"
HOUR = 3_600_000

picks = st.integers(0, 4)


@seed(20270102)
@settings(max_examples=120, stateful_step_count=40, deadline=None, database=None)
class Queue(RuleBasedStateMachine):
    """Each step loads a floor from `saved` and writes back `changed` alone, as storage does."""

    def __init__(self):
        super().__init__()
        self.now = 0
        self.epoch = 0
        self.saved = {}
        self.granted = []

    def live(self):
        return [turn for turn in self.saved.values() if turn.is_live]

    def load(self):
        return Floor([replace(turn) for turn in self.live()], self.epoch, LIMITS)

    def save(self, floor, renewed=None):
        for turn in floor.changed:
            before = self.saved.get(turn.request_id)
            assert before is None or before.is_live, "an ended turn came back"
            if turn.epoch is not None and turn.request_id not in self.granted:
                self.granted.append(turn.request_id)
                assert turn.expires_at_ms == self.now + LIMITS.lease_ms
                assert turn.max_until_ms == self.now + LIMITS.max_tenure_ms
            elif before:
                assert (turn.epoch, turn.max_until_ms) == (before.epoch, before.max_until_ms)
                assert turn is renewed or turn.expires_at_ms == before.expires_at_ms
            if turn.status == "expired":
                assert turn.expires_at_ms <= self.now
            self.saved[turn.request_id] = turn
        self.epoch = floor.epoch
        assert list(map(astuple, floor.live)) == list(map(astuple, self.live()))

    @rule(elapsed=st.sampled_from([0, 1, 10, 29, 30, 70, 100]))
    def pass_time(self, elapsed):
        self.now += elapsed
        floor = self.load()
        floor.reconcile(self.now)
        self.save(floor)

    @rule(seat=st.sampled_from("abcde"))
    def request(self, seat):
        floor = self.load()
        existing = floor.turn_of(seat)
        turn = floor.enqueue(seat, f"request-{len(self.saved)}", self.now)
        if existing:
            assert turn is existing
            assert floor.changed == []
        else:
            assert turn is floor.live[-1]
        self.save(floor)

    @precondition(live)
    @rule(pick=picks)
    def renew(self, pick):
        floor = self.load()
        turn = floor.live[pick % len(floor.live)]
        floor.renew(turn, self.now)
        if turn.status == "held":
            assert turn.expires_at_ms == min(self.now + LIMITS.lease_ms, turn.max_until_ms)
        else:
            assert turn.expires_at_ms == self.now + LIMITS.queue_ms
        self.save(floor, renewed=turn)

    @precondition(live)
    @rule(pick=picks, status=st.sampled_from(["completed", "released", "removed"]))
    def end(self, pick, status):
        floor = self.load()
        turn = floor.live[pick % len(floor.live)]
        floor.end(turn, status, self.now)
        self.save(floor)
        assert self.saved[turn.request_id].status == status

    @precondition(lambda self: len(self.live()) > 2)
    @rule()
    def end_all(self):
        floor, epoch = self.load(), self.epoch
        floor.end_all("concluded")
        self.save(floor)
        assert (self.live(), self.epoch) == ([], epoch)

    @invariant()
    def the_oldest_live_turn_and_no_other_is_held(self):
        statuses = [turn.status for turn in self.live()]
        assert statuses == (["held"] + ["queued"] * len(statuses))[: len(statuses)]

    @invariant()
    def grants_follow_acceptance_order_with_one_new_epoch_each(self):
        epochs = [turn.epoch for turn in self.saved.values() if turn.epoch is not None]
        assert epochs == list(range(1, self.epoch + 1))

    @invariant()
    def a_seat_has_one_live_turn(self):
        assert len({turn.seat_id for turn in self.live()}) == len(self.live())

    @invariant()
    def positions_count_from_one(self):
        floor = self.load()
        positions = [floor.position(turn) for turn in floor.live]
        assert positions == [index or None for index in range(len(positions))]

    @invariant()
    def the_next_deadline_is_the_soonest_and_still_ahead(self):
        expiries = sorted(turn.expires_at_ms for turn in self.live())
        assert self.load().next_deadline_ms == (expiries[0] if expiries else None)
        assert all(expiry > self.now for expiry in expiries)


TestQueue = Queue.TestCase


def test_a_lease_longer_than_the_tenure_is_cut_to_it():
    floor = Floor([], 0, Limits(lease_ms=500, max_tenure_ms=70, queue_ms=100))
    assert floor.enqueue("a", "first", 0).expires_at_ms == 70


@pytest.mark.parametrize("offset", [0, -24 * HOUR, 300_000])
def test_a_new_id_inside_the_window_is_accepted(offset):
    assert check_new_request_id(f"{NOW + offset}_{SUFFIX}", NOW) is None


@pytest.mark.parametrize(
    ("request_id", "code"),
    [
        (f"{NOW - 24 * HOUR - 1}_{SUFFIX}", "turn.request_id_expired"),
        (f"{NOW + 300_001}_{SUFFIX}", "turn.request_id_expired"),
        (f"{NOW}_{SUFFIX.upper()}", "input.invalid"),
        (f"{NOW}_{SUFFIX}0", "input.invalid"),
        (f"{NOW}_{SUFFIX}\n", "input.invalid"),
        (f"{NOW // 1000}_{SUFFIX}", "input.invalid"),
        (SUFFIX, "input.invalid"),
    ],
)
def test_any_other_new_id_is_refused(request_id, code):
    with pytest.raises(Refusal) as refused:
        check_new_request_id(request_id, NOW)
    assert refused.value.code == code
