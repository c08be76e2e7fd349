"""`Idempotency-Key`: a retry gets the first answer, and changes nothing.

A reply can hold a token, so it is encrypted under a secret made from the key and the caller's
credential. Neither is stored.
"""

from dataclasses import dataclass
from typing import Any, Self

import msgspec
from django.utils.crypto import salted_hmac
from nacl.secret import SecretBox

from provenance.calls import Call
from provenance.log import Answer
from provenance.models import Delta, Manifest
from rooms.mandates.claims import Mandate
from rooms.models import Room, StoredReply
from rooms.visits import Caller
from runtime import canonical, clock, db, jobs, sql
from runtime.errors import Conflict, Invalid

MAX_KEY_LENGTH = 255
KEPT_MS = 24 * 3600 * 1000

_REPLY = sql.Select(StoredReply, "WHERE id = %s")
_REPLIES = sql.Insert(StoredReply, "id", "room", "sealed", "created_at_ms")


class Replay(Exception):
    """Ends an operation that has already been carried out."""

    def __init__(self, answer: Answer[Any]) -> None:
        self.answer = answer


@dataclass(frozen=True, slots=True)
class Slot:
    """Where the reply to one caller's use of one key is kept."""

    id: str
    box: SecretBox
    request_digest: bytes

    @classmethod
    def of(
        cls, caller: Caller, mandate: Mandate | None, slug: str, operation: str, request: object
    ) -> Self | None:
        key = caller.idempotency_key
        if key is None:
            return None
        if not 0 < len(key) <= MAX_KEY_LENGTH:
            raise Invalid(f"An Idempotency-Key has 1 to {MAX_KEY_LENGTH} characters.")
        # A stranger is told apart by what lets them in and, for want of more, by their address.
        stranger = [getattr(request, "invite", None) or caller.client_address, caller.password]
        owner = {"mandate": [mandate.iss, mandate.sub]} if mandate else caller.token or stranger
        scope = canonical.dumps([bool(caller.token), owner, slug, key])
        secret = salted_hmac("rooms.idempotency", scope, algorithm="sha512").digest()
        request_digest = canonical.sha([operation, request]).encode()
        return cls(secret[32:].hex(), SecretBox(secret[:32]), request_digest)

    def replay_if_used(self) -> None:
        if (stored := _REPLY.first(self.id)) is None:
            return
        request_digest, _, body = self.box.decrypt(bytes(stored.sealed)).partition(b" ")
        if request_digest != self.request_digest:
            raise Conflict(
                "idempotency.conflict", "This Idempotency-Key was used for a different request."
            )
        delta = Delta.objects.filter(once_key=self._once_key(stored.created_at_ms))
        manifests = Manifest.objects.filter(rev__in=delta.values("rev"), is_write=True)
        manifest = manifests.values_list("body", flat=True).first()
        raise Replay(Answer(msgspec.json.decode(body), body, bytes(manifest or b"")))

    def keep(self, call: Call, room: Room, result: object) -> None:
        """Store the reply in the transaction that makes the change."""
        call.once_key = self._once_key(call.now_ms)
        sealed = self.box.encrypt(b"%b %b" % (self.request_digest, canonical.dumps(result)))
        _REPLIES.add(self.id, room.pk, bytes(sealed), call.now_ms)

    def _once_key(self, at_ms: int) -> str:
        # The log keeps this for ever, while the key may be used again once its reply has expired.
        return canonical.sha([self.id, at_ms])


@jobs.every(60, "stored-replies")
def forget_expired() -> None:
    with db.writing():
        StoredReply.objects.filter(created_at_ms__lt=clock.now_ms() - KEPT_MS).delete()
