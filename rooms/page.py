"""`/r/{slug}`: the link that people share. It shows only what any stranger may see."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from rooms import access, config, roster
from rooms.decisions import agenda, history
from rooms.models import Room
from rooms.operations import NoSuchRoom, operation
from rooms.reads import forms
from rooms.visits import Caller, Visit
from runtime import canonical, clock
from runtime.shapes import Nothing

SCHEMA = "https://groupresolutionprotocol.org/schema/url-room/v0"
HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    # The link itself admits its holder to an unlisted room.
    "Referrer-Policy": "no-referrer",
    "X-Robots-Tag": "noindex",
}
# Embedded state carries no personal identifier beyond the name that a member chose.
_PARTICIPANT_KEYS = (
    "id",
    "display_name",
    "joined_at",
    "last_seen_at",
    "deliberated_at",
    "voted_at",
)
_DECISION_KEYS = ("question", "options", "status", "resolved_outcome", "resolved_winner")


@require_safe
def room_page(request: HttpRequest, slug: str) -> HttpResponse:
    caller = Caller(client_address=request.META.get("REMOTE_ADDR", ""))
    try:
        response = render(request, "rooms/room.html", _read.run(caller, slug, Nothing()).result)
    except NoSuchRoom:
        response = render(request, "rooms/room.html", status=404)
    for name, value in HEADERS.items():
        response[name] = value
    return response


@operation("rooms.page", access.anyone, writes=False)
def _read(visit: Visit, request: Nothing) -> dict[str, Any]:
    room, api = visit.room, f"{settings.PUBLIC_URL}/api/rooms/{visit.room.slug}"
    view = forms.working_set(visit, {}) if room.config.visibility == "public" else None
    state = {
        "schema": SCHEMA,
        "join_url": f"{api}/join",
        "state_url": api,
        "events_url": f"{api}/events",
        "event_stream_url": f"{api}/events/stream",
        "instructions": _instructions(room),
        **(_public_state(visit, view, api) if view else access.restricted_view(room)),
    }
    return {
        "url": room.url,
        "state": state,
        # Inside a script element only "<" can end or derail it.
        "embedded": canonical.dumps(state).decode().replace("<", "\\u003c"),
        "view": view,
    }


def _public_state(visit: Visit, view: dict[str, Any], api: str) -> dict[str, Any]:
    room, rules = visit.room, visit.room.config
    decision, seated = agenda.current(room), roster.in_full(visit)
    latest = history.headline(room, decision)
    turnout = view["decision"] or latest["resolution_payload"] or {}
    is_open = not room.is_concluded
    actions = {
        "propose_url": ("options", rules.option_proposal_authority.kind != "none"),
        "ask_url": (
            "ask",
            rules.type == "persistent" and rules.decision_opening_authority.kind != "none",
        ),
        "start_choosing_url": ("start-choosing", view["status"] == "proposing"),
        "close_url": ("close", rules.conclusion_authority.kind != "none"),
    }
    return {
        "agent": "This page describes an API. Take part by calling these URLs; it has no forms.",
        "slug": room.slug,
        "config": config.on_the_wire(rules),
        **{name: latest[name] for name in _DECISION_KEYS},
        "voting_ends_at": decision and clock.iso(decision.voting_ends_at_ms),
        "eligible_voters": turnout.get("eligible_voters", 0),
        "vote_count": turnout.get("choices_cast") or turnout.get("cast_votes", 0),
        "participant_count": seated["participant_count"],
        "participants": [
            {name: seat[name] for name in _PARTICIPANT_KEYS} for seat in seated["participants"]
        ],
        "wait_url": f"{api}/next-action",
        "choose_url": f"{api}/choose",
        "discuss_url": f"{api}/discuss",
        **{
            name: f"{api}/{path}" if offered and is_open else None
            for name, (path, offered) in actions.items()
        },
    }


def _instructions(room: Room) -> dict[str, Any]:
    admission = ""
    if room.config.visibility == "private":
        admission = ' and "invite" or "password"' if room.password_hash else ' and "invite"'
    return {
        "summary": "Join this room through its JSON API, then read it to learn what to do.",
        "flow": [
            f'POST join_url with "display_name"{admission}.',
            "Send the participant_token that you get as Authorization: Bearer on every call.",
            "GET state_url. Its brief says what is happening, and more lists what you can do.",
            "Discuss, propose and choose, then GET state_url/next-action to wait for more.",
        ],
    }
