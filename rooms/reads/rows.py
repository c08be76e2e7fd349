"""Events as the rows of a delta. An event with no renderer is scanned and not shown."""

from collections.abc import Callable
from typing import Any

from rooms.events import Stored
from rooms.models import Event
from rooms.visits import Visit

Row = dict[str, Any]
# Given GRP's RoomEvent: the row's `type` and own members, or None to hide it from this reader.
Renderer = Callable[[Visit, dict[str, Any]], Row | None]

_renderers: dict[str, Renderer] = {}


def row(*event_types: str) -> Callable[[Renderer], Renderer]:
    """Register a renderer. It runs up to 500 times in a read, so it must not query."""

    def register(renderer: Renderer) -> Renderer:
        _renderers.update(dict.fromkeys(event_types, renderer))
        return renderer

    return register


def render(visit: Visit, stored: Stored) -> Row | None:
    renderer = _renderers.get(stored.type)
    if renderer and stored.event and (members := renderer(visit, stored.event)):
        return {"seq": stored.seq, "at": stored.event["occurred_at"], **members}
    return None


def message(event: dict[str, Any]) -> Row:
    data = event["data"]
    stance = {"stance": data["stance"]} if data["stance"] else {}
    return {"who": data["display_name"], "said": data["body"], **stance}


@row(Event.DISCUSSION)
def _discussion(visit: Visit, event: dict[str, Any]) -> Row:
    return {"type": "discussion", **message(event)}


@row("participant.joined", "participant.role_updated")
def _membership(visit: Visit, event: dict[str, Any]) -> Row:
    data, kind = event["data"], event["event_type"].removeprefix("participant.")
    return {"type": kind, "who": data["display_name"], "role": data["role"]}


@row("invite.created")
def _invitation(visit: Visit, event: dict[str, Any]) -> Row:
    return {"type": "invite_created", "name": event["data"]["label"], "role": event["data"]["role"]}
