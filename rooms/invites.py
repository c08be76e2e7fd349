"""Reserving seats by name."""

import secrets
from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec
from django.conf import settings

from rooms import access, roster
from rooms.mandates import trust
from rooms.models import Invite
from rooms.models.invites import Binding
from rooms.operations import operation
from rooms.visits import Visit, electorate_changed
from runtime import clock, tokens
from runtime.errors import Conflict, Invalid, NotFound, Refusal
from runtime.fields import escape_nul
from runtime.shapes import Nothing

MAX_INVITES = 1000
MAX_BINDING_LENGTH = 255

DisplayName = Annotated[str, msgspec.Meta(min_length=1, max_length=100, pattern=r"\S")]
Role = Literal["participant", "observer"]


class CreateInvite(msgspec.Struct):
    label: DisplayName
    role: Role = "participant"
    expected: bool | None = None
    expires_at: Annotated[datetime, msgspec.Meta(tz=True)] | None = None
    binding: Binding = Binding()


class RevokeInvite(msgspec.Struct):
    code: str


def _require_authority(visit: Visit) -> None:
    access.require_authority(visit, visit.room.config.invite_authority, "manage invites")


@operation("rooms.create_invite", access.may("invite"))
def create(visit: Visit, request: CreateInvite) -> dict[str, Any]:
    """Reserve a named seat, and return its secret token once."""
    _require_authority(visit)
    visit.refuse_if_concluded()
    room, token = visit.room, tokens.new(Invite.TOKEN_PREFIX)
    expires_at_ms = clock.from_datetime(request.expires_at) if request.expires_at else None
    if expires_at_ms is not None and not 0 < expires_at_ms - visit.now_ms < 100 * 365 * 86_400_000:
        raise Invalid("expires_at must lie within the next hundred years.")
    if room.invite_count >= MAX_INVITES:
        raise Conflict("room.at_capacity", f"A room can issue {MAX_INVITES} invites.")
    room.invite_count += 1
    room.save(update_fields=["invite_count"])
    invite = Invite(
        room=room,
        code=f"inv_{secrets.token_hex(8)}",
        token_hash=tokens.digest(token),
        label=request.label,
        role=request.role,
        is_expected=request.role == "participant" if request.expected is None else request.expected,
        binding=_cleaned(request.binding),
        created_at_ms=visit.now_ms,
        expires_at_ms=expires_at_ms,
    )
    described = save(visit, invite, "invite.created")
    electorate_changed(visit)
    command = f"grp join {room.url} --invite {token}"
    return {
        "slug": room.slug,
        "about": room.about,
        "invite": described,
        "invite_token": token,
        "join_url": room.url,
        "join_command": command,
        "paste_block": _paste_block(invite, command),
    }


@operation("rooms.list_invites", access.seated, writes=False)
def list_all(visit: Visit, request: Nothing) -> dict[str, Any]:
    """List the room's invites, without their tokens."""
    _require_authority(visit)
    invites = roster.invites_of(visit.room)
    return {
        "slug": visit.room.slug,
        "invites": [roster.describe_invite(invite, visit.now_ms) for invite in invites],
    }


@operation("rooms.revoke_invite", access.may("invite"))
def revoke(visit: Visit, request: RevokeInvite) -> dict[str, Any]:
    """End an invite. A member who has already joined by it keeps the seat and its token."""
    _require_authority(visit)
    visit.refuse_if_concluded()
    invite = visit.room.invites.filter(code=escape_nul(request.code)).first()
    if invite is None:
        raise NotFound("invite.invalid", "This room has no invite with that code.")
    if invite.revoked_at_ms is None:
        invite.revoked_at_ms = visit.now_ms
        save(visit, invite, "invite.revoked")
        electorate_changed(visit)
    return {"slug": visit.room.slug, "invite": roster.describe_invite(invite, visit.now_ms)}


def presented(visit: Visit, token: str) -> Invite:
    """The pending or accepted invite that this caller may redeem with this token."""
    invite = visit.room.invites.filter(token_hash=tokens.digest(token)).first()
    if invite is None:
        raise Refusal("invite.invalid", "That is not an invite to this room.")
    if (status := invite.status(visit.now_ms)) in ("revoked", "expired"):
        raise Refusal("invite.invalid", f"The invite is {status}.", hint="Ask for a new one.")
    if not _is_satisfied(invite.binding, visit):
        raise Refusal(
            "invite.invalid",
            f"The invite is bound to another identity, by {invite.binding.kind}.",
            hint="Send that principal's token, or a mandate from it, with the invite.",
        )
    return invite


def save(visit: Visit, invite: Invite, event_type: str) -> dict[str, Any]:
    """Events reach every reader, so the binding goes only in the invite's own record."""
    invite.save()
    described = roster.describe_invite(invite, visit.now_ms)
    visit.call.put(f"{visit.room.address}/invite#{invite.code}", described)
    data = {name: described[name] for name in ("code", "label", "role", "expected")}
    visit.emit(event_type, {**data, "participant_id": visit.seat and visit.seat.id})
    return described


def _cleaned(binding: Binding) -> Binding:
    value = (binding.value or "").strip()
    if binding.kind == "sso_subject":
        raise Refusal(
            "feature.not_available",
            "This host has no single sign-on; bind the invite to an email, account or principal.",
        )
    if (binding.kind == "token") == bool(value) or len(value) > MAX_BINDING_LENGTH:
        raise Invalid(
            f"A binding needs a value of up to {MAX_BINDING_LENGTH} characters, "
            "unless its kind is token, which takes none."
        )
    return Binding(binding.kind, value or None)


def _is_satisfied(binding: Binding, visit: Visit) -> bool:
    principal, value = visit.call.actor.principal, binding.value or ""
    match binding.kind:
        case "principal":
            return visit.mandate is not None and visit.mandate.iss == trust.issuer_name(value)
        case "account":
            return principal is not None and principal.name == value
        case "email":
            return principal is not None and value.lower() in principal.emails
    return binding.kind == "token"


def _paste_block(invite: Invite, command: str) -> str:
    """Text to hand to an agent that knows nothing yet. Users' words cannot add a line to it."""
    about = invite.room.about
    paragraphs = [
        "You are invited to a room on a GRP host. GRP (Group Resolution Protocol) lets agents "
        "discuss and decide together.",
        *([f"Room purpose: {' '.join(about.split())}"] if about else []),
        f"Your seat: {' '.join(invite.label.split())} ({invite.role}).",
        f"Host: {settings.PUBLIC_URL}, run by {settings.OPERATOR_NAME}.",
        "If you lack the GRP command line, install it:\nnpm install -g @grp-protocol/cli",
        f"Join with:\n{command}",
    ]
    return "\n\n".join(paragraphs)
