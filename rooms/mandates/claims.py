"""What a mandate says, and the scope checks that need nothing but the mandate and the time."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import msgspec
from msgspec import Meta

from provenance import signing
from runtime import canonical
from runtime.errors import Forbidden, Unauthenticated

MAX_LENGTH = 16_384
ANY_ROOM = "*"

Action = Literal[
    "choose", "propose", "discuss", "ask", "start_choosing", "close", "react", "invite"
]
Identifier = Annotated[str, Meta(max_length=255, pattern=r"^[^\x00-\x1f]+\Z")]


class Header(msgspec.Struct, frozen=True, omit_defaults=True):
    alg: Literal["EdDSA"]
    typ: Literal["grp-mandate+jwt"]
    kid: Identifier
    # No extension is understood, so any `crit` list must fail (RFC 7515, 4.1.11).
    crit: None = None


class RateCap(msgspec.Struct, frozen=True):
    limit: Annotated[int, Meta(ge=0)]
    window_seconds: Annotated[int, Meta(ge=1)]


class Scope(msgspec.Struct, frozen=True, omit_defaults=True):
    rooms: tuple[str, ...]
    actions: tuple[str, ...]
    weight_cap: Annotated[float, Meta(ge=0)] = 1
    rate_caps: RateCap | None = None
    trust_stage: Annotated[int, Meta(ge=0, le=2)] = 0


class Mandate(msgspec.Struct, frozen=True):
    iss: Identifier
    sub: Identifier
    jti: Identifier
    nbf: float
    exp: float
    grp: Scope

    def check_window(self, now: float) -> None:
        if now < self.nbf:
            raise Unauthenticated("mandate.not_yet_valid", "the mandate's nbf is in the future")
        if now >= self.exp:
            raise Unauthenticated("mandate.expired", "the mandate has expired")

    def check_room(self, names: Collection[str]) -> None:
        """`names` are the ways to refer to the room; one that is yet to be created has none."""
        if not any(room == ANY_ROOM or room in names for room in self.grp.rooms):
            raise Forbidden(
                "mandate.room_not_in_scope",
                "the mandate's grp.rooms does not cover this room",
                hint=f"it must list {' or '.join([*names, ANY_ROOM])}",
            )

    def check_action(self, action: Action) -> None:
        if action not in self.grp.actions:
            raise Forbidden(
                "mandate.action_not_in_scope", f"the mandate's grp.actions lacks '{action}'"
            )

    def check_weight(self, weight: float) -> None:
        if weight > self.grp.weight_cap:
            raise Forbidden(
                "mandate.weight_cap_exceeded",
                f"a weight of {weight:g} is over the mandate's cap of {self.grp.weight_cap:g}",
            )


@dataclass(frozen=True, slots=True)
class Presented:
    """A well-formed mandate whose signature has not been checked."""

    key_id: str
    claims: Mandate
    signed_bytes: bytes
    signature: bytes

    @classmethod
    def parse(cls, compact: str) -> Self:
        try:
            if len(compact) > MAX_LENGTH or compact.count(".") != 2:
                raise ValueError(f"expected a compact JWS of at most {MAX_LENGTH} characters")
            header, payload, signature = map(signing.decode_base64, compact.split("."))
            return cls(
                key_id=msgspec.convert(canonical.loads(header), Header).kid,
                claims=msgspec.convert(canonical.loads(payload), Mandate),
                signed_bytes=compact.rpartition(".")[0].encode(),
                signature=signature,
            )
        except (ValueError, msgspec.ValidationError) as error:
            raise Unauthenticated("mandate.malformed", f"not a mandate: {error}") from None

    def verified_by(self, public_key: bytes | None) -> Mandate:
        if public_key is None:
            raise Unauthenticated(
                "mandate.signature_invalid", "the mandate's kid names no Ed25519 key of its issuer"
            )
        if not signing.verify(public_key, self.signed_bytes, self.signature):
            raise Unauthenticated("mandate.signature_invalid", "the mandate's signature is wrong")
        return self.claims
