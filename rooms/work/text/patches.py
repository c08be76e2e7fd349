"""Applies block and text edits to a document, all of them or none."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from rooms.work.fields import Id, Sha256
from rooms.work.text.blocks import Document, check_size, split
from rooms.work.text.matching import Known, inherit_ids, known_blocks
from runtime.canonical import sha256_hex
from runtime.errors import Conflict

_LINE_ENDING = re.compile(r"\r\n?|\n")


class Delete(Struct, frozen=True, tag_field="op", tag="delete"):
    block_id: Id
    expected_content_sha256: Sha256


class Replace(Delete, frozen=True, tag="replace"):
    content: str


class InsertBefore(Struct, frozen=True, tag_field="op", tag="insert_before"):
    anchor_block_id: Id
    content: str


class InsertAfter(Struct, frozen=True, tag_field="op", tag="insert_after"):
    anchor_block_id: Id
    content: str


class ReplaceText(Struct, frozen=True, tag_field="op", tag="replace_text"):
    find: Annotated[str, Meta(min_length=1)]
    replace: str
    expected_matches: Annotated[int, Meta(ge=1)]


Operation = Replace | Delete | InsertBefore | InsertAfter | ReplaceText


class BlockPatch(Struct, frozen=True, tag_field="kind", tag="block_patch"):
    operations: tuple[Operation, ...]


class _Piece(NamedTuple):
    text: str
    from_base: bool


def patch(
    base: Document, operations: Sequence[Operation], media_type: str, ordinal: int
) -> Document:
    """Block operations name blocks of `base`. Text is replaced in what they leave of it."""
    written = (op for op in operations if isinstance(op, Replace | InsertBefore | InsertAfter))
    check_size(sum(len(operation.content.encode()) for operation in written))
    plan = _Plan(base, media_type, ordinal)
    for number, operation in enumerate(operations, 1):
        plan.add(number, operation)
    pieces = [
        _Piece("".join(piece.text for piece in run), from_base)
        for from_base, run in groupby(plan.pieces(), key=lambda piece: piece.from_base)
    ]
    for number, operation in enumerate(operations, 1):
        if isinstance(operation, ReplaceText):
            pieces = _replace_text(number, operation, pieces)
    patched = Document.parse("".join(piece.text for piece in pieces), media_type, ordinal)
    return inherit_ids([block for block, _ in plan.blocks()], patched)[0]


class _Plan:
    """What the block operations put before, in place of and after each block of the base."""

    def __init__(self, base: Document, media_type: str, ordinal: int) -> None:
        self.base = base
        self.media_type = media_type
        self.ordinal = ordinal
        self.known = known_blocks(base)
        self.places = {block_id: index for index, block_id in enumerate(base.ids)}
        self.before: defaultdict[int, list[Known]] = defaultdict(list)
        self.after: defaultdict[int, list[Known]] = defaultdict(list)
        self.instead: dict[int, list[Known]] = {}

    def add(self, number: int, operation: Operation) -> None:
        match operation:
            case InsertBefore() | InsertAfter():
                side = self.before if isinstance(operation, InsertBefore) else self.after
                place = self._place(number, operation.anchor_block_id)
                block_id = f"blk_{self.ordinal}_op{number}"
                side[place].append(self._one_block(number, block_id, operation.content))
            case Replace():
                block = self._one_block(number, operation.block_id, operation.content)
                self.instead[self._pinned(number, operation)] = [block]
            case Delete():
                self.instead[self._pinned(number, operation)] = []

    def blocks(self) -> Iterator[tuple[Known, int | None]]:
        """The blocks in their new order, each with its place in the base if it is untouched."""
        for place, block in enumerate(self.known):
            yield from ((new, None) for new in self.before[place])
            if place in self.instead:
                yield from ((new, None) for new in self.instead[place])
            else:
                yield block, place
            yield from ((new, None) for new in self.after[place])

    def pieces(self) -> Iterator[_Piece]:
        """The new text. Old neighbours keep their gap, and new ones get a blank line."""
        text, spans = self.base.text, self.base.spans
        if not spans:
            yield _Piece(text, from_base=True)
            return
        line_ending = found[0] if (found := _LINE_ENDING.search(text)) else "\n"
        yield _Piece(text[: spans[0].start], from_base=True)
        previous = None
        for count, (block, place) in enumerate(self.blocks()):
            if place and previous == place - 1:
                yield _Piece(text[spans[place - 1].end : spans[place].start], from_base=True)
            elif count:
                yield _Piece(2 * line_ending, from_base=False)
            yield _Piece(block.content, from_base=place is not None)
            previous = place
        yield _Piece(text[spans[-1].end :], from_base=True)

    def _place(self, number: int, block_id: str) -> int:
        if block_id not in self.places:
            raise _conflict(number, f"the base revision has no block {block_id}")
        return self.places[block_id]

    def _pinned(self, number: int, operation: Delete) -> int:
        place = self._place(number, operation.block_id)
        if sha256_hex(self.known[place].content.encode()) != operation.expected_content_sha256:
            raise _conflict(number, f"block {operation.block_id} has another content_sha256")
        if place in self.instead:
            raise _conflict(number, f"block {operation.block_id} is already replaced or deleted")
        return place

    def _one_block(self, number: int, block_id: str, content: str) -> Known:
        # A paragraph after the content shows up a fence or comment that never closes.
        spans = split(f"{content}\n\n.", self.media_type)
        if len(spans) != 2 or spans[0].end > len(content) or spans[1].start < len(content):
            # The official CLI recognises this wording and adds advice of its own.
            raise _conflict(number, "content must be exactly one addressable CommonMark block")
        kind, start, end = spans[0]
        return Known(block_id, kind, content[start:end])


def _replace_text(number: int, operation: ReplaceText, pieces: list[_Piece]) -> list[_Piece]:
    find, replacement = operation.find, operation.replace
    matches = sum(piece.text.count(find) for piece in pieces if piece.from_base)
    if matches != operation.expected_matches:
        raise _conflict(
            number,
            f"expected {operation.expected_matches} matches and found {matches} "
            "outside the blocks that this patch inserts, replaces or deletes",
        )
    growth = matches * (len(replacement.encode()) - len(find.encode()))
    check_size(sum(len(piece.text.encode()) for piece in pieces) + growth)
    return [
        piece._replace(text=piece.text.replace(find, replacement)) if piece.from_base else piece
        for piece in pieces
    ]


def _conflict(number: int, reason: str) -> Conflict:
    return Conflict("artifact.block_conflict", f"operation {number}: {reason}", operation=number)
