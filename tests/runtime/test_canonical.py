import pytest
import rfc8785
from hypothesis import example, given
from hypothesis import strategies as st

from runtime import canonical

text = st.text() | st.text('\uffff\U0001f600\x00\x7f"\\:[1.e,')
floats = st.floats(allow_nan=False, allow_infinity=False)


def documents(numbers):
    integers = st.integers(-canonical.MAX_INTEGER, canonical.MAX_INTEGER)
    return st.recursive(
        st.none() | st.booleans() | integers | numbers | text,
        lambda children: st.lists(children) | st.dictionaries(text, children),
        max_leaves=20,
    )


values = documents(floats)
readable_values = documents(floats.filter(lambda n: not canonical.MAX_INTEGER < abs(n) < 1e21))


@given(values)
@example([sign * 1.5**n * 10.0**e for sign in (1, -1) for n in (0, 9) for e in range(-25, 25)])
@example([1, -0.0, 2])
@example({"a": -1e21, "b": 1})
@example([-0.0, 300.0, 1.05, 1e-60, '\\",1.0,', "[1e21]"])
@example({"\uffff": 1, '\U0001f600"\\': 2})
@example({"\uffff": 1, "\U0001f600": 2})
def test_the_fast_encoder_agrees_with_the_reference(value):
    assert canonical.dumps(value) == rfc8785.dumps(value)


@given(readable_values, values, text)
def test_a_value_encoded_beforehand_gives_the_same_bytes(inner, beside, key):
    def around(value):
        return {key: [beside, value, 1e21], "\uffff": value}

    assert canonical.dumps(around(canonical.encoded(inner))) == rfc8785.dumps(around(inner))


@pytest.mark.parametrize("number", [2**53, -(10**30)])
def test_an_integer_beyond_the_safe_range_is_not_encoded(number):
    with pytest.raises(canonical.NotCanonical):
        canonical.dumps([0, number])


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
