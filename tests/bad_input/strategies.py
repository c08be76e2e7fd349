"""Awkward values, and sound documents with a few of them put in.

Runs are short and repeatable. BAD_INPUT_SCALE=30 makes them 30 times as long, with a random seed.
"""

import os

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st

SCALE = int(os.environ.get("BAD_INPUT_SCALE", "1"))


def run_of(examples):
    return settings(
        max_examples=examples * SCALE,
        derandomize=SCALE == 1,
        database=None,
        deadline=None,
        # The server keeps what it is sent, so a second try would not meet the same state.
        phases=[Phase.explicit, Phase.generate],
        suppress_health_check=list(HealthCheck),
    )


def nested(depth):
    return [nested(depth - 1)] if depth else 0


# Random, so that no database can compress it to fit an index.
_LONG = "".join(chr(0x10000 + n * n * 7919 % 0xFFFF) for n in range(1000))
TEXTS = [
    *("", " ", "\n", "\x00", "a\x00b", "\r\nX: y", "\ud800", "\uffff", "😀\ue000", "İß", "\u202e"),
    *("%", "%s", "{0}", "\\", "'\"", "<b>", "..", "a/b", "a#b", "*", "=", "task:\x00", "room:/#"),
    *("0", "-1", "#0", "²", "٣", "1e999", "nan", "inf", "9" * 19, "9" * 30, "9" * 5000),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59"),
    *(_LONG[:100], _LONG[:255], _LONG, "x" * 3000),
    *("http://[", "http://127.0.0.1:99999", "https://[::1", "http://xn--/", "https://a\x00/"),
]
NUMBERS = [0, 1, -1, 0.5, 1e-320, 1e300, 2**31, 2**53 - 1, -(2**53) + 1, 2**63, float("nan")]
OTHERS = [None, True, False, [], {}, [None], [[]], [""], {"": None}, {"\x00": 1}, nested(55)]

texts = st.sampled_from(TEXTS) | st.text(max_size=20)
values = st.one_of(
    texts,
    st.sampled_from(NUMBERS),
    st.sampled_from(OTHERS),
    st.lists(texts, min_size=1, max_size=3),
    st.dictionaries(texts, texts | st.sampled_from(NUMBERS), min_size=1, max_size=2),
)
# All that HTTP lets a header hold.
header_values = st.one_of(
    st.sampled_from([text.encode() for text in TEXTS if text.isprintable()]),
    st.binary(max_size=40).map(
        lambda raw: bytes(byte for byte in raw if byte > 31 and byte != 127)
    ),
).map(bytes.strip)


@st.composite
def damaged(draw, raw):
    """`raw` with one stretch cut out, and perhaps other bytes in its place."""
    start = draw(st.integers(0, 10_000)) * len(raw) // 10_000
    end = start + draw(st.sampled_from([0, 1, 2, 4, 100, 1_000_000]))
    return raw[:start] + draw(st.binary(max_size=4)) + raw[end:]


def _places(document):
    """Each (container, key) in it."""
    if isinstance(document, dict | list):
        for key in list(document) if isinstance(document, dict) else range(len(document)):
            yield document, key
            yield from _places(document[key])


def _copy(document):
    if isinstance(document, dict):
        return {name: _copy(member) for name, member in document.items()}
    return [_copy(item) for item in document] if isinstance(document, list | tuple) else document


@st.composite
def mutated(draw, document, optional=()):
    """A copy with one or two members replaced or removed, or with `optional` ones added."""
    document = _copy(document)
    for _ in range(draw(st.sampled_from([1, 1, 1, 2]))):
        places = [*_places(document), *((document, name) for name in optional)]
        if not places:
            break
        holder, key = places[draw(st.integers(0, 9999)) % len(places)]
        if draw(st.integers(0, 9)) < 9:
            holder[key] = _copy(draw(values))
        elif isinstance(holder, list) or key in holder:
            del holder[key]
    return document
