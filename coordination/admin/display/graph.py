"""A left-to-right graph in columns, as coordinates for an SVG template."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

NODE_WIDTH = 216
NODE_HEIGHT = 56
COLUMN_GAP = 56
ROW_GAP = 14
HEADING_HEIGHT = 28
LABEL_CHARACTERS = 24
NOTE_CHARACTERS = 32


@dataclass(frozen=True, slots=True)
class Node:
    key: str
    label: str
    note: str
    url: str = ""
    style: str = "record"

    @property
    def short_label(self) -> str:
        """The end of an address says the most, so that is what stays."""
        if len(self.label) <= LABEL_CHARACTERS:
            return self.label
        return "…" + self.label[1 - LABEL_CHARACTERS :]

    @property
    def short_note(self) -> str:
        if len(self.note) <= NOTE_CHARACTERS:
            return self.note
        return self.note[: NOTE_CHARACTERS - 1] + "…"


@dataclass(frozen=True, slots=True)
class Placed:
    node: Node
    x: int
    y: int


@dataclass(frozen=True, slots=True)
class Graph:
    headings: list[tuple[int, str]]
    nodes: list[Placed]
    paths: list[str]
    width: int
    height: int
    node_width: int = NODE_WIDTH
    node_height: int = NODE_HEIGHT


def lay_out(
    columns: Sequence[tuple[str, Sequence[Node]]], edges: Iterable[tuple[str, str]]
) -> Graph:
    """Centre each non-empty column. An edge to a node that is not drawn is left out."""
    filled = [(heading, nodes) for heading, nodes in columns if nodes]
    row, column = NODE_HEIGHT + ROW_GAP, NODE_WIDTH + COLUMN_GAP
    tallest = max(len(nodes) for _, nodes in filled)
    placed = {
        node.key: Placed(
            node, index * column, HEADING_HEIGHT + (tallest - len(nodes)) * row // 2 + line * row
        )
        for index, (_, nodes) in enumerate(filled)
        for line, node in enumerate(nodes)
    }
    return Graph(
        headings=[(index * column, heading) for index, (heading, _) in enumerate(filled)],
        nodes=list(placed.values()),
        paths=[_curve(placed[a], placed[b]) for a, b in edges if a in placed and b in placed],
        width=len(filled) * column - COLUMN_GAP + 2,
        height=HEADING_HEIGHT + tallest * row - ROW_GAP + 2,
    )


def _curve(source: Placed, target: Placed) -> str:
    x1, y1 = source.x + NODE_WIDTH, source.y + NODE_HEIGHT // 2
    x2, y2 = target.x, target.y + NODE_HEIGHT // 2
    middle = (x1 + x2) // 2
    return f"M{x1} {y1}C{middle} {y1} {middle} {y2} {x2} {y2}"
