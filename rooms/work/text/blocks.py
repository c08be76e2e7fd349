"""Finds the top-level blocks of a document without changing a byte of it."""

import re
from collections.abc import Iterator
from itertools import accumulate, groupby
from typing import NamedTuple, Self

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from msgspec import Struct

from runtime.canonical import sha256_hex
from runtime.errors import Invalid

MARKDOWN = "text/markdown"
MEDIA_TYPES = (MARKDOWN, "text/plain")
MAX_BYTES = 262_144
# With more, a revision would not fit in the 2 MiB that the official CLI accepts.
MAX_BLOCKS = 5000
MAX_QUOTE_SCAN = 500_000
LABEL_LENGTH = 60
# The kind of a last block that holds all the text past MAX_BLOCKS or MAX_QUOTE_SCAN.
REMAINDER = "remainder"

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_BYTE_ORDER_MARK = "\ufeff"
_KINDS = {
    "bullet_list": "list",
    "ordered_list": "list",
    "code_block": "code",
    "fence": "code",
    "hr": "thematic_break",
    "html_block": "html",
}


class Span(NamedTuple):
    """Where a block lies, in code points. Its last line ending is outside it."""

    kind: str
    start: int
    end: int


class Block(Struct, frozen=True):
    id: str
    number: int
    label: str
    kind: str
    content: str
    content_sha256: str


class Document(Struct, frozen=True):
    """A text with the place and id of each block. Block text is sliced, never stored twice."""

    text: str
    spans: tuple[Span, ...]
    ids: tuple[str, ...]

    @classmethod
    def parse(cls, text: str, media_type: str, ordinal: int) -> Self:
        """Every block gets a new id, made from the revision's ordinal so that none is reused."""
        spans = split(text, media_type)
        return cls(text, spans, tuple(f"blk_{ordinal}_{n}" for n in range(1, len(spans) + 1)))

    def contents(self) -> list[str]:
        return [self.text[start:end] for _, start, end in self.spans]

    def blocks(self) -> tuple[Block, ...]:
        rows = zip(self.ids, self.spans, self.contents(), strict=True)
        return tuple(
            Block(block_id, number, _label(text), span.kind, text, sha256_hex(text.encode()))
            for number, (block_id, span, text) in enumerate(rows, 1)
        )


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Invalid(f"an artifact holds at most {MAX_BYTES} bytes of UTF-8; this is {size}")


def split(text: str, media_type: str) -> tuple[Span, ...]:
    check_size(len(text.encode()))
    body = text.removeprefix(_BYTE_ORDER_MARK)
    lines: list[str] = _LINE.findall(body)
    offsets = list(accumulate(map(len, lines), initial=len(text) - len(body)))
    blank = [not line.strip(" \t\r\n") for line in lines]
    spans = []
    for kind, first, stop in _commonmark(body) if media_type == MARKDOWN else _runs(blank):
        last = min(stop, len(lines)) - 1
        while blank[last]:
            last -= 1
        spans.append(Span(kind, offsets[first], offsets[last] + len(lines[last].rstrip("\r\n"))))
    if len(spans) > MAX_BLOCKS:
        spans[MAX_BLOCKS - 1 :] = [Span(REMAINDER, spans[MAX_BLOCKS - 1].start, spans[-1].end)]
    return tuple(spans)


def _label(content: str) -> str:
    return " ".join(content[: 4 * LABEL_LENGTH].lstrip("# \t").split())[:LABEL_LENGTH]


def _runs(blank: list[bool]) -> Iterator[tuple[str, int, int]]:
    """Each run of lines that are not blank: a paragraph of plain text."""
    first = 0
    for is_blank, run in groupby(blank):
        stop = first + len(list(run))
        if not is_blank:
            yield "paragraph", first, stop
        first = stop


def _commonmark(text: str) -> Iterator[tuple[str, int, int]]:
    for token in _parser.parse(text, {"scanned": 0}):
        if token.level == 0 and token.map:
            kind = token.type.removesuffix("_open")
            yield _KINDS.get(kind, kind), token.map[0], token.map[1]


def _take_the_rest_if_slow(state: StateBlock, line: int, end: int, _silent: bool) -> bool:
    """A parser rule that ends a parse which would take too long.

    markdown-it scans ahead for the end of each block quote, and a quote may then end far short of
    that. Thousands that do so take quadratic time: 18 seconds for 32 KB.
    """
    if state.tokens and state.tokens[-1].type == "blockquote_open":
        state.env["scanned"] += end - line
    if state.env["scanned"] <= MAX_QUOTE_SCAN:
        return False
    state.push(REMAINDER, "", 0).map = [line, end]
    state.line = end
    return True


_parser = MarkdownIt("commonmark", {"inline_definitions": True}).disable(["inline", "text_join"])
_parser.block.ruler.before("code", REMAINDER, _take_the_rest_if_slow)
# Rule lists are compiled on first use, which is not safe to do from several threads at once.
split("# Ready", MARKDOWN)
