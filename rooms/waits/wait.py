"""`next-action`: wait until there is something for the caller to do."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import msgspec

from rooms import access
from rooms.decisions import waits as decisions
from rooms.models import Decision
from rooms.operations import operation
from rooms.presence import board
from rooms.reads.read import Cursor
from rooms.turns import floor as floors
from rooms.turns.floor import Target
from rooms.turns.requests import RequestId
from rooms.visits import Caller, Visit, agenda_topic, room_topic, seat_topic
from rooms.waits.news import News
from rooms.work import projections as work
from runtime import clock, wakeups
from runtime.wakeups import Sleep

MAX_WAIT_SECONDS = 50

Reply = dict[str, Any]


class Wait(msgspec.Struct, rename={"for_": "for"}):
    wait: Annotated[float, msgspec.Meta(ge=0)] = 25
    for_: Literal["my_choice", "my_vote", "completion", "activity"] = "my_choice"
    since_seq: Cursor | None = None
    turn_request: RequestId | None = None
    stop_on_conclusion: bool = False


@dataclass(slots=True)
class Watch:
    """A wait in progress."""

    query: Wait
    give_up_at: float
    news: News
    has_begun: bool = False
    began_at_event: int = 0

    @property
    def wants_activity(self) -> bool:
        """Someone waiting for a turn hears of others' events only by giving a cursor too."""
        query = self.query
        return query.for_ == "activity" and (not query.turn_request or query.since_seq is not None)

    @property
    def wants_everything(self) -> bool:
        return self.query.for_ == "activity" and not self.query.turn_request


def waiter(caller: Caller, slug: str, request: Wait) -> Callable[[], Reply | Sleep]:
    """The check to repeat until it answers: see `wakeups.until` and `long_poll`.

    Each check admits the caller afresh, so a wait ends when its credential does.
    """
    if request.for_ == "my_vote":
        request = msgspec.structs.replace(request, for_="my_choice")
    give_up_at = time.monotonic() + min(request.wait, MAX_WAIT_SECONDS)
    watch = Watch(request, give_up_at, News(request.since_seq))
    resumed = replace(caller, is_resumed=True)
    return lambda: _check.run(resumed if watch.has_begun else caller, slug, watch).result


@operation("rooms.wait", access.credentialed, writes=False)
def _check(visit: Visit, request: Watch) -> Reply | Sleep:
    if not request.has_begun:
        request.has_begun, request.began_at_event = True, visit.room.event_seq
    target = _target(visit, request)
    reply = _answer(visit, request, target)
    if reply is None:
        seconds = request.give_up_at - time.monotonic()
        if seconds > 0 and not wakeups.is_closing():
            return _sleep(visit, request, seconds)
        reply = {
            "status": "timeout",
            "next_poll_at": clock.iso(visit.now_ms),
            "hint": "Nothing needs you yet. Call again; a timeout is not permission to speak.",
        }
    if target:
        reply["speaking_turn"] = floors.projection(visit) | {"target": target._asdict()}
    elif visit.room.config.takes_turns:
        reply["speaking_turn"] = floors.projection(visit)
    return reply


def _target(visit: Visit, watch: Watch) -> Target | None:
    """The request that was named, or else the caller's own if it holds the floor."""
    floor, seat_id = floors.load(visit.room), visit.member.id
    if watch.query.turn_request:
        return floors.target(floor, seat_id, watch.query.turn_request)
    if watch.wants_everything and floor.holder and floor.holder.seat_id == seat_id:
        return Target(floor.holder.request_id, "granted")
    return None


def _answer(visit: Visit, watch: Watch, target: Target | None) -> Reply | None:
    """The most pressing reason to wake: duties come before the floor, and the floor before news."""
    query = watch.query
    if query.stop_on_conclusion and visit.room.is_concluded:
        return {"status": "concluded"}
    if found := _decisions(visit, watch):
        return decisions.actionable(query.for_, found)
    if query.for_ == "activity" and (reply := work.action_required(visit)):
        return reply
    if target and target.status != "waiting":
        return {"status": "speaking_turn"}
    if watch.wants_everything and (reply := work.action_recovery(visit, query.since_seq)):
        return reply
    if watch.wants_activity and (reply := watch.news.activity(visit)):
        return reply
    return watch.news.presence(visit) if watch.wants_everything else None


def _decisions(visit: Visit, watch: Watch) -> list[Decision]:
    query = watch.query
    if query.for_ == "completion":
        return decisions.completed(visit, query.since_seq, watch.began_at_event)
    if owed := decisions.owed(visit):
        return owed
    if query.for_ == "my_choice":
        # This wait has no cursor, so the seat keeps one. A look that does not wait leaves it alone.
        return decisions.unheard(visit, consume=query.wait > 0)
    seen = watch.began_at_event if query.since_seq is None else query.since_seq
    return decisions.own_sealed(visit, seen)


def _sleep(visit: Visit, watch: Watch, seconds: float) -> Sleep:
    room = visit.room
    # A queue of waiting speakers is not woken by each message, only the one who is next.
    topics = [seat_topic(visit.member.id), agenda_topic(room)]
    if watch.wants_activity:
        topics.append(room_topic(room))
    if watch.wants_everything:
        topics.append(board.topic(room))
    if room.due_at_ms is not None:
        seconds = min(seconds, (room.due_at_ms - visit.now_ms) / 1000)
    return Sleep(topics, seconds)
