"""Paste or upload something, and learn whether this server signed it and where it came from."""

import io
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO, Any

from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponse

from coordination import verify
from coordination.admin import checking, trails
from coordination.admin.forms import render, text
from coordination.oversight import indexing, outputs
from provenance import keys
from provenance.models import Manifest
from provenance.verify import NotVerified, saved
from rooms.receipts.verify import is_outcome
from runtime import canonical

MAX_TEXT = 500_000
MAX_FILE_BYTES = 16 * 1024 * 1024
# A document that holds one of these claims to be evidence, and must verify as such.
EVIDENCE_MEMBERS = frozenset({"jsonrpc", "manifest_version", "provenance_trail"})


class Evidence(forms.Form):
    text = text("Paste", required=False, rows=9, max_length=MAX_TEXT)
    file = forms.FileField(
        label="Or choose a file",
        required=False,
        help_text=f"Check a pack over {settings.MAX_UPLOAD_BYTES >> 20} MiB with the command "
        "coordination verify.",
    )
    checkpoint = forms.FileField(
        label="A checkpoint that you kept",
        required=False,
        help_text="Optional, for an audit pack: proves that the log was not rewritten since.",
    )

    def clean(self) -> None:
        file = self.cleaned_data.get("file")
        if not self.errors and bool(self.cleaned_data["text"]) == bool(file):
            raise forms.ValidationError("Either paste something or choose a file.")
        if file and file.size > MAX_FILE_BYTES and not zipfile.is_zipfile(file):
            raise forms.ValidationError("Only an audit pack may be larger than 16 MiB.")
        if self.cleaned_data.get("checkpoint") and not (file and zipfile.is_zipfile(file)):
            raise forms.ValidationError("A checkpoint goes with an audit pack only.")


@dataclass
class Finding:
    tone: str
    headline: str
    sentences: list[str]
    origins: list[Manifest] = field(default_factory=list)


def verify_page(request: HttpRequest) -> HttpResponse:
    form = Evidence(request.POST, request.FILES) if request.method == "POST" else Evidence()
    finding = None
    if form.is_valid():
        given = form.cleaned_data
        finding = examine(given["file"] or io.BytesIO(given["text"].encode()), given["checkpoint"])
        trails.name_seats(finding.origins)
    return render(request, "manifests/verify", title="Verify", form=form, finding=finding)


def examine(file: IO[bytes], checkpoint: IO[bytes] | None) -> Finding:
    try:
        if zipfile.is_zipfile(file):
            kept = saved.text(checkpoint.read(MAX_TEXT)) if checkpoint else None
            verdict = verify.pack_verdict(file, keys.keyring(), kept)
            notes = [note.replace("--checkpoint", "a kept checkpoint") for note in verdict.notes]
            return Finding("good", "Valid audit pack", [verdict.sentence, *notes])
        file.seek(0)
        content = file.read()
        typed, document = saved.text(content), None
        with suppress(NotVerified):
            document = saved.document(content, "It")
        if typed.lstrip().startswith("eyJ") or _claims_to_be_evidence(typed, document):
            return _signed(verify.verify_saved(content, keys.keyring()))
        return _output(typed, document)
    except NotVerified as failure:
        return Finding("bad", "Not valid", [str(failure)])


def _claims_to_be_evidence(typed: str, document: Any) -> bool:
    if isinstance(document, dict):
        return is_outcome(document) or not EVIDENCE_MEMBERS.isdisjoint(document)
    return document is None and '"provenance_trail"' in typed


def _signed(verdict: verify.Verdict) -> Finding:
    sentences = [verdict.sentence, *verdict.notes]
    if verdict.manifest is None or verdict.manifest.get("logged") is False:
        return Finding("good", "Valid", sentences)
    stored = Manifest.objects.filter(manifest_id=verdict.manifest["manifest_id"]).first()
    if stored is None:
        lost = "This server's key signed it, but the log does not hold it. Run the integrity check."
        return Finding("bad", "Signed, but missing from the log", [*sentences, lost])
    standing = checking.standing(stored)
    differs = not standing.erased and stored.document != verdict.manifest
    if standing.problem or differs:
        fault = standing.problem or "The log holds another manifest under this id."
        return Finding("bad", "Signed, but the log disagrees", [*sentences, fault], [stored])
    if standing.erased:
        sentences.append("The log's own copy has since been erased.")
    return Finding("good", "Valid", sentences, [stored])


def _output(typed: str, document: Any) -> Finding:
    behind = indexing.catch_up()
    revs = [record.rev for record in outputs.find(typed)]
    origins = list(Manifest.objects.filter(rev__in=revs, is_write=True).order_by("pk"))
    if not origins and document is not None:
        results = Manifest.objects.filter(result_sha=canonical.sha(document)).order_by("pk")
        origins = list(results[: outputs.MAX_MATCHES])
    if origins:
        if problem := checking.standing(origins[0]).problem:
            return Finding("bad", "Found, but its manifest is not valid", [problem], origins)
        return Finding(
            "good", "Found in the log", ["These calls hold it, earliest first."], origins
        )
    sentences = [
        "Only a whole message or value is found, word for word. An excerpt, an edited copy or "
        "erased content is not, so this does not show that a person wrote it."
    ]
    if behind:
        sentences.append(f"The newest {behind:,} entries are still being indexed.")
    return Finding("warn", "Not found in the log", sentences)
