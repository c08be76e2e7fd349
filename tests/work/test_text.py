import hashlib
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rooms.work.text.blocks import MARKDOWN, MAX_BLOCKS, MAX_BYTES, MEDIA_TYPES, Document
from rooms.work.text.matching import BlockSync, changed_blocks, inherit_ids, known_blocks
from rooms.work.text.patches import Delete, InsertAfter, InsertBefore, Replace, ReplaceText, patch
from runtime.errors import Conflict, Invalid

PLAN = "# Plan\n\nShip on Friday.\n\n\n- test\n\n- tag\n\n```sh\nmake\n\nmake test\n```\n"


def parse(text, media_type=MARKDOWN):
    return Document.parse(text, media_type, 1)


def sync(base, text):
    return inherit_ids(known_blocks(base), Document.parse(text, MARKDOWN, 2))


def edit(base, *operations):
    return patch(base, operations, MARKDOWN, 2)


def pin(document, number):
    block = document.blocks()[number - 1]
    return block.id, block.content_sha256


def test_blocks_are_the_top_level_commonmark_blocks():
    blocks = parse(PLAN + "\n[a]: https://example.org\n\n> quoted\nlazily\n\n***").blocks()

    assert [(block.number, block.kind, block.content) for block in blocks] == [
        (1, "heading", "# Plan"),
        (2, "paragraph", "Ship on Friday."),
        (3, "list", "- test\n\n- tag"),
        (4, "code", "```sh\nmake\n\nmake test\n```"),
        (5, "definition", "[a]: https://example.org"),
        (6, "blockquote", "> quoted\nlazily"),
        (7, "thematic_break", "***"),
    ]
    assert blocks[0].label == "Plan"
    assert blocks[0].content_sha256 == hashlib.sha256(b"# Plan").hexdigest()


def test_plain_text_splits_only_at_blank_lines():
    assert parse("# a\nb\n \n```\n\nc", "text/plain").contents() == ["# a\nb", "```", "c"]


@pytest.mark.parametrize("line_ending", ["\r\n", "\r"])
def test_a_file_saved_with_other_line_endings_and_a_mark_has_the_same_blocks(line_ending):
    saved = parse("\ufeff" + PLAN.replace("\n", line_ending))

    assert [span.kind for span in saved.spans] == [span.kind for span in parse(PLAN).spans]
    assert [text.replace(line_ending, "\n") for text in saved.contents()] == parse(PLAN).contents()


markdownish = st.lists(
    st.sampled_from(
        [*"\n\n\n\r\t\0\x0c\x85\u2028\ufeff\xa0 a>=😀", "- ", "# ", "```", "    ", "<!--", "[a]: b"]
    ),
    max_size=30,
).map("".join)


@settings(max_examples=300, deadline=None)
@given(markdownish)
def test_only_white_space_lies_outside_blocks(text):
    outside, position = "", 0
    for _, start, end in parse(text).spans:
        assert position <= start < end
        outside, position = outside + text[position:start], end

    assert not (outside + text[position:]).removeprefix("\ufeff").strip(" \t\r\n")


def test_the_size_limit_counts_bytes():
    with pytest.raises(Invalid, match="at most 262144 bytes"):
        parse("é" * (MAX_BYTES // 2 + 1))


@pytest.mark.parametrize("media_type", MEDIA_TYPES)
def test_the_last_block_holds_the_text_past_the_limit_on_blocks(media_type):
    lines = [f"line {number}" for number in range(MAX_BLOCKS + 2)]

    *whole, last = parse("\n\n".join(lines), media_type).blocks()

    assert [block.content for block in whole] == lines[:-3]
    assert (last.kind, last.content) == ("remainder", "\n\n".join(lines[-3:]))


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("## Question\n> Answer\n" * 2000, 4000),
        ("- Item\n  > Remark\n" * 2000, 1),
        ("> > They wrote\n>\n> I replied\n>\n" * 2000, 1),
    ],
    ids=["interview", "list", "email"],
)
def test_many_quotes_with_no_blank_line_are_ordinary_blocks(text, count):
    kinds = [span.kind for span in parse(text + "\nThe end.").spans]

    assert (len(kinds), kinds[-1]) == (count + 1, "paragraph")


def test_quotes_that_would_take_quadratic_time_end_in_one_last_block():
    text = "> # a\nb\n" * 30_000

    document = parse(text)

    assert len(document.spans) < 100
    assert "\n".join(document.contents()) + "\n" == text


def test_sync_keeps_the_ids_of_unchanged_edited_and_moved_blocks():
    base = parse("# A\n\none\n\n# B\n\ntwo\n\n# C\n\nthree\n\n# D\n")

    synced, counts = sync(base, "three\n\n# A\n\nuno\n\n# B\n\n# C\n\n# D\n\nfour\n")

    numbers = [base.ids.index(id) + 1 if id in base.ids else None for id in synced.ids]
    assert numbers == [6, 1, 2, 3, 5, 7, None]
    assert counts == BlockSync(preserved=5, replaced=1, inserted=1, deleted=1, ambiguous_hunks=0)
    assert [(c.change, c.current_number, c.base_number) for c in changed_blocks(base, synced)] == [
        ("modified", 1, 6),
        ("modified", 3, 2),
        ("inserted", 7, None),
        ("deleted", None, 4),
    ]


def test_sync_does_not_guess_which_half_of_a_split_paragraph_is_the_old_one():
    base = parse("# A\n\none two\n")

    synced, counts = sync(base, "# A\n\none\n\ntwo\n")

    assert base.ids[1] not in synced.ids
    assert counts == BlockSync(preserved=1, replaced=0, inserted=2, deleted=1, ambiguous_hunks=1)


paragraphs = st.lists(st.sampled_from(["a", "b", "c", "d", "# e", "***"]), max_size=12)


@settings(max_examples=200, deadline=None)
@given(paragraphs, paragraphs)
def test_the_diff_hides_nothing_that_changed(before, after):
    base = parse("\n\n".join(before))
    synced, _ = sync(base, "\n\n".join(after))
    changed = {block.id for block in changed_blocks(base, synced)}

    assert len(set(synced.ids)) == len(after)
    assert [block for block in known_blocks(base) if block.id not in changed] == [
        block for block in known_blocks(synced) if block.id not in changed
    ]


def test_sync_time_grows_with_the_document_and_not_with_its_square():
    def seconds(count):
        blocks = [f"repeated {number % 50:040}" for number in range(count)]
        base = parse("\n\n".join(blocks))
        started = time.thread_time()
        changed_blocks(base, sync(base, "\n\n".join(reversed(blocks)))[0])
        return time.thread_time() - started

    assert seconds(5000) < 40 * seconds(500)


def test_a_patch_changes_only_the_blocks_it_names():
    base = parse(PLAN)

    patched = edit(
        base,
        Replace(*pin(base, 1), "Release plan\n"),
        InsertAfter(base.ids[0], "First."),
        InsertAfter(base.ids[0], "Second."),
        InsertBefore(base.ids[0], "# Top"),
        Delete(*pin(base, 4)),
        ReplaceText("Friday", "Monday", 1),
    )

    assert patched.text == (
        "# Top\n\nRelease plan\n\nFirst.\n\nSecond.\n\nShip on Monday.\n\n\n- test\n\n- tag\n"
    )
    assert [patched.ids[index] for index in (1, 4, 5)] == list(base.ids[:3])
    assert len({*patched.ids, *base.ids}) == 7


def test_a_patch_keeps_neighbours_apart_in_the_documents_own_line_ending():
    base = parse("\ufeffone\r\n# Heading\r\ntwo\r\n")

    assert edit(base, Delete(*pin(base, 2))).text == "\ufeffone\r\n\r\ntwo\r\n"


def test_text_is_replaced_across_blocks_but_not_in_what_the_patch_wrote():
    base = parse("old\n\nold\n\nend")

    patched = edit(base, ReplaceText("old\n\nold", "new", 1), InsertAfter(base.ids[2], "was old\n"))

    assert patched.text == "new\n\nend\n\nwas old"


@pytest.mark.parametrize(
    ("operation", "reason"),
    [
        (Delete("blk_9_9", "0" * 64), "no block blk_9_9"),
        (Delete("blk_1_2", "0" * 64), "another content_sha256"),
        (Delete(*pin(parse(PLAN), 1)), "already replaced or deleted"),
        (InsertAfter("blk_1_2", "one\n\ntwo"), "exactly one addressable CommonMark block"),
        (InsertAfter("blk_1_2", ""), "exactly one"),
        (InsertAfter("blk_1_2", "```\nnever closed"), "exactly one"),
        (InsertAfter("blk_1_2", "one\n\n```\nnever closed"), "exactly one"),
        (ReplaceText("make", "just", 1), "expected 1 matches and found 2"),
    ],
)
def test_a_patch_that_does_not_apply_names_the_operation(operation, reason):
    base = parse(PLAN)

    with pytest.raises(Conflict, match=f"operation 2: .*{reason}"):
        edit(base, Delete(*pin(base, 1)), operation)


def test_a_replacement_that_would_explode_is_refused_before_it_is_built():
    with pytest.raises(Invalid, match="this is 40000000000"):
        edit(parse("a" * 200_000), ReplaceText("a", "b" * 200_000, 200_000))
