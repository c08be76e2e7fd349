from datetime import UTC, datetime

import pytest
from django.core.management import call_command

from provenance import erased, holds, records, retention, transparency
from provenance.models import Erasure, Head, Manifest
from provenance.selection import Selection
from runtime import clock
from runtime.errors import Conflict, Gone, Invalid
from tests.cast import add_principal
from tests.evidence.ledger import address, as_officer, assert_intact, read, tables_holding, write

MONTH = 31 * 24 * 60 * 60


@pytest.fixture
def six_months(db):
    as_officer(retention.set_months, 6, "Policy")


def data_at(row, rev=None):
    record = records.at(address(row), rev or Head.objects.get().rev)
    return record and record.content["data"]


@pytest.mark.parametrize(
    ("now", "cutoff"),
    [("2027-07-02", "2027-01-02"), ("2027-08-31", "2027-02-28"), ("2027-01-15", "2026-07-15")],
)
def test_months_are_calendar_months(now, cutoff):
    now_ms = clock.from_datetime(datetime.fromisoformat(now).replace(tzinfo=UTC))

    assert clock.iso(retention.cutoff_ms(now_ms, 6))[:10] == cutoff


@pytest.mark.parametrize("months", [5, 0, -1, 10**6])
def test_a_period_under_six_months_is_refused(db, months):
    with pytest.raises(Invalid, match="from 6 to"):
        as_officer(retention.set_months, months, "Policy")


def test_everything_is_kept_by_default(db, later):
    read()
    later(1000 * MONTH)
    retention.purge()

    assert not Erasure.objects.exists()


def test_old_reads_and_replaced_or_deleted_rows_go_and_working_data_stays(six_months, later):
    add_principal("alice")
    first = write("a", "old-version")
    second = write("a", "current")
    write("gone", "deleted-row")
    write("gone", None)
    read("a")
    kept = transparency.advance().note
    later(6 * MONTH)
    read("a")

    retention.purge()
    retention.purge()

    assert Erasure.objects.count() == 1
    assert tables_holding("old-version") == tables_holding("t#gone") == set()
    assert (data_at("a"), data_at("gone")) == ("current", None)
    assert Manifest.objects.filter(is_write=False, body__isnull=False).count() == 1
    with pytest.raises(Gone):
        erased.refuse_replay(address("a"), first)
    erased.refuse_replay(address("a"), second)
    assert_intact(kept)


def test_a_version_is_kept_for_the_period_after_it_was_replaced(six_months, later):
    first = write("a", "long-lived")
    later(12 * MONTH)
    write("a", "new")
    later(5 * MONTH)
    retention.purge()

    assert data_at("a", first) == "long-lived"


def test_a_hold_keeps_what_it_covers_until_it_is_released(six_months, later):
    write("a", "held-version", by="bob")
    write("a", None)
    hold = as_officer(holds.place, Selection(principals=["bob"]), "Case 7")["id"]
    later(7 * MONTH)

    retention.purge()
    assert tables_holding("held-version")
    # Had the deletion gone before the version that it ends, the row would be back.
    assert data_at("a") is None

    as_officer(holds.release, hold, "Closed")
    retention.purge()
    assert not tables_holding("held-version")
    assert_intact()


def test_a_hold_needs_a_reason_and_is_released_once(db):
    with pytest.raises(Invalid, match="reason"):
        as_officer(holds.place, Selection(), " ")
    hold = as_officer(holds.place, Selection(), "Case 7")["id"]
    as_officer(holds.release, hold, "Closed")

    with pytest.raises(Conflict, match="already"):
        as_officer(holds.release, hold, "Closed")


def test_the_commands_set_retention_and_holds(db, capsys):
    write("a")
    call_command("evidence", "retention", "--months", "12", "--reason", "Policy")
    call_command("evidence", "hold", "--workspace", "w", "--reason", "Case 7")
    [hold] = holds.active()
    call_command("evidence", "release", str(hold.pk), "--reason", "Closed")

    assert "covers workspace w: 1 manifest" in capsys.readouterr().out
    assert (retention.months(), holds.active()) == (12, [])
    assert_intact()
