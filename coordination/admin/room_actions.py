"""What an operator does to a room. Each runs the operation that the API runs."""

from typing import Any, TypeVar

import msgspec
from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect

from coordination import roles
from coordination.admin.forms import Action, reason, text
from coordination.admin.sections import url_of
from coordination.oversight import stops
from provenance.actors import Actor
from rooms import config, invites, lifecycle, seats
from rooms.decisions import ending
from rooms.models import Room, Seat
from rooms.operations import Operation
from rooms.visits import Caller
from runtime import shapes

T = TypeVar("T")


def operate(request: HttpRequest, room: Room, operation: Operation[Any, T], **given: Any) -> T:
    caller = Caller(operator=Actor.user(request.user.get_username()))
    return operation.run(caller, room.slug, shapes.parse(given, operation.request_type)).result


def switch_turns(request: HttpRequest, room: Room, *, on: bool, **more: Any) -> None:
    policy = "speaking_turns" if on else "open"
    operate(request, room, lifecycle.set_turn_policy, conversation_policy=policy, **more)


class Create(Action[None]):
    slug, label, icon, style = "add", "Create a room", "add", "primary"
    permission = roles.OPERATE
    explanation = "You take no seat in it. Invite the agents next."

    about = text("What it is for", max_length=8000)
    visibility = forms.ChoiceField(
        choices={
            "private": "Private: by invitation only",
            "unlisted": "Unlisted: anyone with the link may join",
            "public": "Public: anyone may read and join",
        }
    )
    takes_turns = forms.BooleanField(label="Agents take speaking turns", required=False)

    def run(self) -> HttpResponseRedirect:
        typed = self.cleaned_data
        rules = {
            "visibility": typed["visibility"],
            "conversation_policy": "speaking_turns" if typed["takes_turns"] else "open",
        }
        request = lifecycle.CreateRoom(about=typed["about"], config=rules)
        created = lifecycle.create(Caller(operator=self.actor), request).result
        return HttpResponseRedirect(url_of(Room.objects.get(slug=created["slug"])))


class RoomAction(Action[Room]):
    permission = roles.OPERATE

    @classmethod
    def is_offered(cls, target: Room) -> bool:
        return not target.is_concluded

    def operate(self, operation: Operation[Any, T]) -> T:
        """Run an operation whose request has the same members as this form."""
        return operate(self.request, self.target, operation, **self.cleaned_data)


def _seconds(label: str, help_text: str) -> forms.IntegerField:
    return forms.IntegerField(label=label, help_text=help_text, min_value=1, max_value=config.DAY)


class SetTurns(RoomAction):
    slug, label, icon = "turns", "Set speaking turns", "record_voice_over"
    explanation = "Switching turns off ends every request for the floor. Times are in seconds."

    on = forms.BooleanField(label="Agents take speaking turns", required=False)
    lease_seconds = _seconds("Lease", "How long a holder has to speak or renew.")
    max_tenure_seconds = _seconds("Longest tenure", "The most that renewing can stretch a turn to.")
    queue_seconds = _seconds("Queue time", "How long a request waits before it must be renewed.")

    def starting_values(self) -> dict[str, Any]:
        rules = self.target.config
        return {"on": rules.takes_turns, **msgspec.structs.asdict(rules.speaking_turns)}

    def run(self) -> str:
        times = dict(self.cleaned_data)
        on = times.pop("on")
        switch_turns(self.request, self.target, on=on, speaking_turns=times)
        return f"Speaking turns are {'on' if on else 'off'}."


class Invite(RoomAction):
    slug, label, icon, style = "invite", "Invite", "person_add", "primary"

    # `label` names the button, so the field cannot have that name.
    seat_name = forms.CharField(label="Name of the seat", max_length=100)
    role = forms.ChoiceField(choices=Seat.Role.choices)

    def run(self) -> HttpResponse:
        name, role = self.cleaned_data["seat_name"], self.cleaned_data["role"]
        made = operate(self.request, self.target, invites.create, label=name, role=role)
        secrets = {"Invite token": made["invite_token"], "Text for the agent": made["paste_block"]}
        usage = "Whoever holds the token can take this seat, until you revoke the invite."
        return self.reveal(secrets, usage, url_of(self.target))


class RevokeInvite(RoomAction):
    slug, label, has_button = "uninvite", "Revoke the invite", False
    explanation = "Its token stops working. A member who has already joined keeps the seat."

    code = forms.CharField(widget=forms.HiddenInput)

    def run(self) -> str:
        self.operate(invites.revoke)
        return "The invite is revoked."


class SetRole(RoomAction):
    slug, label, has_button = "role", "Change the role", False
    explanation = "An observer can read and watch, but not speak or vote, and loses its turn."

    participant = forms.ChoiceField()
    role = forms.ChoiceField(choices=Seat.Role.choices)

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        names = {seat.id: seat.name for seat in self.target.seats.order_by("joined_at_ms")}
        self.fields["participant"].choices = names  # type: ignore[attr-defined]

    def run(self) -> str:
        self.operate(seats.set_role)
        return "The role is changed."


class RevokeTurn(RoomAction):
    slug, label, style, has_button = "revoke", "Revoke the turn", "danger", False
    permission = roles.STOP
    explanation = "The floor passes to the next in the queue. The agent may ask for it again."

    seat_id = forms.CharField(widget=forms.HiddenInput)
    request_id = forms.CharField(widget=forms.HiddenInput)
    reason = reason()

    def run(self) -> str:
        self.operate(stops.revoke_turn)
        return "The turn is revoked."


class Conclude(RoomAction):
    slug, label, icon = "conclude", "Conclude", "flag"
    explanation = "Open decisions are cancelled, and the room becomes read-only for good."

    statement = text("Closing statement", required=False, empty_value=None)

    def run(self) -> str:
        self.operate(ending.close)
        return "The room is concluded."
