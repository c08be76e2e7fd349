import json
import re

import httpx
import pytest

from provenance import authority, records
from provenance.models import Record
from rooms.webhooks import delivery
from tests.cast import bearer, ok
from tests.decisions.cast import AT_ONCE, choose, verify
from tests.mcp.conftest import connect  # noqa: F401
from tests.receiver import receiver

RATIONALE = "a private reason"
SIGNS_OF_A_CHOICE = (RATIONALE, '"choice":', '"option_number":', '"option":', '"presumptive":"')


def compact(value):
    return json.dumps(value, separators=",:")


def streamed(http, member):
    """The event stream as far as the first choice."""
    url = f"/api/rooms/{member.slug}/events/stream?since_seq=0"
    with httpx.stream("GET", http.base_url.join(url), headers=bearer(member.token)) as stream:
        return next(line for line in stream.iter_lines() if '"vote.cast"' in line)


@pytest.fixture
def doors(http, alice, settings, connect):  # noqa: F811
    """`doors(seated)` has Ann and Ben vote, and names the doors that then show a choice."""
    settings.OUTBOUND_NETWORKS = ["127.0.0.1/32"]

    def leaking(seated):
        reader, actor = seated.creator, authority.now().authority.actor(alice.name)
        with receiver() as hook:
            ok(reader.post("/webhooks", url=hook.url))
            reply = seated.vote("pie", "pie", rationale=RATIONALE)
            delivery.deliver_due()
        assert any(b"vote.cast" in request.body for request in hook.requests)
        seat = {"slug": reader.slug, "token": reader.token}
        tools, host_tools = connect("/mcp"), connect("/mcp/host")
        shown = {
            "page": http.get(f"/r/{reader.slug}").text,
            "outcome": reader.get("/outcome").text,
            "decisions": reader.get("/decisions").text,
            "wait": reader.get("/next-action", wait=0, since_seq=0, **{"for": "activity"}).text,
            "read_room": compact(tools.call("read_room", **seat)),
            "list_events": compact(host_tools.call("list_events", **seat)),
            "snapshot": reader.get().text,
            "delta": reader.get(since=0).text,
            "full": reader.get(include="full").text,
            "events": reader.get("/events").text,
            "stream": streamed(http, reader),
            "webhook": b"".join(request.body for request in hook.requests).decode(),
            "transcript": compact(alice.do("rooms.events", slug=reader.slug)),
            "reply": compact(reply.get("settling")),
            # Lineage, replay and citations all ask this one question of the log.
            "log": "".join(
                bytes(record.body).decode()
                for record in Record.objects.all()
                if records.can_read(actor, record.address)
            ),
        }
        return {door for door in shown if any(sign in shown[door] for sign in SIGNS_OF_A_CHOICE)}

    return leaking


def test_a_live_choice_shows_at_every_door_that_lists_choices(jury, doors):
    seated = jury(visibility="public", early_close=True)
    assert doors(seated) == {
        *("snapshot", "delta", "full", "reply", "read_room", "list_events"),
        *("events", "stream", "webhook", "transcript", "log"),
    }


@pytest.mark.parametrize("visibility", ["after_decided", "never"])
def test_a_hidden_choice_shows_at_no_door_while_deciding(jury, doors, visibility):
    assert doors(jury(visibility="public", early_close=True, choice_visibility=visibility)) == set()


def test_the_shared_page_is_the_same_whatever_was_chosen_under_cover(jury, http):
    seated, pages = jury(visibility="public", choice_visibility="never"), []
    for choice in "soup", "pie":
        seated.vote(choice, rationale=choice)
        page = http.get(f"/r/{seated.ann.slug}").text
        pages.append(re.sub(r'"voted_at":"[^"]+"', "", page))
    assert pages[0] == pages[1]
    assert "1 of 3 have answered" in page


def test_never_holds_after_the_decision_and_in_its_receipt(jury, doors):
    seated = jury(visibility="public", choice_visibility="never", **AT_ONCE)
    assert doors(seated) == set()
    receipt = seated.receipt()
    assert (receipt["votes"], receipt["outcome"]["tallies"]["pie"]) == ([], 2)
    report = verify(seated.outcome())
    assert report.recounted == 0
    assert "cannot be recounted" in report.notes[0]


def test_after_decided_discloses_choices_with_the_outcome(jury):
    seated = jury(choice_visibility="after_decided", **AT_ONCE)
    seated.vote("pie", "pie")
    assert [row["option"] for row in seated.view()["choices"]] == [2, 2]
    assert len(seated.receipt()["votes"]) == 2


def test_loosening_the_setting_uncovers_nothing(jury):
    seated = jury(choice_visibility="never", **AT_ONCE)
    seated.vote("pie")
    seated.change(choice_visibility="live")
    assert seated.view(include="full")["votes"] is None
    ok(choose(seated.ben, "pie"))
    assert seated.receipt()["votes"] == []


def test_canceling_uncovers_nothing(jury):
    seated = jury(choice_visibility="after_decided")
    seated.vote("pie")
    ok(seated.creator.post("/decisions/1/cancel", reason="Curious"))
    receipt = seated.receipt()
    assert (receipt["votes"], receipt["outcome"]["tallies"]) == ([], {})
    assert seated.view(include="full")["votes"] is None


def test_a_hidden_ballot_in_the_log_is_open_to_its_author_and_to_auditors(jury, enrol):
    seated = jury(visibility="public", choice_visibility="never")
    author, auditor = enrol("author"), enrol("auditor", grants=["audit:log/all"])
    seat = seated.room.join("Author", headers=bearer(author.token))
    ok(choose(seat, "pie"))
    address = f"room:{seat.slug}/ballot#1/{seat.id}"
    for reader in (author, auditor):
        assert "result" in reader.send("lineage.get", address=address)
    assert "error" in enrol("rival").send("lineage.get", address=address)
