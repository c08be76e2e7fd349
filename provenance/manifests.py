"""Building, signing and storing the manifest of a call."""

from typing import Any

from django.conf import settings

from provenance import capabilities
from provenance.calls import Call
from provenance.models import Manifest
from provenance.verify import merkle
from runtime import canonical, sql
from runtime.fields import escape_nul

INSERT = sql.Insert(
    Manifest,
    "manifest_id",
    "rev",
    "is_write",
    "issued_at_ms",
    "acting_agent",
    "operation",
    "outcome",
    "scope",
    "capability",
    "invariants",
    "result_sha",
    "leaf_hash",
    "body",
)


def sign(
    call: Call,
    result: bytes,
    *,
    outcome: str = Manifest.OK,
    delta_sha: str | None = None,
    failed_invariant: str = "",
    logged: bool = True,
) -> tuple[bytes, sql.Row]:
    """The signed manifest's canonical bytes, and its row for `INSERT`."""
    signer = call.authority.signer
    rev = call.revision() if delta_sha else call.read_rev
    manifest: dict[str, Any] = {
        "manifest_version": "1",
        "manifest_id": call.random_bytes().hex(),
        "issuer": settings.PUBLIC_URL,
        "key_id": signer.key_id,
        "issued_at_ms": call.now_ms,
        "acting_agent": call.actor.name,
        "content_origin": call.actor.origin,
        "operation": call.operation,
        "outcome": outcome,
        "logged": logged,
        "request_sha": call.request_sha,
        "result_sha": canonical.sha256_hex(result),
        "capability_envelope_sha": call.envelope_sha,
        "hydrate_log_rev": rev,
        "provenance_trail": [
            {
                "source": step.source,
                "timestamp_ms": call.now_ms,
                "acting_agent": call.actor.name,
                "capability": step.capability,
                "rev": step.rev or rev,
            }
            for step in call.trail
        ],
        "cohort_witnesses": [
            {"invariant": invariant, "witness_row": row} for invariant, row in call.witnesses
        ],
    }
    if delta_sha:
        manifest["delta_sha"] = delta_sha
    body = canonical.dumps(signer.signed(manifest))
    row = (
        manifest["manifest_id"],
        rev,
        delta_sha is not None,
        call.now_ms,
        call.actor.name,
        call.operation,
        outcome,
        escape_nul(capabilities.scope_of(call.capability)),
        escape_nul(call.capability),
        failed_invariant or " ".join(sorted({invariant for invariant, _ in call.witnesses})),
        manifest["result_sha"],
        merkle.leaf_hash(body).hex(),
        body,
    )
    return body, row
