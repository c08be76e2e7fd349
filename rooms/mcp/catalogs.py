"""The two catalogs that GRP defines, and tools for speaking turns and presence."""

import inspect
import uuid
from collections.abc import Callable
from typing import Annotated, Any

from msgspec import Meta

from provenance.actors import ANONYMOUS
from provenance.log import Answer
from rooms import conversation, feed, invites, lifecycle, limits, seats
from rooms.decisions import choosing, ending, history, opening
from rooms.mcp.tools import (
    Anywhere,
    Arguments,
    Contributing,
    Creating,
    InRoom,
    Reading,
    Run,
    Tool,
    Writing,
)
from rooms.operations import Operation
from rooms.presence import signals
from rooms.reads import read
from rooms.turns.requests import change_turn
from rooms.visits import Caller
from rooms.waits import wait
from rooms.webhooks import subscriptions
from runtime import clock, pool, wakeups
from runtime.errors import Refusal
from runtime.shapes import Nothing


class Waiting(InRoom, kw_only=True):
    since: (
        Annotated[int, Meta(ge=0, description="current_through from your last read_room.")] | None
    ) = None


def _on_the_pool(run: Callable[[Caller, str, Any, str], Answer[Any]]) -> Run:
    return lambda caller, slug, request, sha: pool.run(run, caller, slug, request, sha)


def _tool(
    name: str,
    operation: Operation[Any, Any],
    envelope: type[InRoom] | None = None,
    description: str = "",
    **options: Any,
) -> Tool:
    return Tool(
        name,
        description or inspect.getdoc(operation.function) or "",
        _on_the_pool(operation.run),
        operation.request_type,
        envelope or (Writing if operation.writes else Reading),
        operation.writes,
        **options,
    )


def _turn_tool(verb: str, description: str) -> Tool:
    return _tool(
        f"{verb}_turn",
        change_turn,
        InRoom,
        description,
        hidden=["operation"],
        complete=lambda *_: {"operation": verb},
    )


def _new_request(_: InRoom, arguments: Arguments) -> Arguments:
    # A request id starts with the time, which a model does not know.
    request_id = arguments.get("request_id") or f"{clock.now_ms()}_{uuid.uuid4()}"
    return {"operation": "request", "request_id": request_id}


def _what_to_wait_for(envelope: Waiting, arguments: Arguments) -> Arguments:
    if arguments.get("for") == "completion":
        return {}
    if envelope.since is not None:
        return {"for": "activity", "since_seq": envelope.since}
    return {"for": "activity"} if arguments.get("turn_request") else {}


async def _wait(caller: Caller, slug: str, request: wait.Wait, _: str) -> Answer[Any]:
    return Answer(await wakeups.until(wait.waiter(caller, slug, request)))


def _create_room(caller: Caller, _: str, request: lifecycle.CreateRoom, sha: str) -> Answer[Any]:
    return lifecycle.create(caller, request, sha)


def _list_rooms(caller: Caller, *_: object) -> Answer[Any]:
    try:
        held = seats.held_by(caller.token)
    except Refusal:
        limits.count_request(caller, ANONYMOUS, is_admitted=False)
        raise
    limits.count_request(caller, ANONYMOUS, is_admitted=True)
    rooms = [
        {
            "slug": seat.room.slug,
            "url": seat.room.url,
            "about": seat.room.about,
            "concluded": seat.room.is_concluded,
            "participant_id": seat.id,
            "role": seat.role,
        }
        for seat in held
    ]
    return Answer({"rooms": rooms})


_ON_BOTH = [
    _tool("ask", opening.ask, Contributing),
    _tool("start_choosing", opening.start_choosing),
    _tool("close_room", ending.close),
]

PARTICIPANT = [
    _tool("join_room", seats.join),
    _tool("read_room", read.read),
    _tool("discuss", conversation.discuss, Contributing),
    _tool("propose", opening.propose, Contributing),
    _tool("choose", choosing.choose),
    _tool("abstain", choosing.abstain),
    Tool(
        "wait",
        f"Wait up to {wait.MAX_WAIT_SECONDS} seconds for a decision that needs your choice. With "
        "`since`, also for what others do; with `turn_request`, also for that turn. To wait "
        "for a result instead, set `for` to completion. On status timeout, call again.",
        _wait,
        wait.Wait,
        Waiting,
        writes=False,
        complete=_what_to_wait_for,
    ),
    _tool("outcome", history.outcome),
    *_ON_BOTH,
    _tool(
        "request_turn",
        change_turn,
        InRoom,
        "Join the queue to speak. Leave request_id out to have one made. If speaking_turn.own is "
        "queued, call wait with its request_id as turn_request; once it is held, call read_room.",
        hidden=["operation", "epoch"],
        optional=["request_id"],
        complete=_new_request,
    ),
    _turn_tool("renew", "Extend your request. While you hold the floor, give holder.epoch."),
    _turn_tool("release", "Leave the queue, or give up the floor (with holder.epoch) unspoken."),
    _tool("composing", signals.compose),
    _tool("start_working_signal", signals.start),
    _tool("renew_working_signal", signals.renew),
    _tool("stop_working_signal", signals.stop),
]

HOST = [
    Tool(
        "create_room",
        "Create a room, with or without a first question. Its creator_token is shown only once.",
        _on_the_pool(_create_room),
        lifecycle.CreateRoom,
        Creating,
        writes=True,
    ),
    Tool(
        "list_rooms",
        "List the rooms in which the token's holder has a seat, newest first.",
        _on_the_pool(_list_rooms),
        Nothing,
        Anywhere,
        writes=False,
    ),
    _tool("invite_to_room", invites.create),
    _tool("list_invites", invites.list_all, InRoom),
    _tool("revoke_invite", invites.revoke),
    _tool("update_room_settings", lifecycle.update_settings),
    *_ON_BOTH,
    _tool("list_decisions", history.list_decisions),
    Tool(
        "wait_outcome",
        f"Wait up to {wait.MAX_WAIT_SECONDS} seconds for a decision after since_seq to resolve. On "
        "status timeout, call again.",
        _wait,
        wait.Wait,
        InRoom,
        writes=False,
        hidden=["for", "turn_request"],
        complete=lambda *_: {"for": "completion"},
    ),
    _tool("register_webhook", subscriptions.register),
    _tool("unregister_webhook", subscriptions.unregister),
    _tool("list_webhooks", subscriptions.list_own, InRoom),
    _tool("list_events", feed.list_events),
]
