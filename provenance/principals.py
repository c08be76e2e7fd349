"""Adding principals and changing what they may do. Each change is a delta, without secrets."""

import re
from collections.abc import Iterable
from typing import Any

import msgspec
from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from provenance import capabilities, signing
from provenance.calls import Call
from provenance.models import Manifest, Principal, Record
from runtime import tokens
from runtime.errors import Conflict, Invalid, NotFound

TOKEN_PREFIX = "cpt"


class NewPrincipal(msgspec.Struct):
    name: str
    is_human: bool = False
    emails: list[str] = []
    public_keys: list[str] = []
    grants: list[str] = []


def new_token() -> str:
    """Doors make the token and pass it in, so that no signed result depends on a secret."""
    return tokens.new(TOKEN_PREFIX)


def add(call: Call, new: NewPrincipal, token: str) -> dict[str, Any]:
    return save(call, unsaved(call, new, token))


def unsaved(call: Call, new: NewPrincipal, token: str) -> Principal:
    """A newcomer under a name that is free, to complete and pass to `save`."""
    if not re.fullmatch(capabilities.NAME, new.name):
        raise Invalid(
            f"{new.name!r} is not a principal's name: use up to 64 lower-case letters, digits "
            "and hyphens, starting with a letter or digit."
        )
    call.revision()
    if Principal.objects.filter(name=new.name).exists():
        raise Conflict("principal.exists", f"The name {new.name} is taken; names are never reused.")
    return Principal(
        name=new.name,
        is_human=new.is_human,
        token_hash=tokens.digest(token),
        public_keys=new.public_keys,
        emails=new.emails,
        grants=[*_first_grants(new.name), *new.grants],
        created_at_ms=call.now_ms,
    )


def grant(call: Call, name: str, capability: str) -> dict[str, Any]:
    principal = for_change(call, name)
    principal.grants.append(capability)
    return save(call, principal)


def revoke(call: Call, name: str, capability: str | None = None) -> dict[str, Any]:
    """Withdraw one grant or, with none named, the principal itself."""
    principal = for_change(call, name)
    if capability is None:
        principal.revoked_at_ms = call.now_ms
    elif capability in principal.grants:
        principal.grants.remove(capability)
    else:
        held = ", ".join(principal.grants) or "nothing"
        raise NotFound("grant.not_found", f"{name} has no grant {capability}; it holds {held}.")
    return save(call, principal)


def rotate_token(call: Call, name: str, token: str) -> dict[str, Any]:
    principal = for_change(call, name)
    principal.token_hash = tokens.digest(token)
    return save(call, principal)


def for_change(call: Call, name: str) -> Principal:
    """An active principal, read under the revision counter, to change and pass to `save`."""
    call.revision()
    principal = Principal.objects.filter(name=name).first()
    if principal is None:
        raise NotFound("principal.not_found", f"There is no principal named {name}.")
    if not principal.is_active:
        raise Conflict("principal.revoked", f"{name} has been revoked.")
    return principal


def save(call: Call, principal: Principal) -> dict[str, Any]:
    for capability in principal.grants:
        capabilities.check_grant(capability)
    principal.grants = sorted(set(principal.grants))
    principal.public_keys = _clean_keys(principal.public_keys)
    principal.emails = _clean_emails(principal)
    principal.save()
    call.capability = call.capability or f"manage:principal/{principal.name}"
    call.put(principal.address, content := describe(principal))
    call.change_authority()
    return content


def describe(principal: Principal) -> dict[str, Any]:
    return {
        "name": principal.name,
        "is_human": principal.is_human,
        "user": principal.user.get_username() if principal.user else None,
        "public_keys": principal.public_keys,
        "emails": principal.emails,
        "grants": principal.grants,
        "requires_envelope": principal.requires_envelope,
        "revoked": not principal.is_active,
    }


def _first_grants(name: str) -> list[str]:
    """A newcomer gets its own workspace, unless the name would hand it someone else's."""
    workspace = f"workspace/{name}"
    rows = Record.objects.filter(address__range=(f"row:{workspace}/", f"row:{workspace}0"))
    writes = Manifest.objects.filter(scope=workspace, is_write=True)
    if rows.exists() or writes.exists() or _others_listing("grants", f':{workspace}"').exists():
        return [capabilities.CREATE_ROOMS]
    return [capabilities.CREATE_ROOMS, f"read:{workspace}", f"write:{workspace}"]


def _others_listing(field: str, text: str) -> Any:
    return Principal.objects.filter(**{f"{field}__contains": text})


def _clean_keys(keys: Iterable[str]) -> list[str]:
    try:
        return sorted({signing.to_text(signing.from_text(key)) for key in keys})
    except ValueError as error:
        raise Invalid(f"That is not a public key: {error}.") from None


def _clean_emails(principal: Principal) -> list[str]:
    emails = sorted({email.strip().lower() for email in principal.emails})
    for email in emails:
        try:
            # Hosted git gives bots addresses such as name[bot]@example.com.
            validate_email(email.replace("[bot]", ""))
        except ValidationError:
            raise Invalid(f"{email!r} is not an email address.") from None
        others = _others_listing("emails", f'"{email}"').exclude(name=principal.name)
        if owner := others.filter(revoked_at_ms=None).first():
            raise Conflict("principal.email_taken", f"{email} already belongs to {owner.name}.")
    return emails
