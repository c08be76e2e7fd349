"""Verify an audit pack in one pass and flat memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import IO, Any

import msgspec

from provenance.verify import checkpoints, merkle, saved
from provenance.verify import pack_format as fmt
from provenance.verify.archive import Archive
from provenance.verify.checkpoints import TreeHead
from provenance.verify.errors import NotVerified, shaped
from provenance.verify.keyring import Keyring
from provenance.verify.responses import verify_manifest
from provenance.verify.tally import Tally
from runtime import canonical

_TOMBSTONE_START = b'{"address":"' + fmt.TOMBSTONE_PREFIX.encode()
_decode_record = msgspec.json.Decoder(fmt.RecordLine).decode


@dataclass
class PackSummary:
    index: fmt.Index
    closing: TreeHead
    keys: Keyring
    kept: TreeHead | None
    manifests: int = 0
    records: int = 0
    absent: int = 0

    @property
    def whole(self) -> bool:
        """Whether the pack claims the entire log, so that every absence needs a tombstone."""
        return not self.index.filter


def verify_pack(
    file: IO[bytes], pinned: Keyring | None = None, kept_checkpoint: str | None = None
) -> PackSummary:
    """Raise NotVerified unless all of the pack holds. With no `pinned` keys, trust its own."""
    archive = Archive(file)
    keys = Keyring.from_history(_read_json(archive, fmt.KEYS), pinned)
    document = _read_json(archive, fmt.INDEX)
    index = shaped(document, fmt.Index, fmt.INDEX)
    if index.format != fmt.FORMAT:
        raise NotVerified(f"The pack's format is {index.format!r}; this reads {fmt.FORMAT!r}.")
    keys.check(document, "The pack's index")
    archive.expect(index.files)
    for name in index.files.keys() - {fmt.MANIFESTS, fmt.RECORDS, fmt.SURVIVORS, fmt.LEAVES}:
        archive.read(name)

    opening, closing = (
        checkpoints.verify(saved.text(archive.read(name)), keys, name)
        for name in (fmt.OPENING, fmt.CLOSING)
    )
    kept = None
    if kept_checkpoint is not None:
        kept = checkpoints.verify(kept_checkpoint, keys, "The checkpoint you kept")
    summary = PackSummary(index, closing, keys, kept)
    proofs = shaped(_read_json(archive, fmt.PROOFS), fmt.Proofs, fmt.PROOFS)
    _check_heads(summary, opening, proofs)
    _Walk(archive, summary).check(_leaves(archive, summary, opening, proofs))
    return summary


def _check_heads(summary: PackSummary, opening: TreeHead, proofs: fmt.Proofs) -> None:
    closing, kept = summary.closing, summary.kept
    if opening.size and not merkle.proves_consistency(
        [bytes.fromhex(node) for node in proofs.consistency],
        old_size=opening.size,
        old_root=opening.root,
        new_size=closing.size,
        new_root=closing.root,
    ):
        raise NotVerified("The closing checkpoint does not extend the opening one.")
    if proofs.first_leaf and summary.whole:
        raise NotVerified("The pack claims the whole log but does not start at its first entry.")
    if kept is None:
        return
    if kept.origin != closing.origin:
        raise NotVerified(f"The checkpoint you kept is of another log, {kept.origin!r}.")
    if kept.size > closing.size:
        raise NotVerified(
            f"The checkpoint you kept has {kept.size:,} entries and the pack's log only "
            f"{closing.size:,}: the pack is older than it, or the log was cut short."
        )
    if kept.size < proofs.first_leaf:
        raise NotVerified(
            f"The pack starts after entry {proofs.first_leaf:,}, so it cannot be tied to the "
            f"checkpoint you kept, at {kept.size:,}: ask for one that starts no later than that."
        )


def _leaves(
    archive: Archive, summary: PackSummary, opening: TreeHead, proofs: fmt.Proofs
) -> Iterator[bytes]:
    """Yield each leaf hash while rebuilding the tree, comparing each checkpoint as it is passed."""
    heads = [
        (opening, "The leaf hashes do not lead to the opening checkpoint."),
        (summary.closing, "The leaf hashes do not lead to the closing checkpoint."),
    ]
    if summary.kept:
        heads.append((summary.kept, "The log was rewritten since the checkpoint you kept."))
    sizes = {head.size for head, _ in heads}
    lines = archive.lines(fmt.LEAVES)
    try:
        tree = merkle.Frontier(proofs.first_leaf, map(bytes.fromhex, proofs.frontier))
        while True:
            if tree.size in sizes:
                for head, sentence in heads:
                    if head.size == tree.size and head.root != tree.root():
                        raise NotVerified(sentence)
            if (line := next(lines, None)) is None:
                break
            if len(leaf := bytes.fromhex(line.decode())) != merkle.HASH_BYTES:
                raise ValueError("a line is not one SHA-256 hash")
            tree.append(leaf)
            yield leaf
    except ValueError as error:
        raise NotVerified(f"The pack's proofs are malformed: {error}.") from None
    if tree.size != summary.closing.size:
        raise NotVerified(
            f"The pack lists {tree.size:,} leaf hashes and its checkpoint {summary.closing.size:,}."
        )


class _Deltas:
    """A file of records, taken one revision at a time."""

    def __init__(self, archive: Archive, name: str) -> None:
        self.name = name
        self._groups = groupby(self._parse(archive.lines(name)), attrgetter("rev"))
        self._next = next(self._groups, None)

    def take(self, rev: object) -> Iterator[fmt.RecordLine]:
        if self._next and self._next[0] == rev:
            yield from self._next[1]
            self._next = next(self._groups, None)

    def holds_next(self, rev: int) -> bool:
        return self._next is not None and self._next[0] == rev

    def finish(self) -> None:
        if self._next:
            raise NotVerified(f"Nothing signed covers revision {self._next[0]} in {self.name}.")

    def _parse(self, lines: Iterator[bytes]) -> Iterator[fmt.RecordLine]:
        for number, line in enumerate(lines, 1):
            try:
                yield _decode_record(line)
            except (ValueError, RecursionError):
                raise NotVerified(f"Line {number} of {self.name} is not a record.") from None


class _Walk:
    """Manifests come in the tree's order and records in the manifests', so nothing is held."""

    def __init__(self, archive: Archive, summary: PackSummary) -> None:
        self.archive = archive
        self.summary = summary
        self.records = _Deltas(archive, fmt.RECORDS)
        self.survivors = _Deltas(archive, fmt.SURVIVORS)
        self.absent_leaves, self.absent_records, self.revisions = Tally(), Tally(), Tally()
        self.delta_count = 0

    def check(self, leaves: Iterator[bytes]) -> None:
        for number, line in enumerate(self.archive.lines(fmt.MANIFESTS), 1):
            what = f"Line {number} of {fmt.MANIFESTS}"
            manifest = self._manifest(line := line.rstrip(b"\n"), what)
            if not self._skip_to(merkle.leaf_hash(line), leaves):
                raise NotVerified(f"{what} is not in the log, or is out of order.")
            self.summary.manifests += 1
            if delta_sha := manifest.get("delta_sha"):
                self._check_delta(self.records, manifest.get("hydrate_log_rev"), delta_sha)
        self._skip_to(None, leaves)
        self.records.finish()
        self.survivors.finish()
        if not self.summary.whole:
            return
        if not self.absent_leaves.balanced:
            raise NotVerified("A manifest of the log is missing, and no erasure accounts for it.")
        if not self.absent_records.balanced:
            raise NotVerified("A record's content is missing, and no erasure accounts for it.")
        if not self.revisions.balanced:
            raise NotVerified("The log's revisions have a gap or a repeat.")

    def _manifest(self, line: bytes, what: str) -> dict[str, Any]:
        try:
            manifest = msgspec.json.decode(line)
            if canonical.dumps(manifest) != line:
                raise ValueError
        except (ValueError, RecursionError):
            raise NotVerified(f"{what} is not canonical JSON.") from None
        return verify_manifest(manifest, self.summary.keys, what=what)

    def _skip_to(self, wanted: bytes | None, leaves: Iterator[bytes]) -> bool:
        for leaf in leaves:
            if leaf == wanted:
                return True
            self.summary.absent += 1
            if self.summary.whole:
                self.absent_leaves.add(leaf.hex())
        return False

    def _check_delta(self, source: _Deltas, rev: object, delta_sha: str) -> None:
        hashes = []
        for line in source.take(rev):
            hashes.append(line.hash)
            if line.salt is not None:
                self._check_record(line, signed=source is self.records)
            elif source is self.survivors and not line.record:
                self.absent_records.add(line.hash)
            else:
                raise NotVerified(f"A record of revision {rev} is incomplete.")
        if canonical.sha(hashes) != delta_sha:
            raise NotVerified(f"The records of revision {rev} are not those that were signed.")
        self.delta_count += 1
        self.revisions.add(rev)
        self.revisions.remove(self.delta_count)

    def _check_record(self, line: fmt.RecordLine, *, signed: bool) -> None:
        body = bytes(line.record)
        if line.hash != canonical.sha256_hex(bytes.fromhex(line.salt or "") + body):
            raise NotVerified(f"A record of revision {line.rev} was changed.")
        self.summary.records += 1
        if signed and body.startswith(_TOMBSTONE_START):
            content = msgspec.json.decode(body).get("content")
            self._account_for(shaped(content, fmt.Tombstone, f"Tombstone {line.rev}"))

    def _account_for(self, tombstone: fmt.Tombstone) -> None:
        for leaf in tombstone.leaves:
            self.absent_leaves.remove(leaf)
        for record in tombstone.records:
            self.absent_records.remove(record)
        for delta in tombstone.deltas:
            if self.summary.whole or self.survivors.holds_next(delta.rev):
                self._check_delta(self.survivors, delta.rev, delta.delta_sha)


def _read_json(archive: Archive, name: str) -> Any:
    return saved.document(archive.read(name), name)
