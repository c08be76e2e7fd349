"""Write an audit pack: one zip that an outsider verifies with a public key and nothing else."""

import hashlib
import secrets
import zipfile
from collections.abc import Iterable, Sequence
from typing import IO, Any

import msgspec
from django.conf import settings
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from provenance import authority, capabilities, holds, keys, log, retention, transparency
from provenance.actors import Actor
from provenance.calls import Call
from provenance.export.contents import Contents, Progress
from provenance.models import Checkpoint, Erasure, Manifest, SigningKey
from provenance.selection import Selection
from provenance.verify import pack_format as fmt
from runtime import canonical, clock
from runtime.errors import Conflict, Invalid

REPORT_ROWS = 50


def write_pack(
    file: IO[bytes],
    actor: Actor,
    selection: Selection,
    *,
    sections: Sequence[SafeString] = (),
    first_leaf: int = 0,
    progress: Progress = lambda *_: None,
) -> Contents:
    """Stream a pack to `file`, which need not be seekable. `sections` of HTML lead the report.

    `first_leaf` leaves out the start of the log, for an auditor who holds a checkpoint of it.
    """
    if first_leaf > transparency.advance().size:
        raise Invalid(f"The log does not have {first_leaf} entries.")
    criteria = selection.as_json() | ({"first_leaf": first_leaf} if first_leaf else {})
    log.perform(actor, "evidence.export", lambda call: _record(call, criteria), criteria)
    closing = transparency.advance()
    writes = Manifest.objects.filter(is_write=True, leaf__index__lt=closing.size)
    rev = writes.order_by("-rev").values_list("rev", flat=True)[0]
    contents = Contents(selection, range(first_leaf, closing.size), rev, progress)
    created_at_ms = clock.now_ms()

    with zipfile.ZipFile(file, "w") as archive:
        pack = _Pack(archive, created_at_ms)
        pack.add(fmt.MANIFESTS, contents.manifest_lines())
        pack.add(fmt.RECORDS, contents.record_lines())
        pack.add(fmt.SURVIVORS, contents.survivor_lines())
        pack.add(fmt.LEAVES, contents.leaf_lines())
        if Erasure.objects.filter(rev__gt=rev).exists():
            raise Conflict("export.overtaken", "An erasure ran during the export; export again.")
        earlier = Checkpoint.objects.filter(size__lte=contents.first_leaf or 0)
        opening = earlier.latest("size")
        pack.add(fmt.OPENING, [opening.note.encode()])
        pack.add(fmt.CLOSING, [closing.note.encode()])
        pack.add(fmt.PROOFS, [_pretty(_proofs(first_leaf, opening, closing))])
        signer = authority.now().authority.signer
        pack.add(fmt.KEYS, [_pretty(keys.history())])
        facts = {
            "issuer": settings.PUBLIC_URL,
            "created_at_ms": created_at_ms,
            "created_by": actor.name,
            "key_id": signer.key_id,
        }
        page = facts | _report(contents, selection) | {"sections": sections, "closing": closing}
        page["created_at"], page["public_key"] = clock.iso(created_at_ms), signer.public_text
        for name in (fmt.REPORT, fmt.README):
            pack.add(name, [render_to_string(f"provenance/pack/{name}", page).encode()])
        index = facts | {"format": fmt.FORMAT, "filter": criteria, "files": pack.files}
        pack.add(fmt.INDEX, [_pretty(signer.signed(index))])
    return contents


class _Pack:
    def __init__(self, archive: zipfile.ZipFile, at_ms: int) -> None:
        self.archive = archive
        self.date_time = clock.to_datetime(at_ms).timetuple()[:6]
        self.files: dict[str, fmt.FileEntry] = {}

    def add(self, name: str, pieces: Iterable[bytes]) -> None:
        entry, digest = zipfile.ZipInfo(name, self.date_time), hashlib.sha256()
        entry.compress_type = zipfile.ZIP_DEFLATED
        with self.archive.open(entry, "w", force_zip64=True) as member:
            for piece in pieces:
                digest.update(piece)
                member.write(piece)
        self.files[name] = fmt.FileEntry(digest.hexdigest(), entry.file_size)


def _record(call: Call, criteria: dict[str, Any]) -> dict[str, Any]:
    """Logged before a byte leaves, so an export that is broken off is on record too."""
    call.require(capabilities.AUDIT)
    call.put(f"export:{secrets.token_hex(8)}", {"filter": criteria})
    return criteria


def _proofs(first_leaf: int, opening: Checkpoint, closing: Checkpoint) -> fmt.Proofs:
    return fmt.Proofs(
        first_leaf,
        [node.hex() for node in transparency.frontier(first_leaf).hashes],
        [node.hex() for node in transparency.consistency(opening.size, closing.size)],
    )


def _report(contents: Contents, selection: Selection) -> dict[str, Any]:
    manifests = contents.manifests
    # The subjects and reasons of erasures outside a filter are no business of its reader.
    writes = contents.included.filter(is_write=True, operation=fmt.ERASE_OPERATION)
    erasures = Erasure.objects.filter(rev__in=writes.values("rev")).order_by("-rev")
    return {
        "scope": selection.describe(),
        "contents": contents,
        "manifests": manifests,
        "left_out": contents.leaves.stop - manifests,
        "period": [clock.iso(contents.first_ms or 0), clock.iso(contents.last_ms)]
        if manifests
        else [],
        "tables": [
            (title, counts.most_common(REPORT_ROWS), len(counts))
            for title, counts in [
                ("Who acted", contents.by_agent),
                ("Operations", contents.by_operation),
                ("Refusals", contents.refusals),
            ]
        ],
        "erasures": [(clock.iso(each.at_ms), each) for each in erasures[:REPORT_ROWS]],
        "erasure_count": erasures.count(),
        "retention_months": retention.months(),
        "holds": len(holds.active()),
        "keys": [
            (clock.iso(key.created_at_ms), key) for key in SigningKey.objects.order_by("number")
        ],
    }


def _pretty(document: object) -> bytes:
    return msgspec.json.format(canonical.dumps(document)) + b"\n"
