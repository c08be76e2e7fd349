import csv
import io
import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from coordination.admin.manifests import Manifests
from coordination.admin.sections import url_of
from coordination.models import Intervention
from coordination.oversight.periods import today
from provenance import append_only, integrity, transparency
from provenance.models import Delta, Manifest, Record
from runtime import clock
from tests.admin.pages import link, listed, put, room_url, stored, submit, words
from tests.cast import manifest_of

ROW = "row:workspace/alice/t#c1"


def test_a_manifest_reads_as_a_sentence_and_is_checked_live(officer, alice):
    envelope = {"capability_envelope": alice.envelope("write:workspace/alice")}
    url = url_of(stored(put(alice, 1, params=envelope)))

    page = words(officer.get(url))
    assert "Agent alice wrote a row in workspace alice" in page
    assert "on the authority of write:workspace/alice , declared in an envelope" in page
    assert "Signature valid" in page
    assert "Not yet under a checkpoint" in page
    transparency.advance()
    assert "Included in the log" in words(officer.get(url))


@pytest.mark.parametrize("body", [b"not json", None])
def test_a_manifest_altered_in_the_database_is_not_valid(officer, alice, body):
    manifest = stored(put(alice, 1))
    forged = body or bytes(manifest.body).replace(b"agent:alice", b"agent:carol")
    with append_only.lifted():
        Manifest.objects.filter(pk=manifest.pk).update(body=forged)
    transparency.advance()

    page = words(officer.get(url_of(manifest)))

    assert "Not valid" in page
    assert "Signature valid" not in page
    assert officer.get("/admin/").status_code == 200


def test_a_record_altered_in_the_database_is_not_shown_under_a_valid_signature(officer, alice):
    manifest = stored(put(alice, "refund 10"))
    record = Record.objects.get(address=ROW)
    with append_only.lifted():
        Record.objects.filter(pk=record.pk).update(body=bytes(record.body).replace(b"10", b"99"))

    assert "Not valid" in words(officer.get(url_of(manifest)))
    assert "Not valid" in words(officer.get(url_of(record)))


def test_the_page_shows_before_and_after_and_offers_the_exact_bytes(officer, alice):
    put(alice, {"tier": "basic"})
    reply = put(alice, {"tier": "gold"})

    page = officer.get(url_of(stored(reply)))

    assert "data.tier basic gold" in words(page)
    assert json.loads(officer.get(link(page, "Download")).content) == manifest_of(reply)


def test_the_graph_leads_to_each_source_as_it_stood_then(officer, alice):
    put(alice, "the origin", row="a")
    put(alice, "the middle", row="b", refs=["row:workspace/alice/t#a"])
    last = stored(put(alice, "the end", row="c", refs=["row:workspace/alice/t#b"]))
    put(alice, "rewritten since", row="a")

    origin = officer.get(link(officer.get(url_of(last)), "alice/t#a"), follow=True)

    assert "data the origin" in words(origin)
    assert "changed since" in words(origin)


def test_a_record_shows_its_state_at_any_revision(officer, alice):
    first, second = (stored(put(alice, text)).rev for text in ("first", "second"))

    def at(rev):
        query = {"address": ROW, "rev": rev}
        return words(officer.get(url_of(Record, "at"), query, follow=True))

    assert "data first" in at(first)
    assert "data first second" in at(second)
    assert "Nothing stood at this address" in at(first - 1)
    assert "has only reached revision" in at(second + 1)
    assert [record.rev for record in listed(officer, Record, q=ROW)] == [second, first]


def test_filters_and_search_select_the_right_manifests(officer, alice, enrol, room):
    reply = put(alice, 1)
    write = stored(reply)
    denied = stored(enrol("bob").send("rows.get", workspace="alice", table="t", id="c1"))
    broken = stored(put(alice, 2, refs=["row:workspace/alice/t#none"]))
    transparency.advance()

    def found(**filters):
        return listed(officer, Manifest, **filters)

    assert found(agent="alice") == [broken, write]
    assert found(outcome="refused") == [broken, denied]
    assert found(outcome="denied") == found(capability="read:workspace/alice") == [denied]
    assert found(invariant="I1") == [broken]
    assert {manifest.scope for manifest in found(scope=room.slug)} == {f"room/{room.slug}"}
    assert found(since=today(), until=today()) == found()
    assert found(until="2020-01-01") == []
    delta_sha, task_id = Delta.objects.get(pk=write.rev).sha, reply["result"]["task"]["id"]
    keys = (write.manifest_id, write.result_sha, write.leaf_hash, delta_sha, task_id, write.rev)
    assert [found(q=key) for key in keys] == [[write]] * len(keys)


@pytest.mark.parametrize(
    "query", ["q=%00", "since=31.02.2027", "before=x", f"after={10**30}", f"q={10**30}", "hold=9"]
)
def test_a_bad_filter_lists_nothing_and_breaks_nothing(officer, alice, query):
    assert "Nothing matches" in words(officer.get(f"{url_of(Manifest)}?{query}"))


@pytest.mark.parametrize("by_period", [False, True])
def test_pages_go_back_and_forth_without_counting_or_skipping(
    officer, alice, monkeypatch, by_period
):
    tomorrow = clock.now_ms() + 86_400_000
    monkeypatch.setattr(clock, "now_ms", lambda: tomorrow)
    monkeypatch.setattr(Manifests, "list_per_page", 2)
    written = [stored(put(alice, n)) for n in range(5)][::-1]

    with CaptureQueriesContext(connection) as queries:
        first = officer.get(
            url_of(Manifest), {"since": today()} if by_period else {"agent": "alice"}
        )
        second = officer.get(link(first, "Older"))
        third = officer.get(link(second, "Older"))
        back = officer.get(link(third, "Newer"))

    pages = [page.context["page"].rows for page in (first, second, third, back)]
    assert pages == [written[:2], written[2:4], written[4:], written[2:4]]
    assert not [q for q in queries if "COUNT(" in q["sql"] or "OFFSET" in q["sql"]]


def test_the_csv_holds_what_the_filters_select_and_is_logged(officer, alice, enrol):
    mine = stored(put(alice, 1))
    put(enrol("bob"), 2)

    button = link(officer.get(url_of(Manifest), {"agent": "alice"}), "Export CSV")
    text = officer.post(button).getvalue().decode("utf-8-sig")

    assert [row["manifest_id"] for row in csv.DictReader(io.StringIO(text))] == [mine.manifest_id]
    assert Manifest.objects.get(operation="evidence.export_csv").acting_agent == "user:olga"


@pytest.mark.parametrize("verb", ["approve", "override"])
def test_a_review_names_the_person_and_the_reason(officer, alice, verb):
    manifest = stored(put(alice, 1))

    page = submit(officer, url_of(manifest, verb), reason="Checked against the file")

    assert "Admin user olga" in words(page)
    assert "Checked against the file" in words(officer.get(url_of(Intervention)))
    assert Manifest.objects.get(operation=f"oversight.{verb}").scope == "workspace/alice"


def test_reversing_puts_the_row_back_or_removes_a_new_one(officer, alice):
    put(alice, "right")
    wrong, new = stored(put(alice, "wrong")), stored(put(alice, "new", row="c2"))

    submit(officer, url_of(wrong, "reverse"), reason="Mistaken")
    submit(officer, url_of(new, "reverse"), reason="Unwanted")

    rows = alice.do("rows.list", workspace="alice", table="t")["rows"]
    assert [row["data"] for row in rows] == ["right"]
    assert integrity.check().findings == []


def test_reversing_never_discards_a_later_write(officer, alice):
    earlier = stored(put(alice, "first"))
    put(alice, "second")

    page = officer.post(url_of(earlier, "reverse"), {"reason": "Too late"})

    assert "has changed since" in words(page)
    assert alice.do("rows.get", workspace="alice", table="t", id="c1")["data"] == "second"


def test_an_export_starts_from_what_the_officer_was_looking_at(officer, alice, room):
    put(alice, 1)

    def prefilled(page, label="Export audit pack"):
        form = officer.get(link(page, label)).context["form"]
        return {field.name: field.value() for field in form if field.value()}

    narrowed = officer.get(url_of(Manifest), {"agent": "alice", "scope": "alice"})
    assert prefilled(narrowed) == {"principals": "alice", "workspace": "alice"}
    assert prefilled(officer.get(room_url(room))) == {"room": room.slug}
    assert prefilled(officer.get(room_url(room)), "Erase") == {"kind": "room", "name": room.slug}
