"""The live check behind a page that shows evidence."""

from provenance import transparency
from provenance.integrity import history
from provenance.models import Manifest
from provenance.transparency import Standing


def standing(manifest: Manifest) -> Standing:
    """Signature and inclusion, and that the columns and records shown are the ones signed."""
    found = transparency.standing(manifest)
    found.problem = found.problem or " ".join(history.findings_of(manifest))
    return found
