"""The gateway's client for the agent behind it. Trusts nothing it reads."""

import re
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import httpx
import msgspec

from coordination.a2a import wire
from runtime import canonical, outbound
from runtime.errors import Invalid

CARD_PATH = "/.well-known/agent-card.json"
MAX_ANSWER_BYTES = 8 * 1024 * 1024
# Room for a task to repeat the deepest message, and for our answer to repeat that task.
MAX_DEPTH = (canonical.MAX_DEPTH + canonical.MAX_ANSWER_DEPTH) // 2
CONNECT_SECONDS = 10
UNAVAILABLE = "upstream.unavailable"

# httpx's own line reader also splits at U+2028 and U+0085, which JSON strings may hold.
_LINE_END = re.compile(rb"\r\n|\r|\n")

T = TypeVar("T")


class UpstreamFailure(Exception):
    """`reason` is the dotted code that a failed task carries."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class UpstreamRefusal(UpstreamFailure):
    """The agent answered with a JSON-RPC error."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__("upstream.refused", f"The agent answered error {code}: {message[:500]}")
        self.code = code


def nonsense(detail: object) -> UpstreamFailure:
    return UpstreamFailure("upstream.invalid_response", f"The agent's answer is not A2A: {detail}")


class Interface(wire.Wire, frozen=True):
    url: str
    protocol_binding: str
    protocol_version: str = ""
    tenant: str = ""


class Capabilities(wire.Wire, frozen=True):
    streaming: bool = False


class Skill(wire.Wire, frozen=True):
    id: str
    name: str = ""
    description: str = ""
    tags: list[str] = []
    examples: list[str] = []
    input_modes: list[str] = []
    output_modes: list[str] = []


class Card(wire.Wire, frozen=True):
    """The members of an agent's card that the gateway uses or repeats."""

    name: str
    description: str = ""
    version: str = ""
    supported_interfaces: list[Interface] = []
    capabilities: Capabilities = Capabilities()
    default_input_modes: list[str] = []
    default_output_modes: list[str] = []
    skills: list[Skill] = []


def new_client() -> httpx.AsyncClient:
    """Follows no redirect. One per task, so that no cookie carries state between callers."""
    return httpx.AsyncClient(
        timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
        limits=httpx.Limits(max_keepalive_connections=0),
        headers={"A2A-Version": wire.PROTOCOL_VERSION, "Accept-Encoding": "identity"},
        verify=outbound.tls_context(),
        trust_env=False,
    )


async def discover(url: str, token: str = "") -> tuple[Card, Interface]:
    """Read the card at or under `url` and choose its JSON-RPC 1.0 interface."""
    with _translating_errors():
        location = httpx.URL(url)
        if not location.path.endswith(".json"):
            location = location.copy_with(path=location.path.rstrip("/") + CARD_PATH)
        async with (
            new_client() as client,
            client.stream(
                "GET", location, headers=_credentials(token), timeout=CONNECT_SECONDS
            ) as response,
        ):
            _require_success(response)
            card = wire.parse(canonical.loads(await _read(response)), Card)
        for interface in card.supported_interfaces:
            if interface.protocol_binding != "JSONRPC" or interface.protocol_version[:2] != "1.":
                continue
            if _origin(httpx.URL(interface.url)) != _origin(location):
                raise nonsense(f"its card names {interface.url}, outside {_origin(location)}")
            return card, interface
    raise nonsense("its card lists no JSONRPC interface of version 1.x in supportedInterfaces")


@dataclass(frozen=True)
class Upstream:
    client: httpx.AsyncClient
    endpoint: str
    tenant: str = ""
    token: str = ""

    def send(self, request: wire.Send, *, streaming: bool) -> AsyncGenerator[wire.Frame, None]:
        method = "SendStreamingMessage" if streaming else "SendMessage"
        return self._call(method, msgspec.to_builtins(request), wire.Frame)

    async def get(self, task_id: str) -> wire.Task:
        return await self._ask("GetTask", {"id": task_id})

    async def cancel(self, task_id: str) -> wire.Task:
        return await self._ask("CancelTask", {"id": task_id})

    async def _ask(self, method: str, params: dict[str, Any]) -> wire.Task:
        async with aclosing(self._call(method, params, wire.Task)) as results:
            async for task in results:
                return task
        raise nonsense("it is empty")

    async def _call(
        self, method: str, params: dict[str, Any], kind: type[T]
    ) -> AsyncGenerator[T, None]:
        if self.tenant:
            params = {**params, "tenant": self.tenant}
        body = canonical.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        headers = {"Content-Type": "application/json", **_credentials(self.token)}
        if method == "SendStreamingMessage":
            headers["Accept"] = "text/event-stream, application/json"
        with _translating_errors():
            async with self.client.stream(
                "POST", self.endpoint, content=body, headers=headers
            ) as response:
                _require_success(response)
                if response.headers.get("Content-Type", "").startswith("text/event-stream"):
                    async for data in events(response.aiter_raw()):
                        yield _result(data, kind)
                else:
                    yield _result(await _read(response), kind)


async def events(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """The data of each server-sent event."""
    line, data = bytearray(), bytearray()
    after_cr = False
    async for chunk in chunks:
        *ended, rest = _LINE_END.split(chunk.removeprefix(b"\n") if after_cr else chunk)
        after_cr = chunk.endswith(b"\r")
        for piece in ended:
            line += piece
            if line.startswith(b"data:"):
                data += line[5:] + b"\n"
            elif not line:
                if data.strip():
                    yield bytes(data)
                data.clear()
            line.clear()
        line += rest
        _require_size(len(line) + len(data))


def _result(body: bytes, kind: type[T]) -> T:
    match canonical.loads(body, max_depth=MAX_DEPTH):
        case {"error": {"code": int(code)} as error}:
            raise UpstreamRefusal(code, str(error.get("message", "")))
        case {"result": result}:
            return wire.parse(result, kind)
    raise nonsense("it has neither a result nor an error")


async def _read(response: httpx.Response) -> bytes:
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        _require_size(len(body))
    return bytes(body)


def _require_size(size: int) -> None:
    if size > MAX_ANSWER_BYTES:
        message = f"The agent's answer is larger than {MAX_ANSWER_BYTES} bytes."
        raise UpstreamFailure("upstream.too_large", message)


def _require_success(response: httpx.Response) -> None:
    if not response.is_success:
        message = f"The agent answered HTTP {response.status_code}."
        raise UpstreamFailure(UNAVAILABLE, message)


def _credentials(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"} if token else {}


def _origin(url: httpx.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"


@contextmanager
def _translating_errors() -> Iterator[None]:
    try:
        yield
    except (canonical.NotCanonical, Invalid) as error:
        raise nonsense(str(error)[:300]) from None
    except outbound.FAILURES as error:
        # The error's own text can name the agent's private address, which callers must not see.
        message = f"The agent cannot be reached ({type(error).__name__})."
        raise UpstreamFailure(UNAVAILABLE, message) from error
