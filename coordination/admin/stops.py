"""Stops in force, and the forms that place and lift them."""

from typing import Any

from django.contrib import admin

from coordination import roles
from coordination.admin.forms import Action, reason
from coordination.admin.sections import Section
from coordination.oversight import stops
from provenance.models import Principal, Stop
from rooms.models import Room

Stoppable = Principal | Room | None


class StopIt(Action[Stoppable]):
    slug, label, icon, style = "stop", "Stop", "front_hand", "danger"
    permission = roles.STOP
    explanation = (
        "Its writes are refused through every door until someone resumes it, and its speaking "
        "turns end. Reads go on. This cannot halt what an agent does elsewhere."
    )

    reason = reason()

    @classmethod
    def is_offered(cls, target: Stoppable) -> bool:
        return stop_of(target) is None

    def run(self) -> str:
        scope = _scope(self.target)
        stops.stop(self.actor, scope, self.cleaned_data["reason"])
        return f"{stops.describe(scope)} is stopped."


class StopEverything(StopIt):
    slug, label = "add", "Stop everything"
    explanation = (
        "Every agent's writes are refused until someone resumes, all speaking turns end, and "
        "gateway tasks are cancelled. Reads and this admin go on."
    )


class Resume(Action[Stop]):
    slug, label, icon = "resume", "Resume", "play_arrow"
    permission = roles.STOP
    explanation = "Writes are accepted again. Agents have to ask for new speaking turns."

    reason = reason()

    def run(self) -> str:
        stops.resume(self.actor, self.target.scope, self.cleaned_data["reason"])
        return f"{stops.describe(self.target.scope)} is resumed."


def stop_of(target: Stoppable) -> Stop | None:
    return Stop.objects.filter(scope=_scope(target)).first()


def stopped_among(rows: list[Any]) -> dict[str, Any]:
    scopes = Stop.objects.filter(scope__in=[row.address for row in rows])
    return {"stopped": set(scopes.values_list("scope", flat=True))}


def _scope(target: Stoppable) -> str:
    return target.address if target else Stop.EVERYTHING


@admin.register(Stop)
class Stops(Section[Stop]):
    templates = "stops"
    lede = "What is stopped now. A stop lasts, through restarts, until someone resumes it."
    list_actions = (StopEverything,)
    row_actions = (Resume,)
    has_detail = False
