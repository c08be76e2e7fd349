"""GRP over REST: translating requests to operations, and answers back."""

from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from typing import Any, TypeVar

from django.http.response import HttpResponseBase
from django.urls import URLPattern, path
from rest_framework.request import Request

from provenance.log import Answer
from provenance.signing import encode_base64url
from rooms import discovery, feed, lifecycle
from rooms.operations import Operation, without_credentials
from rooms.rest import versions
from rooms.visits import Caller
from rooms.waits import wait
from runtime import canonical, shapes
from runtime.errors import Invalid, NotFound
from runtime.http.responses import EventStream, json_response, long_poll, sse
from runtime.http.views import ApiView, bearer_token, header, json_body
from runtime.wakeups import Sleep

R = TypeVar("R")


def caller_of(request: Request) -> Caller:
    return Caller(
        token=bearer_token(request),
        mandate=header(request, "X-Mandate"),
        password=header(request, "X-Room-Password"),
        observation=header(request, "X-GRP-Speaking-Observation"),
        expected_revision=header(request, "X-GRP-Expected-Room-Revision"),
        idempotency_key=header(request, "Idempotency-Key"),
        confirm_delete=header(request, "X-Confirm-Delete"),
        client_address=request._request.META.get("REMOTE_ADDR", ""),
    )


def from_query(request: Request, shape: type[R], **in_path: object) -> R:
    return shapes.parse({**request.query_params.dict(), **in_path}, shape, from_text=True)


def from_body(request: Request, shape: type[R], **in_path: object) -> tuple[R, str]:
    """The request struct and its `request_sha`."""
    body, http = json_body(request), request._request
    if not isinstance(body, dict):
        raise Invalid("The body must be a JSON object.")
    public = without_credentials(body)
    request_sha = canonical.sha({"method": http.method, "path": http.path, "body": public})
    return shapes.parse({**body, **in_path}, shape), request_sha


def respond(answer: Answer[Any]) -> HttpResponseBase:
    if not answer.manifest:
        return json_response(answer.result)
    manifest = encode_base64url(answer.manifest)
    return json_response(answer.body, headers={"Provenance-Manifest": manifest})


class GrpView(ApiView):
    """The base of every GRP route. It settles the protocol version before anything else."""

    version = versions.LATEST

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        try:
            self.version = versions.negotiate(header(request, versions.ACCEPT_HEADER))
        finally:
            self.headers.update(versions.headers(self.version))


class UnknownRouteView(GrpView):
    """So that even a mistyped path under /api/rooms answers with a protocol version."""

    def http_method_not_allowed(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        raise NotFound("route.not_found", "Nothing is served at this path.")


class OperationView(GrpView):
    """Serves operations by method. Path parameters join the request struct under their names."""

    operations: Mapping[str, Operation[Any, Any]] = {}

    def setup(self, request: Any, *args: Any, **kwargs: Any) -> None:
        for method in self.operations:
            setattr(self, method, self._run)
        super().setup(request, *args, **kwargs)
        if "get" in self.operations and self.operations["get"].writes:
            # Django answers HEAD as it does GET, and a HEAD must change nothing.
            delattr(self, "head")

    def _run(self, request: Request, slug: str, **in_path: object) -> HttpResponseBase:
        method = str(request._request.method).lower()
        operation = self.operations["get" if method == "head" else method]
        if method in ("get", "head"):
            arguments, request_sha = from_query(request, operation.request_type, **in_path), ""
        else:
            arguments, request_sha = from_body(request, operation.request_type, **in_path)
        return respond(operation.run(caller_of(request), slug, arguments, request_sha))


def route(suffix: str, **operations: Operation[Any, Any]) -> URLPattern:
    """`route("/discuss", post=discuss)` serves an operation under a room's path."""
    return path(f"api/rooms/<slug:slug>{suffix}", OperationView.as_view(operations=operations))


class CreateRoomView(GrpView):
    accepts = lifecycle.CreateRoom

    def post(self, request: Request) -> HttpResponseBase:
        """Create a room. Its `creator_token` is shown only once."""
        arguments, request_sha = from_body(request, lifecycle.CreateRoom)
        return respond(lifecycle.create(caller_of(request), arguments, request_sha))


class DiscoveryView(GrpView):
    def get(self, request: Request) -> HttpResponseBase:
        """This host's transports, mechanisms, default config and keys."""
        return json_response(discovery.document(self.version))


class EventStreamView(GrpView):
    accepts = feed.Since
    produces = "text/event-stream"

    def get(self, request: Request, slug: str) -> HttpResponseBase:
        """Follow the room's events as server-sent events."""
        since = from_query(request, feed.Since)
        since.since_event_id = header(request, "Last-Event-ID") or since.since_event_id
        return EventStream(_frames(feed.follow(caller_of(request), slug, since)))


async def _frames(
    batches: AsyncGenerator[list[feed.RoomEvent], None],
) -> AsyncGenerator[bytes, None]:
    async with aclosing(batches):
        async for batch in batches:
            yield b"".join(
                sse(canonical.dumps(event), event=event["event_type"], event_id=event["id"])
                for event in batch
            )


class NextActionView(GrpView):
    accepts = wait.Wait

    def get(self, request: Request, slug: str) -> HttpResponseBase:
        """Wait until the room needs you, or until `wait` seconds have passed."""
        waiter = wait.waiter(caller_of(request), slug, from_query(request, wait.Wait))

        def check() -> HttpResponseBase | Sleep:
            outcome = waiter()
            return outcome if isinstance(outcome, Sleep) else json_response(outcome)

        return long_poll(check)
