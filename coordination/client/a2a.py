"""Calling the A2A endpoint under a signed envelope, and believing only what verifies."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from coordination.client.errors import Refused
from coordination.client.keys import pinned
from coordination.client.transport import Connected, parse
from provenance.signing import Signer
from provenance.verify import EXTENSION_URI, Keyring, NotVerified, verify_response
from runtime import clock

ENVELOPE_SECONDS = 300


@dataclass(frozen=True)
class Answer:
    """A verified response. Save `response` as JSON, and anyone can check it later."""

    response: dict[str, Any]
    manifest: dict[str, Any]

    @property
    def result(self) -> Any:
        return self.response["result"]

    @property
    def data(self) -> Any:
        """What an operation returned, whether it came in a task or in a message."""
        holder = self.result.get("message") or self.result["task"]["artifacts"][0]
        return holder["parts"][0]["data"]

    @property
    def rev(self) -> int:
        return int(self.manifest["hydrate_log_rev"])


class A2AClient(Connected):
    """Raises `NotVerified` for any answer that `server_key` did not sign for that very request.

    With `key` and `capabilities`, each call goes under an envelope limited to those capabilities.
    """

    def __init__(
        self,
        url: str,
        token: str,
        *,
        server_key: str | Keyring,
        key: Signer | None = None,
        capabilities: Sequence[str] = (),
    ) -> None:
        if bool(key) != bool(capabilities):
            raise ValueError("An envelope needs both a key and the capabilities to declare.")
        self._server_keys = pinned(server_key)
        self._headers = {"Authorization": f"Bearer {token}", "A2A-Version": "1.0"}
        self._key, self._capabilities = key, list(capabilities)
        self._envelope: dict[str, Any] = {}
        super().__init__(url)

    def do(self, operation: str, /, *, at_rev: int | None = None, **arguments: Any) -> Answer:
        """Run an operation such as `rows.put`. `at_rev` replays a read at an earlier revision."""
        replay = {} if at_rev is None else {"hydrate_log_rev": at_rev}
        message = _message({"data": {"operation": operation, **arguments}})
        return self.call("SendMessage", {"message": message, **replay})

    def ask(self, agent: str, text: str, *, task_id: str | None = None) -> Answer:
        """Send text to an agent behind the gateway; `task_id` continues a task."""
        message = _message({"text": text}) | ({"taskId": task_id} if task_id else {})
        return self.call("SendMessage", {"message": message}, agent=agent)

    def call(self, method: str, params: dict[str, Any], *, agent: str | None = None) -> Answer:
        """Any JSON-RPC method that does not stream."""
        if self._key:
            params = {**params, "capability_envelope": self._current_envelope(self._key)}
        request = {"jsonrpc": "2.0", "id": str(uuid.uuid4()), "method": method, "params": params}
        path = f"/a2a/agents/{agent}" if agent else "/a2a"
        response = parse(self.request("POST", path, json=request, headers=self._headers))
        try:
            manifest = verify_response(response, self._server_keys, request=request)
        except NotVerified:
            # The server stops reading a request that is too large, so it cannot sign for all of it.
            manifest = verify_response(response, self._server_keys)
            if manifest["outcome"] != "input.too_large":
                raise
        if "error" in response:
            raise Refused(manifest["outcome"], response["error"])
        return Answer(response, manifest)

    def _current_envelope(self, key: Signer) -> dict[str, Any]:
        now_ms = clock.now_ms()
        if now_ms - self._envelope.get("issued_at_ms", 0) > ENVELOPE_SECONDS * 1000 / 2:
            self._envelope = key.signed(
                {
                    "capabilities": self._capabilities,
                    "ttl_seconds": ENVELOPE_SECONDS,
                    "issued_at_ms": now_ms,
                }
            )
        return self._envelope


def advertised_key(url: str) -> str:
    """The key in a server's Agent Card. It is only as trustworthy as this one connection."""
    with Connected(url) as server:
        card = parse(server.request("GET", "/.well-known/agent-card.json"))
    for extension in card.get("extensions", ()) if isinstance(card, dict) else ():
        if extension["uri"] == EXTENSION_URI:
            return str(extension["config"]["provenance_signer_pubkey"])
    raise Refused("card.no_key", {"message": f"{url} has no Agent Card with a signing key."})


def _message(part: dict[str, Any]) -> dict[str, Any]:
    return {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": [part]}
