"""`log check`: compare the log with its signatures, its tree and the live tables."""

from collections.abc import Iterator
from itertools import islice

from provenance import append_only, keepers, keys
from provenance.integrity import history, tree
from provenance.models import Erasure, Head, IntegrityCheck, Manifest
from provenance.verify import Keyring, NotVerified
from runtime import clock

MAX_FINDINGS = 1000


def check(kept_checkpoint: str | None = None) -> IntegrityCheck:
    """Run every check while the server works, and store the result for the dashboard."""
    while True:
        erasures = Erasure.objects.count()
        rev, manifests = Head.objects.get().rev, Manifest.objects.count()
        findings = list(islice(_findings(rev, kept_checkpoint), MAX_FINDINGS))
        # An erasure that commits half way through looks like tampering.
        if not findings or erasures == Erasure.objects.count():
            return IntegrityCheck.objects.create(
                finished_at_ms=clock.now_ms(), rev=rev, manifests=manifests, findings=findings
            )


def _findings(rev: int, kept_checkpoint: str | None) -> Iterator[str]:
    for trigger in append_only.missing():
        yield f"The append-only trigger {trigger} is missing; `coordination migrate` restores it."
    trusted = keys.keyring()
    try:
        if set(trusted) != set(
            Keyring.from_history(keys.history(), [keys.load_current().public_key])
        ):
            yield "The stored keys are not those that the current key's history vouches for."
    except (NotVerified, ValueError, keys.KeyUnavailable) as error:
        yield str(error)
    yield from history.findings(rev, trusted)
    yield from tree.findings(trusted, kept_checkpoint)
    for live_check in keepers.live_check:
        yield from live_check()
