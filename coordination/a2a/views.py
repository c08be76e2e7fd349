"""The JSON-RPC endpoints, their Agent Cards, and the extension's description."""

from typing import Any

from django.conf import settings
from django.http.response import HttpResponseBase
from django.utils.cache import get_conditional_response
from django.utils.http import http_date
from rest_framework.request import Request

from coordination.a2a import admission, cards, errors, slash, wire
from coordination.a2a.errors import A2AError, Reason, RpcError
from coordination.a2a.exchange import Exchange, unsigned
from coordination.a2a.gateway import agents
from coordination.a2a.methods import METHODS
from provenance import authority
from provenance.actors import ANONYMOUS
from provenance.calls import Call
from provenance.verify import EXTENSION_URI
from runtime import canonical, clock
from runtime.errors import Invalid, Refusal, TooLarge, UnsupportedMedia
from runtime.http.responses import json_response
from runtime.http.views import ApiView, header, json_body, raw_body

CARD_MAX_AGE_SECONDS = 300


class RpcView(ApiView):
    def post(self, request: Request, agent: str = "") -> HttpResponseBase:
        """Call an A2A 1.0 method over JSON-RPC."""
        rpc, request_sha, fault = _decode(request)
        rpc_id = rpc.get("id") if _is_id(rpc.get("id")) else None
        try:
            exchange = Exchange(Call.begin(ANONYMOUS, "a2a.invalid", sha=request_sha), rpc, rpc_id)
        except Exception as error:
            return json_response(unsigned(rpc_id, error))
        try:
            admission.authenticate(exchange, request)
            if fault:
                raise fault
            response = _dispatch(exchange, request, agent)
        except Exception as error:
            response = exchange.refuse(error)
        for name in ("A2A-Extensions", "X-A2A-Extensions"):
            if EXTENSION_URI in map(str.strip, (header(request, name) or "").split(",")):
                response[name] = EXTENSION_URI
        return response


def _decode(request: Request) -> tuple[dict[str, Any], str, Refusal | None]:
    """The request object, its hash, and what is wrong with it, to tell an authenticated caller."""
    fault: Refusal
    try:
        rpc = json_body(request)
    except UnsupportedMedia as refusal:
        fault = A2AError(Reason.CONTENT_TYPE_NOT_SUPPORTED, refusal.message)
    except Refusal as refusal:
        number = errors.INVALID_REQUEST if isinstance(refusal, TooLarge) else errors.PARSE_ERROR
        fault = RpcError(number, refusal.code, refusal.message)
    else:
        match rpc:
            case {"jsonrpc": "2.0", "method": str()} if _is_id(rpc.get("id")):
                return rpc, canonical.sha(rpc), None
        message = 'Send one object with jsonrpc "2.0", a method, and a string or number as its id.'
        fault = RpcError(errors.INVALID_REQUEST, "rpc.invalid_request", message)
        return rpc if isinstance(rpc, dict) else {}, canonical.sha(rpc), fault
    return {}, canonical.sha256_hex(raw_body(request)), fault


def _is_id(value: object) -> bool:
    return value is None or type(value) in (str, int, float)


def _dispatch(exchange: Exchange, request: Request, agent: str) -> HttpResponseBase:
    call, name = exchange.call, exchange.request["method"]
    exchange.is_slash_method = name in slash.METHODS
    name = slash.METHODS.get(name, name)
    if name not in METHODS:
        message = f"There is no method {name[:80]!r}; use one of {', '.join(METHODS)}."
        raise RpcError(errors.METHOD_NOT_FOUND, "rpc.unknown_method", message)
    call.operation, method = name, METHODS[name]
    admission.check_version(exchange, request)
    params = exchange.request.get("params")
    if not isinstance(params, dict | None):
        raise Invalid("params must be an object.")
    params = admission.apply_extension(call, request, params or {})
    if not method.may_replay:
        admission.refuse_replay(call)
    if agent:
        call.require(f"delegate:agent/{agent}")
        exchange.agent = agents.named(call.authority, agent)
    if exchange.is_slash_method:
        params = slash.params_to_current(params)
    return method.answer(exchange, wire.parse(params, method.params_type))


class CardView(ApiView):
    def get(self, request: Request, agent: str = "") -> HttpResponseBase:
        """The signed Agent Card of this server, or of an agent behind its gateway."""
        in_force = authority.now().authority

        def build() -> tuple[bytes, int]:
            subject = agents.active(agents.named(in_force, agent)) if agent else None
            return canonical.dumps(cards.build(subject, in_force.signer)), clock.now_ms()

        body, built_at_ms = in_force.remember(("card", settings.PUBLIC_URL, agent), build)
        headers = {
            "Cache-Control": f"public, max-age={CARD_MAX_AGE_SECONDS}",
            "ETag": f'"{canonical.sha256_hex(body)[:32]}"',
            "Last-Modified": http_date(built_at_ms / 1000),
        }
        response = json_response(body, headers=headers)
        return get_conditional_response(request, headers["ETag"], response=response) or response


class DescriptionView(ApiView):
    def get(self, request: Request) -> HttpResponseBase:
        """The provenance extension, as this server implements it."""
        return json_response(cards.description())
