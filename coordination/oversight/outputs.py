"""Finding the records that hold a piece of output, word for word."""

import hashlib
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

import msgspec

from coordination.models import Fingerprint
from provenance.models import Record
from runtime import canonical, sql

# A lone ASCII word is indexed only in these fields: elsewhere it is an id, a time or a setting.
CONTENT_FIELDS = frozenset(
    {"body", "content", "context", "data", "option", "question", "statement", "summary", "text"}
)
MAX_TEXTS_PER_RECORD = 200
MAX_MATCHES = 20

_FINGERPRINTS = sql.Insert(Fingerprint, "digest", "record_id")


def index(revs: Sequence[int]) -> None:
    bodies = Record.objects.filter(delta__in=revs, body__isnull=False).values_list("pk", "body")
    texts = [(text, pk) for pk, body in bodies for text in _texts_of(body or b"")]
    texts += Record.objects.filter(delta__in=revs, position=0).values_list("delta__sha", "pk")
    _FINGERPRINTS.add_all([(_digest(text), pk) for text, pk in texts])


def revisions_hashed(sha: str) -> list[int]:
    """The indexed delta that has this hash, if there is one."""
    ids = Fingerprint.objects.filter(digest=_digest(sha)).values("record_id")
    return list(Record.objects.filter(pk__in=ids, delta__sha=sha).values_list("delta", flat=True))


def find(output: str) -> list[Record]:
    """The earliest records that hold this text or JSON value, however its spaces fell."""
    wanted = {_plain(output)}
    with suppress(canonical.NotCanonical):
        value = canonical.loads(output.encode())
        wanted.add(_plain(value) if isinstance(value, str) else canonical.dumps(value).decode())
    matches = Fingerprint.objects.filter(digest__in=map(_digest, wanted)).order_by("record_id")
    ids = list(matches.values_list("record_id", flat=True)[:MAX_MATCHES])
    candidates = Record.objects.filter(pk__in=ids, body__isnull=False).order_by("pk")
    # A short hash only narrows the search; the record itself decides.
    return [record for record in candidates if wanted & _texts_of(record.body or b"")]


def _texts_of(body: bytes | memoryview) -> set[str]:
    try:
        content = msgspec.json.decode(body, type=dict).get("content")
    except msgspec.DecodeError:
        return set()
    # A room event's `data` is the server's wrapping, not a value that a caller sent.
    if isinstance(content, dict) and isinstance(event := content.get("event"), dict):
        content = event.get("data")
    return set(islice(filter(None, _texts(content)), MAX_TEXTS_PER_RECORD))


def _texts(value: object, field: str = "") -> Iterator[str]:
    if isinstance(value, str):
        if field in CONTENT_FIELDS or " " in value or not value.isascii():
            yield _plain(value)
    elif isinstance(value, dict | list):
        if field == "data":
            yield canonical.dumps(value).decode()
        members = value.items() if isinstance(value, dict) else (("", item) for item in value)
        for name, member in members:
            yield from _texts(member, name)


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], signed=True)
