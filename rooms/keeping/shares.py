"""One person's share of one room: every record that holds their name or their words."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import msgspec
from django.db.models import Min, Q, QuerySet
from msgspec import UNSET
from msgspec.structs import replace

from provenance import keepers, paging
from provenance.keepers import ERASED
from provenance.models import Record
from rooms.decisions import events, sealing
from rooms.decisions.secrecy import ballot_address
from rooms.models import Decision, Event, Room, Seat
from rooms.models.work import ActionEntry, ArtifactEntry, RevisionEntry
from rooms.work.resources import Action, Artifact, ReviewStatus, ReviewSummary, TextResult

_NOTES = ("handoff_note", "recovery_reason", "result")
# Events that a call of theirs caused, but which are about the room or about someone else.
_IMPERSONAL = (
    events.COMPLETED,
    "invite.created",
    "invite.revoked",
    "participant.role_updated",
    "room.settings_updated",
)


def seats_of(person: str) -> QuerySet[Seat]:
    seat_id = person.removeprefix("participant:")
    return Seat.objects.filter(Q(principal_name=person) if seat_id == person else Q(id=seat_id))


def rooms_of(person: str) -> QuerySet[Room]:
    return Room.objects.filter(pk__in=seats_of(person).values("room")).order_by("pk")


class Share:
    def __init__(self, room: Room, person: str) -> None:
        self.room = room
        self.seats = list(seats_of(person).filter(room=room))
        self.seat_ids = {seat.id for seat in self.seats}
        self.events = room.events.filter(seat_id__in=self.seat_ids)
        self.revs = set(_records_of(self.events).values_list("delta", flat=True))

    @cached_property
    def decisions(self) -> QuerySet[Decision]:
        """Those that they gave a question or an option: every vote and the result repeat it."""
        worded = self.events.filter(type__in=[events.OPENED, events.PROPOSED])
        actions = self.actions.values("pk")
        return self.room.decisions.filter(
            Q(pk__in=worded.values("decision_id")) | Q(action_id__in=actions)
        )

    @cached_property
    def actions(self) -> QuerySet[ActionEntry]:
        return ActionEntry.objects.filter(room=self.room, address__in=self._begun("action"))

    @cached_property
    def artifacts(self) -> QuerySet[ArtifactEntry]:
        """Those that they created or revised."""
        theirs = RevisionEntry.objects.filter(room=self.room, address__in=self._begun("revision"))
        return ArtifactEntry.objects.filter(pk__in=theirs.values("artifact"))

    def addresses(self) -> Iterator[str]:
        """What is erased outright."""
        yield from self._of_decisions()
        yield from self._of_work()
        canceled = self.room.decisions.filter(outcome=Decision.CANCELED).values("pk")
        own = self.events.filter(~Q(type__in=_IMPERSONAL) | Q(decision_id__in=canceled))
        yield from own.values_list("address", flat=True)
        codes = set(self.room.invites.filter(seat__in=self.seats).values_list("code", flat=True))
        yield from (f"{self.room.address}/invite#{code}" for code in codes)
        # Events by others that name them.
        for event_type, member, theirs in [
            ("invite.", "code", codes),
            ("participant.role_updated", "participant_id", self.seat_ids),
            ("action.handed_off", "to_holder_id", self.seat_ids),
        ]:
            for event in self._events_like(event_type):
                if event.content["event"]["data"][member] in theirs:
                    yield event.address
        for webhook in self.room.webhooks.filter(seat__in=self.seats):
            yield f"{self.room.address}/webhook#{webhook.id}"

    def quoting(self) -> Iterator[tuple[Record, Action | Artifact]]:
        """Each version of others' work that repeats their name or notes, and it without them."""
        erased = {entry.address for entry in (*self.actions, *self.artifacts)}
        for kind, clean in ("action", self._clean_actions), ("artifact", self._clean_artifacts):
            for address in {address for address, _ in self._written(kind)} - erased:
                versions = list(Record.objects.filter(address=address).order_by("delta", "pk"))
                for version, (state, cleaned) in zip(versions, clean(versions), strict=True):
                    if state != cleaned:
                        yield version, cleaned

    def _of_decisions(self) -> Iterator[str]:
        room, worded = self.room, self.decisions.values("pk")
        about = room.events.filter(decision_id__in=worded).exclude(type=Event.DISCUSSION)
        yield from about.values_list("address", flat=True)
        for decision in self.decisions:
            yield from (ballot_address(room, decision, seat) for seat in room.seats.all())
        # A receipt is signed whole, so one that holds their vote cannot be kept in part.
        responded = self.events.filter(type__in=[events.VOTE_CAST, events.ABSTAINED])
        canceled = self.events.filter(type=events.COMPLETED)
        for decision in room.decisions.filter(
            Q(pk__in=worded)
            | Q(pk__in=responded.values("decision_id"))
            | Q(pk__in=canceled.values("decision_id"), outcome=Decision.CANCELED)
        ):
            yield sealing.receipt_address(room, decision.seq)
            yield from (ballot_address(room, decision, seat) for seat in self.seats)
        if self.events.filter(type=events.CONCLUDED).exists():
            yield sealing.receipt_address(room, sealing.CONCLUSION)

    def _of_work(self) -> Iterator[str]:
        erased = {entry.address for entry in (*self.actions, *self.artifacts)}
        yield from erased
        yield from (address for kind in ("review", "note") for address in self._begun(kind))
        # Each later revision was made from theirs.
        revisions = RevisionEntry.objects.filter(room=self.room)
        theirs = revisions.filter(address__in=self._begun("revision")).values("artifact")
        for artifact, first in theirs.annotate(Min("ordinal")).values_list(
            "artifact", "ordinal__min"
        ):
            later = revisions.filter(artifact=artifact, ordinal__gte=first)
            yield from later.values_list("address", flat=True)
        for event in self._events_like("action.", "artifact.") if erased else ():
            if erased.intersection(event.refs):
                yield event.address

    def _clean_actions(self, versions: list[Record]) -> list[tuple[Any, Any]]:
        states = [msgspec.convert(version.content, Action) for version in versions]
        theirs = {
            (name, getattr(after, name))
            for version, (before, after) in zip(versions[1:], pairwise(states), strict=True)
            for name in _NOTES
            if version.rev in self.revs and getattr(after, name) != getattr(before, name)
        }

        def clean(action: Action) -> Action:
            notes = {n: _unworded(v) for n in _NOTES if (n, v := getattr(action, n)) in theirs}
            reports = tuple(
                replace(report, result=_unworded(report.result))
                if report.participant_id in self.seat_ids
                else report
                for report in action.participants
            )
            return replace(action, participants=reports, **notes)

        return [(state, clean(state)) for state in states]

    def _clean_artifacts(self, versions: list[Record]) -> list[tuple[Any, Any]]:
        def unnamed(reviews: tuple[ReviewSummary, ...]) -> tuple[ReviewSummary, ...]:
            return tuple(
                replace(each, display_name=None) if each.reviewer_id in self.seat_ids else each
                for each in reviews
            )

        def clean(artifact: Artifact) -> Artifact:
            status = artifact.review_status
            cleaned = ReviewStatus(unnamed(status.current), unnamed(status.superseded))
            return replace(artifact, review_status=cleaned)

        states = [msgspec.convert(version.content, Artifact) for version in versions]
        return [(state, clean(state)) for state in states]

    def _written(self, kind: str) -> list[tuple[str, int]]:
        versions = Record.objects.filter(keepers.under(f"{self.room.address}/{kind}#"))
        return [row for row in versions.values_list("address", "delta") if row[1] in self.revs]

    def _begun(self, kind: str) -> list[str]:
        versions = Record.objects.filter(keepers.under(f"{self.room.address}/{kind}#"))
        firsts = versions.values_list("address").annotate(first=Min("delta"))
        return [address for address, first in firsts if first in self.revs]

    def _events_like(self, *prefixes: str) -> Iterator[Record]:
        for prefix in prefixes:
            yield from paging.each(_records_of(self.room.events.filter(type__startswith=prefix)))


def _records_of(found: QuerySet[Event]) -> QuerySet[Record]:
    return Record.objects.filter(address__in=found.values("address"))


def _unworded(note: Any) -> Any:
    if isinstance(note, TextResult):
        return TextResult(ERASED)
    if isinstance(note, msgspec.Struct):
        return replace(note, note=UNSET)
    return ERASED if isinstance(note, str) else note
