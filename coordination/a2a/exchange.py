"""One JSON-RPC request, and the signed answers that it gets."""

from collections.abc import AsyncGenerator, Callable
from dataclasses import dataclass, replace
from typing import Any

import msgspec
from django.http.response import HttpResponseBase

from coordination.a2a import errors, slash
from coordination.models import GatewayAgent
from provenance import capabilities, log
from provenance.actors import ANONYMOUS, Actor
from provenance.calls import Call
from provenance.log import Answer
from provenance.verify import EXTENSION_URI
from runtime import canonical
from runtime.errors import Refusal, Unauthenticated
from runtime.http.responses import EventStream, Soon, as_refusal, json_response, sse

_EXTENSIONS = b',"extensions":{"%s":%%s}' % EXTENSION_URI.encode()


def framed(rpc_id: object, member: bytes, body: bytes, manifest: bytes = b"") -> bytes:
    extensions = _EXTENSIONS % manifest if manifest else b""
    return b'{"jsonrpc":"2.0","id":%s,"%s":%s%s}' % (
        canonical.dumps(rpc_id),
        member,
        body,
        extensions,
    )


def unsigned(rpc_id: object, error: Exception) -> bytes:
    """For when the signing key or the database is gone, and no manifest can be made."""
    return framed(rpc_id, b"error", canonical.dumps(errors.error_member(as_refusal(error))))


@dataclass(slots=True)
class Exchange:
    call: Call
    request: dict[str, Any]
    rpc_id: object = None
    # The gateway agent addressed; None at the server's own endpoint.
    agent: GatewayAgent | None = None
    is_slash_method: bool = False
    # A self-signed token's `caps`. Empty leaves the grants as they are.
    caps: frozenset[str] = frozenset()

    @property
    def agent_name(self) -> str:
        return self.agent.name if self.agent else ""

    @property
    def owner(self) -> str:
        assert self.call.actor.principal
        return self.call.actor.principal.name

    def act_as(self, actor: Actor) -> None:
        if self.caps:
            shared = {each for each in self.caps if actor.holds(each)}
            shared |= {each for each in actor.grants if capabilities.covers(self.caps, each)}
            actor = replace(actor, grants=frozenset(shared))
        self.call.actor = actor

    def renew(self) -> Call:
        """A clean call for a later answer: at today's head, and under today's grants."""
        first = self.call
        self.call = call = Call.begin(first.actor, first.operation, sha=first.request_sha)
        call.envelope_sha, call.declared = first.envelope_sha, first.declared
        self.act_as(call.authority.actor(self.owner))
        if self.agent:
            call.require(self.agent.capability)
        return call

    def attest(self, result: object) -> bytes:
        return self.framed(log.attest(self.call, self._presented(result)))

    def answer_read(self, result: object) -> Soon:
        stored = log.attest_in_batch(self.call, self._presented(result))

        async def answer() -> HttpResponseBase:
            try:
                return json_response(self.framed(await stored()))
            except Exception as error:
                return json_response(unsigned(self.rpc_id, error))

        return Soon(answer)

    def commit(self, operation: Callable[[], object]) -> bytes:
        answer = log.commit(self.call, lambda: self._presented(operation()))
        return self.framed(answer if answer.manifest else log.attest(self.call, answer.result))

    def framed(self, answer: Answer[Any]) -> bytes:
        return framed(self.rpc_id, b"result", answer.body, answer.manifest)

    def refusal(self, refusal: Refusal) -> bytes:
        try:
            answer = log.attest_refusal(
                self.call,
                errors.error_member(refusal),
                refusal.code,
                invariant=refusal.details.get("invariant", ""),
                logged=self.call.actor is not ANONYMOUS,
            )
        except Exception as error:
            return unsigned(self.rpc_id, error)
        return framed(self.rpc_id, b"error", answer.body, answer.manifest)

    def refuse(self, error: Exception) -> HttpResponseBase:
        refusal = as_refusal(error)
        if isinstance(refusal, Unauthenticated):
            return json_response(self.refusal(refusal), 401, {"WWW-Authenticate": "Bearer"})
        return json_response(self.refusal(refusal))

    def _presented(self, result: object) -> object:
        if self.is_slash_method:
            return slash.result_to_legacy(msgspec.json.decode(canonical.dumps(result)))
        return result


def one_frame(reply: bytes) -> EventStream:
    async def frames() -> AsyncGenerator[bytes, None]:
        yield sse(reply)

    return EventStream(frames())
