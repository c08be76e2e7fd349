import csv
import io
from datetime import date

import pytest

from coordination.admin.display import chart, diff, graph, spreadsheet, wording


def read_back(*cells):
    file = io.BytesIO()
    spreadsheet.write_csv(file, [cells])
    return next(csv.reader(io.StringIO(file.getvalue().decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r\n =1"])
def test_a_cell_that_would_run_as_a_formula_is_marked_as_text(text):
    assert read_back(text) == ["'" + text]


def test_other_cells_survive_unchanged():
    assert read_back('a,"b"\nc', "Zoë 🎉", -3, None) == ['a,"b"\nc', "Zoë 🎉", "-3", ""]


def test_a_diff_puts_changed_fields_first():
    before = {"data": {"name": "Ada", "tier": "basic", "trial": True}}
    after = {"data": {"name": "Ada", "tier": "gold", "seats": 3}}

    assert [(f.path, f.before, f.after, f.changed) for f in diff.compare(before, after).fields] == [
        ("data.tier", "basic", "gold", True),
        ("data.trial", "true", None, True),
        ("data.seats", None, "3", True),
        ("data.name", "Ada", "Ada", False),
    ]


@pytest.mark.parametrize(("before", "after"), [(1, True), ("1", 1), ("x" * 5000, "x" * 4999 + "y")])
def test_a_diff_tells_apart_values_that_look_alike(before, after):
    assert diff.compare({"a": before}, {"a": after}).fields[0].changed


def test_a_diff_says_how_many_fields_it_left_out():
    assert diff.compare(None, {str(n): n for n in range(diff.MAX_FIELDS + 7)}).left_out == 7


def test_one_refusal_stays_visible_among_a_million_calls():
    drawn = chart.stacked_bars([chart.Day(date(2027, 1, 1), writes=1_500_000, refusals=1)])

    assert drawn.ticks == [2_000_000, 1_500_000, 1_000_000, 500_000, 0]
    assert [(s.kind, s.height) for s in drawn.bars[0].segments] == [("refusals", 1), ("writes", 75)]


def test_a_graph_skips_empty_columns_and_edges_to_nodes_it_does_not_draw():
    a, b = graph.Node("a", "A", ""), graph.Node("b", "B", "")

    drawn = graph.lay_out([("From", [a]), ("Empty", []), ("To", [b])], [("a", "b"), ("a", "z")])

    assert [heading for _, heading in drawn.headings] == ["From", "To"]
    assert len(drawn.paths) == 1


@pytest.mark.parametrize(
    ("operation", "done", "refused"),
    [
        ("rooms.choose", "voted", "tried to vote"),
        ("hold.place", "placed a hold", "tried to place a hold"),
        ("SendMessage", "sent a message", "tried to send a message"),
        ("new.thing", "called new.thing", "tried to call new.thing"),
    ],
)
def test_an_operation_reads_as_a_verb(operation, done, refused):
    assert wording.did(operation, refused=False) == done
    assert wording.did(operation, refused=True) == refused
