import pytest
import rfc8785
from hypothesis import example, given
from hypothesis import strategies as st

from runtime import canonical

text = st.text() | st.text('\uffff\U0001f600\x00\x7f"\\:[1.e,')
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-canonical.MAX_INTEGER, canonical.MAX_INTEGER)
    | st.floats(allow_nan=False, allow_infinity=False)
    | text,
    lambda children: st.lists(children) | st.dictionaries(text, children),
)


@given(values)
@example([1e21, 1e-7, -0.0, 300.0])
@example([1, -0.0, 2])
@example({"a": -1e21, "b": 1})
@example({"\uffff": 1, "\U0001f600": 2})
def test_the_fast_encoder_agrees_with_the_reference(value):
    assert canonical.dumps(value) == rfc8785.dumps(value)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b'{"a": 1, "a": 2}', "duplicate key 'a'"),
        (b"[NaN]", "NaN"),
        (b"[1e999]", "out of range"),
        (b"[9007199254740992]", "beyond 2"),
        (b"[1e20]", "beyond 2"),
        (b'["\\ud800"]', "lone surrogate"),
        (b"[" * 65 + b"]" * 65, "deeper than 64"),
        (b"[" * 100_000, "deeper than 64"),
        (b"\xff{}", "not valid JSON"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_ambiguous_json_is_refused_with_its_cause(source, cause):
    with pytest.raises(canonical.NotCanonical, match=cause):
        canonical.loads(source)


def test_the_deepest_allowed_document_is_read():
    source = b"[" * 64 + b"]" * 63 + b",[]]"

    assert canonical.dumps(canonical.loads(source)) == source
