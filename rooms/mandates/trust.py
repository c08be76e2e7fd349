"""Whose mandates this server accepts, and the checks that need the database."""

import msgspec
from django.conf import settings

from provenance import signing
from provenance.actors import Actor
from provenance.authority import Authority
from provenance.calls import Call
from provenance.models import Principal
from rooms import tallies
from rooms.mandates import didkey
from rooms.mandates.claims import Mandate, Presented
from rooms.models import MandateIssuer, MandateRevocation
from runtime import ratelimit
from runtime.errors import Unauthenticated, Unavailable

DOCUMENT_PATH = "/.well-known/grp.json"
# An older copy of an issuer's document could be missing a revocation.
MAX_DOCUMENT_AGE_MS = 300_000
MAX_RATE_WINDOW_SECONDS = 30 * 86_400


def issuer_name(iss: str) -> str:
    """Issuers call themselves by their base URL or by their document's."""
    return iss.removesuffix(DOCUMENT_PATH).rstrip("/")


def verify(compact: str, call: Call) -> Mandate:
    """Check signature and standing. One signed with a principal's key acts as that principal."""
    presented = Presented.parse(compact)
    iss = issuer_name(presented.claims.iss)
    if (key := didkey.decode(iss)) is None:
        key = _listed(iss, call.now_ms).keys.get(presented.key_id)
    elif presented.key_id.partition("#")[0] != iss:
        key = None
    mandate = msgspec.structs.replace(presented.verified_by(key), iss=iss)
    call.actor = check_standing(mandate, call.authority, call.now_ms) or call.actor
    return mandate


def check_standing(mandate: Mandate, authority: Authority, now_ms: int) -> Actor | None:
    """Refuse a genuine mandate that no longer holds. Returns the principal behind it, if any."""
    actor = None
    if (key := didkey.decode(mandate.iss)) is None:
        _listed(mandate.iss, now_ms)
    elif owner := authority.remember("key owners", _key_owners).get(signing.to_text(key)):
        actor = authority.actor(owner)
    elif not settings.OPEN_ROOMS:
        raise _untrusted("register its key to a principal, or serve with --open")
    mandate.check_window(now_ms / 1000)
    if MandateRevocation.objects.filter(issuer=mandate.iss, jti=mandate.jti).exists():
        raise Unauthenticated("mandate.revoked", "The mandate has been revoked.")
    return actor


def count_action(mandate: Mandate, seat_id: str, now_ms: int) -> None:
    """Call under the room's lock. An action that is then refused is rolled back with its count."""
    if (cap := mandate.grp.rate_caps) is None:
        return
    key, window = f"actions {seat_id}", min(cap.window_seconds, MAX_RATE_WINDOW_SECONDS)
    if wait := tallies.seconds_until_allowed(key, cap.limit, now_ms) if cap.limit else window:
        what = f"actions: the mandate allows {cap.limit} in {window} s"
        raise ratelimit.exceeded(what, wait, code="mandate.rate_cap_exceeded")
    tallies.add(key, window, now_ms)


def _listed(iss: str, now_ms: int) -> MandateIssuer:
    issuer = MandateIssuer.objects.filter(url=iss).first()
    if issuer is None:
        raise _untrusted("list an HTTPS issuer with `coordination mandate trust URL`")
    if issuer.fetched_at_ms is None or now_ms - issuer.fetched_at_ms > MAX_DOCUMENT_AGE_MS:
        raise Unavailable(
            "mandate.issuer_unavailable",
            "The issuer's keys and revocations have not been read in the last five minutes.",
            retry_after_seconds=5,
        )
    return issuer


def _untrusted(remedy: str) -> Unauthenticated:
    return Unauthenticated(
        "mandate.issuer_untrusted",
        "This server does not trust the mandate's issuer.",
        hint=f"An operator can {remedy}.",
    )


def _key_owners() -> dict[str, str]:
    """A key that several principals have held belongs to the first that is still active."""
    principals = sorted(Principal.objects.all(), key=lambda held: (held.is_active, -held.pk))
    return {key: principal.name for principal in principals for key in principal.public_keys}
