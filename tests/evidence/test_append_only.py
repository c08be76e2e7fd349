import pytest
from django.db import IntegrityError, connection

from provenance import transparency
from provenance.models import Manifest, Record
from tests.database import needs_postgresql
from tests.evidence.ledger import write


@pytest.fixture(autouse=True)
def _one_entry(db):
    write("a")
    transparency.advance()


def assert_refused(statement):
    with pytest.raises(IntegrityError, match="append-only"), connection.cursor() as cursor:
        cursor.execute(statement)


@pytest.mark.parametrize("table", ["delta", "record", "manifest", "leaf", "checkpoint"])
def test_nothing_is_deleted(table):
    assert_refused(f"DELETE FROM provenance_{table}")


@needs_postgresql
def test_nothing_is_truncated():
    assert_refused("TRUNCATE provenance_manifest")


@pytest.mark.parametrize(
    "change",
    [
        "delta SET operation = 'other'",
        "leaf SET manifest_id = 99",
        "checkpoint SET size = 5",
        "record SET body = salt",
        "record SET body = NULL",
        "record SET address = NULL, body = NULL, salt = NULL, hash = ''",
        "manifest SET acting_agent = ''",
        "manifest SET body = NULL, acting_agent = 'agent:bob'",
        "manifest SET body = NULL, leaf_hash = ''",
    ],
)
def test_nothing_is_changed(change):
    assert_refused(f"UPDATE provenance_{change}")


def test_content_can_be_nulled_and_never_put_back():
    assert Record.objects.update(address=None, body=None, salt=None) == 1
    assert Manifest.objects.update(body=None, acting_agent="") == 1

    assert_refused("UPDATE provenance_record SET address = 'row:x'")
    assert_refused("UPDATE provenance_manifest SET acting_agent = 'agent:bob'")
