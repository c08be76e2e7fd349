"""Erasing a person from rooms that go on without them."""

from collections.abc import Callable
from functools import partial

from django.db.models import Q
from msgspec.structs import replace

from provenance import keepers, log
from provenance.actors import Actor
from provenance.calls import Call
from provenance.keepers import ERASED, Plan, Subject
from provenance.models import Record
from rooms import access, seats
from rooms.decisions import sealing
from rooms.keeping.shares import Share, rooms_of
from rooms.models import Ballot, Decision, Room, Seat, Signal, StoredReply, SupersededToken
from rooms.models.work import ActionEntry, ArtifactEntry
from rooms.turns import floor
from rooms.visits import Caller, Visit, electorate_changed
from rooms.work import changes, store
from rooms.work.resources import Action

Step = Callable[[Visit, Share], None]


@keepers.withdrawer
def _withdraw(actor: Actor, person: str) -> None:
    """A revision for each step, because work is read as of the last commit."""
    for room in rooms_of(person):
        for step in _cancel_actions, _leave, _rewrite_quotations:
            log.perform(actor, "rooms.withdraw", partial(_visit, room.pk, person, step))


def _visit(room_id: int, person: str, step: Step, call: Call) -> None:
    # Deleted rooms too, which no ordinary operation reaches.
    for room in Room.objects.select_for_update().filter(pk=room_id):
        visit = Visit(room, None, Caller(operator=call.actor), call)
        access.identify(visit)
        step(visit, Share(room, person))
        visit.finish()


def _cancel_actions(visit: Visit, share: Share) -> None:
    doomed = Q(pk__in=share.actions) | Q(target__in=share.artifacts)
    for entry in store.load(visit, changes.live_actions(visit).filter(doomed)):
        ended = replace(
            entry.state, status="cancelled", holder_id=None, lease_expires_at=None, review=None
        )
        changes.move_action(visit, entry, ended)
        changes.announce_action(visit, "action.cancelled", entry)


def _leave(visit: Visit, share: Share) -> None:
    """Leave nobody waiting for their seats, or voting on what is about to be erased."""
    if visit.room.is_concluded:
        return
    for decision in share.decisions.exclude(status=Decision.Status.RESOLVED):
        sealing.cancel(visit, decision, "A participant's data was erased.", "operator")
    for seat in share.seats:
        floor.end_turn_of(visit, seat.id, "removed")
        seat.token_hash, seat.role = None, Seat.Role.OBSERVER
        seat.save(update_fields=["token_hash", "role"])
        visit.emit("participant.role_updated", {**seats.attribution(seat), "role": seat.role})
    electorate_changed(visit)


def _rewrite_quotations(visit: Visit, share: Share) -> None:
    """Others' work lives on in a new version, so that the versions which quote them can go."""
    for version, cleaned in list(share.quoting()):
        if not Record.objects.filter(address=version.address, pk__gt=version.pk).exists():
            model = ActionEntry if isinstance(cleaned, Action) else ArtifactEntry
            store.save(visit, store.get(visit, model, cleaned.id), cleaned)


@keepers.locker
def _lock(subject: Subject) -> None:
    if subject.kind == "person":
        list(rooms_of(subject.name).select_for_update())


@keepers.finder
def _find(plan: Plan) -> None:
    for share in _shares(plan):
        plan.acting_agents.update(f"participant:{seat_id}" for seat_id in share.seat_ids)
        plan.add_addresses(share.addresses())
        plan.add_versions(Record.objects.filter(pk__in=[v.pk for v, _ in share.quoting()]))
        for shared in share.decisions, share.actions, share.artifacts:
            plan.shared.update(str(shared.model._meta.verbose_name) for _ in shared)


@keepers.eraser
def _erase(plan: Plan) -> None:
    for share in _shares(plan):
        room, theirs = share.room, Q(seat__in=share.seats)
        Ballot.objects.filter(theirs | Q(decision__in=share.decisions)).delete()
        for decision in share.decisions:
            _blank(decision)
        share.actions.update(status=ERASED, is_authoritative=False)
        ActionEntry.objects.filter(target__in=share.artifacts).update(is_authoritative=False)
        for rows in room.invites, room.webhooks, Signal.objects, SupersededToken.objects:
            rows.filter(theirs).delete()
        # They are encrypted, so there is no telling which of them quote the person.
        StoredReply.objects.filter(room=room).delete()
        room.seats.filter(pk__in=share.seat_ids).update(
            display_name=None,
            token_hash=None,
            principal_name="",
            mandate_issuer="",
            agent_did="",
            mandate_id="",
        )


def _shares(plan: Plan) -> list[Share]:
    person = plan.named("person")
    return [Share(room, person) for room in rooms_of(person)] if person else []


def _blank(decision: Decision) -> None:
    """The row stays, so that later decisions keep their numbers and the chain its links."""
    decision.question, decision.context = ERASED, None
    decision.options, decision.proposers = [], []
    decision.winner = decision.winner and ERASED
    decision.save()
