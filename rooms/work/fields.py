"""Constrained values that requests and resources share."""

from typing import Annotated, Literal

from msgspec import Meta

# Python's `$` also matches before a final newline. The lookahead makes it mean what it does in
# JSON Schema, where these patterns are published.
_END = r"$(?!\n)"
ONE_LINE = rf"^[^\u0000-\u001f\u007f-\u009f]*{_END}"
LINES = r"^[^\u0000-\u0008\u000b\u000c\u000e-\u001f\u007f-\u009f]*$"

Id = Annotated[str, Meta(min_length=1, max_length=200, pattern=ONE_LINE)]
Counter = Annotated[str, Meta(pattern=rf"^[1-9][0-9]{{0,63}}{_END}")]
Sha256 = Annotated[str, Meta(pattern=rf"^[0-9a-f]{{64}}{_END}")]
AnyCaseSha256 = Annotated[str, Meta(pattern=rf"^[0-9a-fA-F]{{64}}{_END}")]
Commit = Annotated[str, Meta(pattern=rf"^[0-9a-fA-F]{{40}}([0-9a-fA-F]{{24}})?{_END}")]
HttpsUri = Annotated[
    str, Meta(max_length=2048, pattern=rf"^https://[\[A-Za-z0-9][!#-;=?-\[\]_a-z~]*{_END}")
]
Name = Annotated[str, Meta(min_length=1, max_length=200, pattern=ONE_LINE)]
LeaseSeconds = Annotated[int, Meta(ge=30, le=900)]

DEFAULT_LEASE_SECONDS = 300

Mode = Literal["single", "handoff", "all"]
Status = Literal[
    "open", "in_progress", "in_review", "awaiting_completion", "completed", "failed", "cancelled"
]
ArtifactKind = Literal["native", "external"]
BatonMode = Literal["none", "advisory", "enforced"]
Disposition = Literal["comment", "approve", "changes_requested"]
NoteKind = Literal["late", "correction"]


def following(counter: str) -> str:
    """Counters are decimal strings on the wire, so that no client rounds them."""
    return str(int(counter) + 1)
