"""The issuers that an operator lists, and revocations.

A job keeps each issuer's keys and revocations in the database, so no request waits for the network
and no caller can make the server fetch anything.
"""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx
import msgspec
from django.db import transaction

from provenance import signing
from provenance.calls import Call
from rooms.mandates import didkey, trust
from rooms.mandates.claims import Identifier
from rooms.models import MandateIssuer, MandateRevocation, Seat
from rooms.visits import seat_topic
from runtime import clock, db, jobs, outbound, shapes, wakeups
from runtime.errors import Conflict, Invalid, NotFound
from runtime.fields import escape_nul

MAX_DOCUMENT_BYTES = 1024 * 1024
MIN_REFRESH_SECONDS = 5
MAX_REFRESH_SECONDS = 60
CAPABILITY = "manage:issuer/all"


class _Key(msgspec.Struct):
    kid: str = ""
    kty: str = ""
    crv: str = ""
    x: str = ""


class _Revocation(msgspec.Struct):
    jti: str


class _Document(msgspec.Struct):
    keys: list[_Key]
    revocations: list[_Revocation] = []


@dataclass
class _Fetched:
    document: _Document
    max_age_seconds: int


def add(call: Call, url: str) -> dict[str, Any]:
    """Trust an issuer: its mandates may join rooms, act in them and create them."""
    url = shapes.parse(trust.issuer_name(url.strip()), Identifier)
    outbound.check(url)
    if not re.fullmatch(r"https://[^?#\s]+", url):
        raise Invalid("An issuer is an https:// URL without a query or fragment.")
    call.revision()
    if MandateIssuer.objects.filter(url=url).exists():
        raise Conflict("issuer.exists", f"{url} is already listed.")
    MandateIssuer.objects.create(url=url)
    return _record(call, f"issuer:{url}", {"url": url})


def remove(call: Call, url: str) -> dict[str, Any]:
    url = trust.issuer_name(url.strip())
    removed, _ = MandateIssuer.objects.filter(url=escape_nul(url)).delete()
    if not removed:
        raise NotFound("issuer.not_found", f"{url} is not a listed issuer.")
    _record(call, f"issuer:{url}", None)
    return {"url": url}


def revoke(call: Call, issuer: str, jti: str) -> dict[str, Any]:
    """Revoke one mandate on this server. A `did:key` has no document in which to do so."""
    issuer = trust.issuer_name(issuer.strip())
    if not (didkey.decode(issuer) or MandateIssuer.objects.filter(url=escape_nul(issuer)).exists()):
        raise NotFound("issuer.not_found", f"{issuer} is neither a did:key nor a listed issuer.")
    jti = shapes.parse(jti, Identifier)
    MandateRevocation.objects.get_or_create(issuer=issuer, jti=jti)
    call.after_commit.append(lambda: _wake_seats_of(issuer))
    return _record(call, f"issuer:{issuer}/revocation#{jti}", {"issuer": issuer, "jti": jti})


@jobs.every(1, "mandate-issuers", may_stall=True)
def refresh_due() -> None:
    now_ms = clock.now_ms()
    due = MandateIssuer.objects.filter(next_fetch_at_ms__lte=now_ms)
    retry_at_ms = now_ms + 2000 * outbound.TIMEOUT_SECONDS
    claimed = []
    for issuer in due.all():
        with db.writing():
            if due.filter(pk=issuer.pk).update(next_fetch_at_ms=retry_at_ms):
                claimed.append(issuer)
    if claimed:
        for issuer, outcome in zip(claimed, asyncio.run(_fetch_all(claimed)), strict=True):
            with db.writing():
                _keep(issuer, outcome, now_ms)


async def _fetch_all(issuers: list[MandateIssuer]) -> list[_Fetched | str]:
    return await asyncio.gather(*(_fetch(issuer.url) for issuer in issuers))


async def _fetch(url: str) -> _Fetched | str:
    """The issuer's document, or why it could not be had."""
    headers = {"Accept": "application/json", "Accept-Encoding": "identity"}
    try:
        async with (
            asyncio.timeout(outbound.TIMEOUT_SECONDS),
            outbound.async_client() as client,
            client.stream("GET", url + trust.DOCUMENT_PATH, headers=headers) as response,
        ):
            if response.status_code != 200:
                return f"HTTP {response.status_code}"
            body = b""
            async for chunk in response.aiter_raw():
                if len(body := body + chunk) > MAX_DOCUMENT_BYTES:
                    return f"the document is larger than {MAX_DOCUMENT_BYTES} bytes"
    except outbound.FAILURES as error:
        return outbound.describe_failure(error)
    try:
        return _Fetched(msgspec.json.decode(body, type=_Document), _max_age(response.headers))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        return f"the document cannot be read: {error}"


def _max_age(headers: httpx.Headers) -> int:
    control = headers.get("Cache-Control", "").lower()
    if "no-cache" in control or "no-store" in control:
        return MIN_REFRESH_SECONDS
    stated = re.search(r"\bmax-age=([0-9]{1,9})", control)
    seconds = int(stated[1]) if stated else MAX_REFRESH_SECONDS
    return max(MIN_REFRESH_SECONDS, min(seconds, MAX_REFRESH_SECONDS))


def _keep(issuer: MandateIssuer, outcome: _Fetched | str, now_ms: int) -> None:
    row = MandateIssuer.objects.filter(pk=issuer.pk)
    if isinstance(outcome, str):
        row.update(last_error=outcome)
        return
    keys = {}
    for key in outcome.document.keys:
        if (key.kty, key.crv) == ("OKP", "Ed25519"):
            with suppress(ValueError):
                keys[key.kid] = signing.decode_base64(key.x)
    known = MandateRevocation.objects.filter(issuer=issuer.url).values_list("jti", flat=True)
    revoked = {entry.jti for entry in outcome.document.revocations if len(entry.jti) <= 255}
    added = MandateRevocation.objects.bulk_create(
        [MandateRevocation(issuer=issuer.url, jti=jti) for jti in revoked - set(known)],
        ignore_conflicts=True,
    )
    row.update(
        keys=keys,
        fetched_at_ms=now_ms,
        next_fetch_at_ms=now_ms + 1000 * outcome.max_age_seconds,
        last_error="",
    )
    if added:
        transaction.on_commit(lambda: _wake_seats_of(issuer.url))


def _wake_seats_of(issuer: str) -> None:
    """A parked wait checks its mandate again when woken, and so ends if that was revoked."""
    seat_ids = Seat.objects.filter(mandate_issuer=issuer).values_list("id", flat=True)
    wakeups.wake([seat_topic(seat_id) for seat_id in seat_ids])


def _record(call: Call, address: str, content: dict[str, Any] | None) -> dict[str, Any]:
    call.capability = CAPABILITY
    call.put(address, content)
    return content or {}
