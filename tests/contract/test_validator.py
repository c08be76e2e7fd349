import subprocess
import sys

import pytest

from rooms.turns.validator import InvalidProjection, validate_speaking_turn_projection

SOON, LATER, LAST = (f"2030-05-01T12:{minute}:00.000Z" for minute in ("05", "10", "20"))
SOON_IN_PARIS = "2030-05-01T14:05:00+02:00"

IDLE = {
    "policy": "speaking_turns",
    "revision": "0",
    "concluded": False,
    "holder": None,
    "own": None,
    "next_deadline_at": None,
}
WATCHING = IDLE | {
    "holder": {
        "participant_id": "ada",
        "request_id": "first",
        "epoch": "1",
        "expires_at": SOON,
        "max_until": LATER,
    },
    "next_deadline_at": SOON,
}
HELD = WATCHING | {
    "own": {"request_id": "first", "status": "held", "queue_position": None, "expires_at": SOON}
}
QUEUED = WATCHING | {
    "own": {"request_id": "second", "status": "queued", "queue_position": 1, "expires_at": LAST}
}


def edit(projection, member, **changes):
    return projection | {member: projection[member] | changes}


def targeting(projection, request_id, status):
    return projection | {"target": {"request_id": request_id, "status": status}}


VALID = {
    "idle": IDLE,
    "watching": WATCHING,
    "held": HELD,
    "queued": QUEUED,
    "concluded": IDLE | {"concluded": True},
    "counters beyond floats": edit(HELD, "holder", epoch="9" * 30) | {"revision": "9" * 30},
    "lease up to the tenure": edit(HELD, "holder", max_until=SOON),
    "deadline in another zone": HELD | {"next_deadline_at": SOON_IN_PARIS},
    "position written 2.0": edit(QUEUED, "own", queue_position=2.0),
    "additive fields": edit(HELD, "holder", colour="red") | {"queue_length": 0},
    "granted target": targeting(HELD, "first", "granted"),
    "waiting target": targeting(QUEUED, "second", "waiting"),
    **{
        f"{status} target beside a newer request": targeting(QUEUED, "old", status)
        for status in ("completed", "released", "expired", "removed", "concluded", "missing")
    },
}

INVALID = {
    "not an object": ([], "Expected `object`"),
    **{f"no {key}": ({k: v for k, v in IDLE.items() if k != key}, key) for key in IDLE},
    "another policy": (IDLE | {"policy": "open"}, "policy"),
    "numeric revision": (IDLE | {"revision": 3}, "revision"),
    "negative revision": (IDLE | {"revision": "-1"}, "revision"),
    "revision with a newline": (IDLE | {"revision": "1\n"}, "revision"),
    "revision in Arabic digits": (IDLE | {"revision": "\u0663"}, "revision"),
    "concluded as a number": (IDLE | {"concluded": 0}, "concluded"),
    "zero epoch": (edit(HELD, "holder", epoch="0"), "holder.epoch"),
    "numeric epoch": (edit(HELD, "holder", epoch=1), "holder.epoch"),
    "nameless holder": (edit(HELD, "holder", participant_id=""), "holder.participant_id"),
    "date without a time": (edit(HELD, "holder", max_until="2030-05-01"), "holder.max_until"),
    "time without a zone": (edit(HELD, "holder", max_until=LAST[:-1]), "holder.max_until"),
    "impossible date": (IDLE | {"next_deadline_at": "2030-13-01T00:00:00Z"}, "next_deadline_at"),
    "lease past the tenure": (edit(WATCHING, "holder", expires_at=LAST), "after holder.max_until"),
    "ended own request": (edit(HELD, "own", status="expired"), "own.status"),
    **{
        f"position {position}": (edit(QUEUED, "own", queue_position=position), "queue_position")
        for position in (None, 0, 1.5, "1", True, 2**53)
    },
    "queued and holding": (edit(QUEUED, "own", request_id="first"), "cannot be the holder's"),
    "held with a position": (edit(HELD, "own", queue_position=1), "has no own.queue_position"),
    "held without a holder": (HELD | {"holder": None}, "must be the holder's"),
    "held under another id": (edit(HELD, "own", request_id="other"), "must be the holder's"),
    "expiry spelt twice": (edit(HELD, "own", expires_at=SOON_IN_PARIS), "must repeat"),
    "concluded with a holder": (WATCHING | {"concluded": True}, "concluded room"),
    "concluded with a deadline": (IDLE | {"concluded": True, "next_deadline_at": SOON}, "conclu"),
    "live without a deadline": (HELD | {"next_deadline_at": None}, "needs next_deadline_at"),
    "deadline after the lease": (QUEUED | {"next_deadline_at": LATER}, "after holder.expires_at"),
    "deadline after the queue entry": (
        edit(QUEUED, "own", expires_at="2030-05-01T12:00:00Z"),
        "after own.expires_at",
    ),
    "null target": (IDLE | {"target": None}, "target"),
    "unknown target status": (targeting(HELD, "first", "held"), "target.status"),
    "granted while queued": (targeting(QUEUED, "second", "granted"), "granted target"),
    "granted to someone else": (targeting(WATCHING, "first", "granted"), "granted target"),
    "waiting under another id": (targeting(QUEUED, "other", "waiting"), "waiting target"),
}

every_surface = pytest.mark.parametrize("surface", ["read", "operation", "wait"])


@every_surface
@pytest.mark.parametrize("name", VALID)
def test_consistent_projections_pass(name, surface):
    assert validate_speaking_turn_projection(VALID[name], surface=surface) is None


@every_surface
@pytest.mark.parametrize("name", INVALID)
def test_a_broken_rule_is_named(name, surface):
    projection, reason = INVALID[name]
    with pytest.raises(InvalidProjection, match=reason):
        validate_speaking_turn_projection(projection, surface=surface)


@pytest.mark.parametrize("observation", ["opaque", None])
@pytest.mark.parametrize("surface", ["operation", "wait"])
def test_only_a_read_has_an_observation_key(surface, observation):
    projection = HELD | {"observation": observation}
    validate_speaking_turn_projection(projection, surface="read")
    with pytest.raises(InvalidProjection, match="only a read"):
        validate_speaking_turn_projection(projection, surface=surface)


@pytest.mark.parametrize(
    "projection",
    [QUEUED | {"observation": "x"}, WATCHING | {"observation": "x"}, HELD | {"observation": ""}],
)
def test_an_observation_is_text_for_the_holder(projection):
    with pytest.raises(InvalidProjection, match="observation"):
        validate_speaking_turn_projection(projection, surface="read")


def test_an_unknown_surface_is_the_callers_mistake():
    with pytest.raises(ValueError, match="surface must be one of read, operation, wait"):
        validate_speaking_turn_projection(IDLE, surface="watch")


def test_it_imports_without_django():
    script = "import sys; sys.modules['django'] = None; import rooms.turns.validator"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
