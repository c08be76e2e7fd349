import pytest
from django.db import transaction

from coordination.oversight import stops
from provenance import erasure, holds, integrity, retention
from provenance.erasure import Subject
from provenance.models import Stop
from provenance.selection import Selection
from rooms.models import Ballot, Decision, Event, Invite, Room, Seat
from rooms.models.work import ActionEntry
from tests.a2a.conftest import webhook  # noqa: F401
from tests.cast import OPERATOR, bearer, error_code, manifest_of, ok
from tests.decisions.cast import AT_ONCE, choose
from tests.evidence.ledger import as_officer, assert_intact, tables_holding
from tests.evidence.test_erasure import erase, reason
from tests.work.cast import Worker, text

DAY = 24 * 60 * 60


@pytest.fixture
def busy(make_room, enrol, webhook):  # noqa: F811
    """A room where Sam, whose every word holds SECRET, has done everything. Returns Ada and Sam."""
    room = make_room(**AT_ONCE)
    ada = Worker.of(room.creator)
    binding = {"kind": "account", "value": "sam"}
    invite = ok(ada.post("/invites", label="Sam SECRET", binding=binding))
    sam = Worker.of(room.join("Sam", bearer(enrol("sam").token), invite=invite["invite_token"]))
    ok(sam.post("/webhooks", url=f"{webhook.url}/SECRET"))
    ok(sam.say("SECRET remark", {"Idempotency-Key": "k" * 32}))
    ok(ada.say("Ada's remark"))

    ok(ada.post("/ask", question="Lunch?", options=["soup", "pie"]))
    ok(choose(ada, "soup"))
    ok(choose(sam, "soup", rationale="SECRET allergy"))
    ok(ada.post("/ask", question="Dinner?", options=["fish"]))
    ok(sam.post("/options", option="SECRET recipe"))
    ok(choose(ada, "SECRET recipe"))
    ok(sam.post("/abstain", reason="SECRET fast"))

    plan, _ = ada.draft()
    ok(sam.answer(ok(ada.submit(plan))["action"], "changes_requested", body="SECRET objection"))
    chore = ada.start("Ada's chore", assignee_id=sam.id)
    ok(sam.act("complete", chore, result=text("SECRET result")))
    relay = ada.start("Ada's relay", mode="handoff")
    ok(ada.act("handoff", relay, to_participant_id=sam.id))
    ok(sam.act("handoff", relay, to_participant_id=ada.id, note="SECRET note"))
    sam.write("SECRET notes", sam.start("SECRET errand", completion="group"))
    ok(sam.post("/ask", question="SECRET question?", options=["yes", "no"]))
    ok(sam.post("/working-signals", kind="responding", scope={"kind": "room"}, summary="SECRET"))
    return ada, sam


def test_a_room_goes_from_every_table(busy, enrol):
    ada, _ = busy
    auditor = enrol("auditor", grants=[f"read:room/{ada.slug}"])
    rev = manifest_of(auditor.send("rooms.events", slug=ada.slug))["hydrate_log_rev"]

    erase(Subject("room", ada.slug))

    assert tables_holding("Ada's") == tables_holding(ada.id) == set()
    assert error_code(ada.get()) == (404, "room.not_found")
    replay = auditor.send("rooms.events", {"hydrate_log_rev": rev}, slug=ada.slug)
    assert reason(replay) == "record.erased"


def test_a_person_goes_from_a_room_that_carries_on(busy):
    ada, sam = busy
    assert "2 decisions, 1 action, 1 artifact" in erasure.preview(Subject("person", "sam"))

    erase(Subject("person", "sam"))

    assert not tables_holding("agent:sam")
    assert sam.say("Back again").status_code == 401
    for path in "", "/events", "/outcome", "/decisions", "/invites":
        ok(ada.get(path))
    assert "Ada's remark" in ada.get(since=0).text
    lunch, dinner, _ = ok(ada.get("/outcome"))["decisions"]
    assert (lunch["resolved_winner"], dinner["question"]) == ("soup", "[erased]")
    for action in ActionEntry.objects.exclude(status="[erased]"):
        assert ada.history({"id": action.pk})["action"]["created_by"] == ada.id
    ok(ada.post("/ask", question="Supper?", options=["bread", "cheese"]))
    assert ok(choose(ada, "bread"))["resolved_winner"] == "bread"
    ok(ada.post("/close"))
    assert_intact()


@pytest.mark.parametrize("ending", ["open", "concluded", "deleted"])
def test_a_seat_without_a_principal_is_erased_with_its_hidden_choice(make_room, ending):
    room = make_room(choice_visibility="never")
    guest = room.join("SECRET guest")
    ok(room.creator.post("/ask", question="Lunch?", options=["soup", "pie"]))
    ok(choose(guest, "soup", rationale="SECRET"))
    if ending == "concluded":
        ok(room.creator.post("/decisions/1/cancel", Worker.of(guest).guard(), reason="Late"))
        ok(room.creator.post("/close"))
    elif ending == "deleted":
        ok(room.creator.request("DELETE", "", None, {"X-Confirm-Delete": room.slug}))

    erase(Subject("person", f"participant:{guest.id}"))

    assert not Ballot.objects.exists()


def test_the_floor_passes_on_when_its_holder_is_erased(turn_room):
    holder, waiter = turn_room.join("SECRET"), turn_room.join("Next")
    holder.request_turn()
    waiter.request_turn()

    erase(Subject("person", f"participant:{holder.id}"))

    ok(waiter.say("My turn", waiter.observe()))


def test_a_stop_is_checked_against_the_log_and_erased_with_its_room(room):
    stops.stop(OPERATOR, f"room:{room.slug}", "SECRET reason")
    with transaction.atomic():
        Stop.objects.all().delete()
        assert "last word on room:" in integrity.check().findings[0]
        transaction.set_rollback(True)

    erase(Subject("room", room.slug))


def test_retention_takes_rooms_that_ended_and_are_not_on_hold(make_room, later):
    ended, deleted, held, idle = rooms = [make_room() for _ in range(4)]
    for room in rooms:
        ok(room.creator.say(f"Said in {room.slug}"))
    for room in ended, held:
        ok(room.creator.post("/close"))
    ok(deleted.creator.request("DELETE", "", None, {"X-Confirm-Delete": deleted.slug}))
    as_officer(holds.place, Selection(room=held.slug), "Case 7")
    as_officer(retention.set_months, 6, "Policy")

    later(179 * DAY)
    retention.purge()
    assert Room.objects.count() == 4
    later(7 * DAY)
    retention.purge()

    assert [room for room in rooms if tables_holding(f"Said in {room.slug}")] == [held, idle]
    assert Room.objects.count() == 2
    assert_intact()


TAMPERING = {
    "has another about": lambda: Room.objects.update(about="Other"),
    "is missing": lambda: Room.objects.update(deleted_at_ms=1),
    "does not end at event": lambda: Room.objects.update(event_seq=1),
    "is concluded in only one": lambda: Room.objects.update(concluded_at_ms=1),
    "lacks event 3": lambda: Event.objects.filter(seq=3).delete(),
    "has another seat": lambda: Seat.objects.update(role="observer"),
    "has another decision 1": lambda: Decision.objects.filter(seq=1).update(winner="pie"),
    "lacks decision": lambda: Decision.objects.filter(seq=2).delete(),
    "has another response": lambda: Ballot.objects.filter(decision__seq=1).update(marks=2),
    "has another label": lambda: Invite.objects.update(label="Eve"),
    "has another status": lambda: ActionEntry.objects.update(status="failed"),
}


def test_live_rows_that_disagree_with_the_log_are_named(busy):
    assert integrity.check().findings == []

    for finding, tamper in TAMPERING.items():
        with transaction.atomic():
            tamper()
            findings = integrity.check().findings
            transaction.set_rollback(True)
        assert any(finding in each for each in findings), (finding, findings)


def test_a_ballot_that_the_log_names_by_number_is_not_taken_for_tampering(room):
    ana = room.join("Ana")
    ok(ana.post("/ask", question="Which draft?", options=["Short", "Shorter"]))
    ok(choose(ana, "1"))
    ok(ana.post("/options", option="Long " * 300))
    ok(choose(room.creator, "3"))
    assert integrity.check().findings == []

    Ballot.objects.update(marks=2)
    assert len(integrity.check().findings) == 2
