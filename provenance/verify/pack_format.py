"""The files of an audit pack, shared by the exporter and the verifier. See docs/formats.md."""

from typing import Annotated, Any

import msgspec

FORMAT = "coordination-audit-pack/1"

REPORT = "report.html"
README = "README.txt"
MANIFESTS = "manifests.jsonl"
RECORDS = "records.jsonl"
SURVIVORS = "surviving-records.jsonl"
OPENING = "checkpoints/opening.txt"
CLOSING = "checkpoints/closing.txt"
LEAVES = "proofs/leaves.txt"
PROOFS = "proofs/tree.json"
KEYS = "keys.json"
INDEX = "index.json"

ERASE_OPERATION = "evidence.erase"
TOMBSTONE_PREFIX = "tombstone:"

Hash = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{64}\Z")]
Count = Annotated[int, msgspec.Meta(ge=0)]


class FileEntry(msgspec.Struct):
    sha256: Hash
    bytes: Count


class Index(msgspec.Struct):
    format: str
    issuer: str
    key_id: str
    created_at_ms: Count
    filter: dict[str, Any]
    files: dict[str, FileEntry]


class Proofs(msgspec.Struct):
    """`frontier` is the tree before `first_leaf`; `consistency` leads from opening to closing."""

    first_leaf: Count
    frontier: list[Hash]
    consistency: list[Hash]


class RecordLine(msgspec.Struct, omit_defaults=True):
    """An erased record keeps its hash and has neither `salt` nor `record`."""

    rev: int
    hash: str
    salt: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{32}\Z")] | None = None
    record: msgspec.Raw = msgspec.Raw()


class VouchedDelta(msgspec.Struct):
    rev: int
    delta_sha: Hash


class Tombstone(msgspec.Struct):
    """What one step of an erasure removed, and the deltas whose manifests went with it."""

    erasure: str
    leaves: list[Hash]
    records: list[Hash]
    deltas: list[VouchedDelta]
