"""`coordination verify`: check saved evidence with no server, database or settings."""

import argparse
import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

from msgspec import UNSET

from provenance.verify import (
    Keyring,
    NotVerified,
    manifest_from_header,
    saved,
    verify_manifest,
    verify_response,
)
from provenance.verify.packs import verify_pack
from rooms.receipts.verify import is_outcome, verify_outcome
from runtime.wording import counted

UNCONFIRMED = (
    "The signer is unconfirmed: anyone can sign with a key of their own. "
    "Pass --key with a key that you got from the operator by another route."
)


@dataclass
class Verdict:
    """Evidence that held. `notes` say what was not, or could not be, checked."""

    sentence: str
    notes: list[str] = field(default_factory=list)
    manifest: dict[str, Any] | None = None


def verify_saved(
    content: bytes, keys: Keyring, *, result: Any = UNSET, request: Any = UNSET
) -> Verdict:
    """Check a response, a manifest, its header form or a room's outcome, or raise NotVerified."""
    text = saved.text(content).strip()
    # The header form is base64url of JSON that opens with `{"`.
    is_header = text.startswith("eyJ")
    document = manifest_from_header(text) if is_header else saved.document(content, "The file")
    if not keys:
        raise NotVerified(
            "The signer is unconfirmed, and this file does not carry its key, so the signature "
            "cannot be checked: pass --key with the one in the Agent Card."
        )
    if is_outcome(document):
        return _outcome_verdict(document, keys)
    is_bare = isinstance(document, dict) and "manifest_version" in document
    if is_bare:
        manifest = verify_manifest(document, keys, result=result, request=request)
    elif result is UNSET:
        manifest = verify_response(document, keys, request=request)
    else:
        raise NotVerified("--result goes with a bare manifest; a response holds its own.")
    verdict = Verdict(_describe(manifest), manifest=manifest)
    if is_bare and result is UNSET:
        verdict.notes.append("This is a manifest alone: no result was compared with it.")
    if manifest.get("logged") is False:
        verdict.notes.append("The caller was not authenticated, so this answer was not logged.")
    return verdict


def pack_verdict(file: IO[bytes], pinned: Keyring | None, kept_checkpoint: str | None) -> Verdict:
    pack = verify_pack(file, pinned, kept_checkpoint)
    verdict = Verdict(
        f"The pack holds {counted(pack.manifests, 'manifest')} and "
        f"{counted(pack.records, 'record')} from a log of {counted(pack.closing.size, 'entry')}, "
        f"and was signed with key {pack.index.key_id}."
    )
    if not pack.whole:
        verdict.notes.append(
            f"It is filtered by {json.dumps(pack.index.filter)}. That nothing which matches is "
            "left out is the signer's claim."
        )
    elif pack.absent:
        verdict.notes.append(f"Signed erasures account for {counted(pack.absent, 'entry')}.")
    if pack.kept:
        verdict.notes.append(
            f"It extends the checkpoint you kept, of {counted(pack.kept.size, 'entry')}."
        )
    else:
        verdict.notes.append(
            "Without --checkpoint, a log rewritten by the key's holder passes too."
        )
    return verdict


def main(arguments: Sequence[str]) -> int:
    options = _parser().parse_args(arguments)
    try:
        verdict = _verify(options)
    except NotVerified as failure:
        _say(f"Not valid. {failure}")
        return 1
    except OSError as error:
        _say(f"Not valid. {error.filename} cannot be read: {error.strerror}.")
        return 1
    _say(f"Valid. {verdict.sentence}", *verdict.notes, *([] if options.key else [UNCONFIRMED]))
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="coordination verify",
        description="Check a saved response, manifest, room outcome or audit pack, offline. "
        "Exits with 0 if it is valid and 1 if not.",
    )
    parser.add_argument("file", type=Path)
    parser.add_argument(
        "--key", action="append", metavar="ed25519:KEY", help="a public key to trust; repeatable"
    )
    for name, purpose in [
        ("--key-history", "a saved /log/keys, to follow rotations from --key"),
        ("--checkpoint", "a /log/checkpoint that you kept, which the pack must extend"),
        ("--request", "the request that the manifest must answer"),
        ("--result", "the body that a bare manifest must cover"),
    ]:
        parser.add_argument(name, type=Path, metavar="FILE", help=purpose)
    return parser


def _verify(options: argparse.Namespace) -> Verdict:
    try:
        keys = Keyring.of(*(key.strip() for key in options.key)) if options.key else None
    except ValueError as error:
        raise NotVerified(f"--key is not a public key: {error}.") from None
    if options.key_history:
        keys = Keyring.from_history(_json_file(options.key_history), keys)
    if options.file.suffix.lower() == ".zip" or zipfile.is_zipfile(options.file):
        if options.request or options.result:
            raise NotVerified("--request and --result do not apply to an audit pack.")
        kept = saved.text(saved.read(options.checkpoint)) if options.checkpoint else None
        with options.file.open("rb") as file:
            return pack_verdict(file, keys, kept)
    if options.checkpoint:
        raise NotVerified("--checkpoint applies only to an audit pack.")
    given = {"result": options.result, "request": options.request}
    bound = {name: _json_file(path) for name, path in given.items() if path}
    return verify_saved(saved.read(options.file), keys or Keyring(), **bound)


def _json_file(path: Path) -> Any:
    return saved.document(saved.read(path), str(path))


def _outcome_verdict(document: dict[str, Any], keys: Keyring) -> Verdict:
    report = verify_outcome(document, list(keys))
    if report.problems:
        raise NotVerified(f"The outcome does not hold: {'; '.join(report.problems)}.")
    return Verdict(
        f"The outcome has a chain of {report.receipts} signed receipts, "
        f"of which {report.recounted} were recounted from their ballots.",
        [f"Note: {note}." for note in report.notes],
    )


def _describe(manifest: dict[str, Any]) -> str:
    try:
        at = datetime.fromtimestamp(manifest["issued_at_ms"] / 1000, UTC)
        outcome = manifest["outcome"]
        return (
            f"Key {manifest['key_id']} signed that {manifest['acting_agent']} called "
            f"{manifest['operation']} at {at:%Y-%m-%d %H:%M:%S} UTC, revision "
            f"{manifest['hydrate_log_rev']}"
            + ("." if outcome == "ok" else f", and was refused with {outcome}.")
        )
    except (KeyError, TypeError, ValueError, OverflowError):
        raise NotVerified(
            "The manifest is signed, but does not say who did what and when."
        ) from None


def _say(*lines: str) -> None:
    print(*map(saved.printable, lines), sep="\n")
