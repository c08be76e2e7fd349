"""Searches lean on indexes built in the background, and must be right before and after."""

from itertools import chain

import pytest
from django.db import connection

from coordination.admin import records
from coordination.admin.manifests import Manifests
from coordination.admin.sections import url_of
from coordination.models import AISystem
from coordination.oversight import indexing, searching
from coordination.oversight.periods import Period, today
from provenance import transparency
from provenance.models import Delta, Manifest, Record
from tests.admin.pages import link, listed, put, register, stored

DAY = 86_400


def index():
    transparency.advance()
    indexing.index_all()


@pytest.mark.parametrize("background_work", [lambda: None, transparency.advance, index])
def test_a_search_finds_the_same_however_far_indexing_is(officer, alice, later, background_work):
    first_day, old = today(), stored(put(alice, 1))
    index()
    later(DAY)
    new = stored(put(alice, 2))
    background_work()

    def found(**filters):
        return listed(officer, Manifest, **filters)

    assert found(agent="alice", until=first_day) == [old]
    assert found(agent="alice", since=today()) == [new]
    assert found(operation="rows.put") == [new, old]
    assert len(found(operation="principals.add")) == 1
    assert found(operation="rows.get") == []
    assert [found(q=Delta.objects.get(pk=each.rev).sha) for each in (old, new)] == [[old], [new]]


def test_a_period_holds_what_was_written_after_the_clock_was_set_back(officer, alice, later):
    first_day, before = today(), stored(put(alice, 1))
    later(DAY)
    put(alice, 2)
    index()
    later(-DAY)
    after = stored(put(alice, 3))
    index()

    assert listed(officer, Manifest, agent="alice", until=first_day) == [after, before]


def test_an_old_period_reads_nothing_newer(alice, later):
    first_day = today()
    put(alice, 1)
    of_that_day = set(Manifest.objects.all())
    later(DAY)
    put(alice, 2)
    index()
    put(alice, 3)

    assert (
        set(Manifest.objects.filter(searching.id_range(Period(until=first_day), ""))) == of_that_day
    )


def test_a_rare_operation_is_read_from_its_index(db):
    rows = Manifest.objects.filter(searching.of_operation("key.rotate")).order_by("-pk")

    if connection.vendor == "postgresql":
        pytest.skip("PostgreSQL plans by the table's size")
    assert "manifest_by_operation" in rows.explain()


@pytest.mark.parametrize(
    ("start", "button", "expected"),
    [("row:", "Next", ["c", "b", "b", "b"]), ("row:workspace/alice/t#b", "Older", ["b"] * 3)],
)
def test_a_search_with_very_many_records_pages_through_all(
    officer, alice, monkeypatch, start, button, expected
):
    monkeypatch.setattr(records, "MAX_SORTED", 2)
    monkeypatch.setattr(records.Records, "list_per_page", 2)
    for number, row in enumerate("bcbb"):
        put(alice, number, row=row)

    first = officer.get(url_of(Record), {"q": start})
    second = officer.get(link(first, button))

    rows = first.context["page"].rows + second.context["page"].rows
    assert [record.address[-1] for record in rows] == expected
    assert [record.content["data"] for record in rows[-3:]] == [3, 2, 0]


def test_a_systems_calls_are_merged_from_its_agents_and_rooms(
    officer, alice, enrol, room, monkeypatch
):
    monkeypatch.setattr(Manifests, "list_per_page", 2)
    bob, outsider = enrol("bob"), enrol("carol")
    register(officer, agents=["agent:alice", "agent:bob"], rooms=room.slug)
    for number, agent in enumerate([alice, bob, outsider, alice, alice, alice]):
        put(agent, number)
    system = AISystem.objects.get()

    pages = [officer.get(url_of(Manifest), {"system": system.pk})]
    while pages[-1].context["page"].older:
        pages.append(officer.get(link(pages[-1], "Older")))

    shown = [page.context["page"].rows for page in pages]
    assert list(chain(*shown)) == list(Manifest.objects.filter(system.activity).order_by("-pk"))
    assert officer.get(link(pages[2], "Newer")).context["page"].rows == shown[1]
