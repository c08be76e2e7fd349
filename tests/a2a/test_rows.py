from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.a2a.calling import ROW, head, refusal
from tests.cast import manifest_of

TABLE = {"workspace": "alice", "table": "customer"}
AWKWARD = ["\0", "\x01", "a\0b", "a", "A", "#/%_\\", "😀", "\uffff", "é", "e\u0301", " \n\u2028"]


def put(agent, row_id, *refs, data=1, workspace="alice"):
    row = {"workspace": workspace, "table": "customer", "id": row_id}
    return agent.do("rows.put", **row, data=data, refs=refs)["address"]


def listed(agent, limit, params=None):
    rows, cursor = [], None
    while True:
        page = agent.do("rows.list", params, **TABLE, limit=limit, cursor=cursor)
        assert len(page["rows"]) <= limit
        rows += page["rows"]
        if (cursor := page["next_cursor"]) is None:
            return rows


def test_any_text_comes_back_exactly_and_in_order(alice):
    for text in AWKWARD:
        put(alice, text, data={text: [text, None, 1.5]})

    rows = listed(alice, limit=3)

    assert [row["data"] for row in rows] == [{text: [text, None, 1.5]} for text in sorted(AWKWARD)]
    assert alice.do("rows.get", **TABLE, id="\0") == rows[0]


def test_a_list_skips_deleted_rows_old_versions_and_other_tables(own, alice):
    for row_id in "abcdefga":
        put(alice, row_id)
    for row_id in "bcdeg":
        alice.do("rows.delete", **TABLE, id=row_id)
    alice.do("rows.put", workspace="alice", table="customer2", id="a", data=1)

    assert [row["address"][-1] for row in listed(alice, limit=1)] == ["a", "f"]
    trail = manifest_of(own.send("rows.list", **TABLE))["provenance_trail"]
    assert [(step["source"], step["rev"]) for step in trail] == [
        (row["address"], row["rev"]) for row in listed(alice, limit=2)
    ]


def test_insert_refuses_an_id_in_use_until_it_is_deleted(own, alice):
    alice.do("rows.insert", **ROW, data=None)
    assert refusal(own.send("rows.insert", **ROW, data=2)) == (-32602, "row.exists")
    assert alice.do("rows.get", **ROW)["data"] is None

    alice.do("rows.delete", **ROW)
    assert refusal(own.send("rows.get", **ROW)) == (-32602, "row.not_found")
    assert refusal(own.send("rows.delete", **ROW)) == (-32602, "row.not_found")
    alice.do("rows.insert", **ROW, data=3)


def test_of_racing_writers_with_one_if_rev_exactly_one_wins(own, alice):
    rev = alice.do("rows.put", **ROW, data=0, if_rev=0)["rev"]

    with ThreadPoolExecutor(6) as threads:
        replies = list(
            threads.map(lambda n: own.send("rows.put", **ROW, data=n, if_rev=rev), range(6))
        )

    assert [refusal(reply) for reply in replies if "error" in reply] == [(-32602, "row.stale")] * 5
    assert head() == rev + 1


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("rows.put", ROW | {"data": 1, "ifrev": 3}),
        ("rows.put", ROW | {"data": 1, "id": "x" * 257}),
        ("rows.get", ROW | {"table": "a#b"}),
        ("rows.list", TABLE | {"limit": 101}),
        ("rows.list", TABLE | {"cursor": "?"}),
    ],
)
def test_bad_arguments_are_refused(own, name, arguments):
    assert refusal(own.send(name, **arguments)) == (-32602, "input.invalid")


def test_a_missing_ref_and_an_unreadable_one_fail_alike(own, enrol):
    hidden = put(enrol("bob"), "secret", workspace="bob")
    for ref in hidden, "row:workspace/alice/customer#nope", "non\0sense":
        reply = own.send("rows.put", **ROW, data=1, refs=[ref])
        assert reply["error"]["code"] == -32006
        assert reply["error"]["data"] == {"reason": "ref.unresolved", "invariant": "I1"}


def test_a_row_cannot_be_deleted_while_another_cites_it(own, alice):
    put(alice, "c1", put(alice, "c1"))
    put(alice, "report", "row:workspace/alice/customer#c1")
    assert refusal(own.send("rows.delete", **ROW)) == (-32006, "row.cited")

    put(alice, "report")
    alice.do("rows.delete", **ROW)


def test_lineage_gives_the_versions_that_were_cited_even_around_a_cycle(alice):
    source = put(alice, "source", data="first")
    report = put(alice, "report", source, data="report")
    put(alice, "source", report, data="second")

    lineage = alice.do("lineage.get", address=source)

    assert lineage["data"] == "second"
    assert [record["data"] for record in lineage["records"]] == ["report", "first"]


def test_lineage_hides_what_the_caller_may_not_read(own, alice, enrol):
    bob = enrol("bob", grants=["write:workspace/alice", "read:workspace/alice"])
    secret, shared = put(bob, "secret", workspace="bob"), put(bob, "shared")
    report = put(bob, "report", secret, shared)

    reply = own.send("lineage.get", address=report)

    assert shared in str(reply)
    assert "secret" not in str(reply)
    assert own.send("lineage.get", address=secret)["error"]["code"] == -32005


def test_a_task_can_be_cited_by_its_owner_only(own, alice, enrol):
    address = f"task:{own.start()['id']}"
    put(alice, "summary", address)
    reply = enrol("bob").send("rows.put", **ROW | {"workspace": "bob"}, data=1, refs=[address])
    assert reply["error"]["code"] == -32006


def test_large_records_end_a_page_or_a_lineage_early(alice, monkeypatch):
    monkeypatch.setattr("provenance.records.ANSWER_BYTES", 2500)
    sources = [put(alice, row_id, data="x" * 1000) for row_id in "abc"]

    lineage = alice.do("lineage.get", address=put(alice, "report", *sources))

    assert (len(lineage["records"]), lineage["truncated"]) == (2, True)
    assert len(alice.do("rows.list", **TABLE)["rows"]) == 2
    assert len(listed(alice, limit=50)) == 4
