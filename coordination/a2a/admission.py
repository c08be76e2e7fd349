"""What every request passes before its method runs: credentials, version, envelope, revision."""

import re
from typing import Any

from rest_framework.request import Request

from coordination.a2a import wire
from coordination.a2a.errors import A2AError, Reason
from coordination.a2a.exchange import Exchange
from coordination.a2a.jws import SelfSignedToken
from provenance import capabilities, envelopes, signing
from provenance.calls import Call
from provenance.capabilities import NotPermitted
from provenance.verify import EXTENSION_URI
from runtime import canonical
from runtime.errors import Invalid, Refusal, Unauthenticated
from runtime.http.views import bearer_token, header

ENVELOPE = "capability_envelope"
REVISION = "hydrate_log_rev"


def authenticate(exchange: Exchange, request: Request) -> None:
    call, token = exchange.call, bearer_token(request)
    if token is None:
        raise Unauthenticated("auth.required", "Send a token as Authorization: Bearer.")
    if "." not in token:
        call.actor = call.authority.authenticate(token)
        return
    jwt = SelfSignedToken(token)
    subject = jwt.claims.sub if re.fullmatch(capabilities.NAME, jwt.claims.sub) else ""
    try:
        actor = call.authority.actor(subject)
        keys = actor.principal.public_keys if actor.principal else []
    except Unauthenticated:
        # Refused below for want of a key, so that the answer does not tell which names exist.
        keys = []
    jwt.check(map(signing.from_text, keys), call.now_ms)
    exchange.caps = frozenset(jwt.claims.caps)
    exchange.act_as(actor)


def check_version(exchange: Exchange, request: Request) -> None:
    version = header(request, "A2A-Version")
    if version is None and request.META["QUERY_STRING"]:
        version = request.query_params.get("A2A-Version")
    spoken = ".".join((version or wire.PROTOCOL_VERSION).strip().split(".")[:2])
    if spoken != wire.PROTOCOL_VERSION and not (spoken == "0.3" and exchange.is_slash_method):
        message = f"This method speaks A2A {wire.PROTOCOL_VERSION}, not {spoken[:20]}."
        raise A2AError(Reason.VERSION_NOT_SUPPORTED, message)


def apply_extension(call: Call, request: Request, params: dict[str, Any]) -> dict[str, Any]:
    """Act on the extension's request fields, and return the params that are A2A's own."""
    rest = dict(params)
    fields = _take_metadata(rest)
    _refuse_misplaced(rest)
    documents = (rest.pop(ENVELOPE, None), fields.get(ENVELOPE), _header_envelope(request))
    envelope = _agreed(documents, NotPermitted("envelope.conflicting", "The envelopes differ."))
    envelopes.apply(call, envelope)
    _refuse_unknown_extensions(rest.pop("extensions", None))
    revisions = (rest.pop(REVISION, None), fields.get(REVISION))
    if revisions != (None, None):
        _replay_at(call, _agreed(revisions, Invalid(f"{REVISION} is given twice, differently.")))
    return rest


def _take_metadata(params: dict[str, Any]) -> dict[str, Any]:
    metadata = params.get("metadata")
    if not isinstance(metadata, dict) or EXTENSION_URI not in metadata:
        return {}
    params["metadata"] = others = dict(metadata)
    fields = others.pop(EXTENSION_URI)
    if not isinstance(fields, dict):
        raise NotPermitted("envelope.malformed", "The extension's metadata must be an object.")
    # Overlooking a bare envelope would run the call with more authority than its sender meant.
    return {ENVELOPE: fields} if "capabilities" in fields else fields


def _refuse_misplaced(params: dict[str, Any]) -> None:
    """Other metadata is stored and passed on unread, so an envelope there would limit nothing."""
    for holder in params, params.get("message"):
        metadata = holder.get("metadata") if isinstance(holder, dict) else None
        if not isinstance(metadata, dict):
            continue
        fields = metadata.get(EXTENSION_URI)
        if ENVELOPE in metadata or (
            isinstance(fields, dict) and (ENVELOPE in fields or "capabilities" in fields)
        ):
            message = "Put the envelope in params, or under the extension's URI in params.metadata."
            raise NotPermitted("envelope.misplaced", message)


def _header_envelope(request: Request) -> Any:
    encoded = header(request, "Capability-Envelope")
    try:
        return None if encoded is None else canonical.loads(signing.decode_base64(encoded))
    except ValueError:
        message = "The Capability-Envelope header is not JSON in base64url."
        raise NotPermitted("envelope.malformed", message) from None


def _agreed(placements: tuple[Any, ...], disagreement: Refusal) -> Any:
    given = [each for each in placements if each is not None]
    if any(each != given[0] for each in given[1:]):
        raise disagreement
    return given[0] if given else None


def _refuse_unknown_extensions(extensions: object) -> None:
    for extension in extensions if isinstance(extensions, list) else ():
        match extension:
            case {"required": True, "uri": uri} if uri != EXTENSION_URI:
                message = f"The required extension {str(uri)[:200]} is not supported."
                raise NotPermitted("extension.unsupported", message)


def _replay_at(call: Call, revision: object) -> None:
    if type(revision) is not int or revision < 0:
        raise Invalid(f"{REVISION} must be a whole number, 0 or more.")
    if revision > call.read_rev:
        message = f"Revision {revision} is in the future; the log is at {call.read_rev}."
        raise Refusal("replay.future_revision", message)
    call.read_rev, call.is_replay = revision, True


def refuse_replay(call: Call) -> None:
    if call.is_replay:
        message = f"{REVISION} applies only to GetTask and to operations that read."
        raise Refusal("replay.not_a_read", message)
