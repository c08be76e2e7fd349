"""The base of every API view."""

from collections.abc import Mapping
from typing import IO, Any

from django.conf import settings
from django.http.response import HttpResponseBase
from rest_framework.parsers import BaseParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from runtime import canonical
from runtime.errors import Invalid, MethodNotAllowed, TooLarge, UnsupportedMedia
from runtime.http.responses import MsgspecRenderer, error_response
from runtime.shapes import Nothing

JSON_MEDIA_TYPES = ("application/json", "application/a2a+json")


class StrictJsonParser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[bytes], *_: Any, **__: Any) -> Any:
        try:
            return canonical.loads(stream.read())
        except canonical.NotCanonical as error:
            raise Invalid(f"The body cannot be accepted: {error}.") from None


class ApiView(APIView):
    """JSON in, JSON out. Operations authenticate and authorise, so that every door agrees."""

    # For the API reference: the struct of its arguments, and the media type of its answer.
    accepts: type = Nothing
    produces = MsgspecRenderer.media_type

    authentication_classes = ()
    permission_classes = ()
    parser_classes = (StrictJsonParser,)
    renderer_classes = (MsgspecRenderer,)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        """There is one format, so nothing to negotiate."""
        request.accepted_renderer = MsgspecRenderer()
        request.accepted_media_type = MsgspecRenderer.media_type

    @property
    def default_response_headers(self) -> dict[str, str]:
        return {}

    def handle_exception(self, exc: Exception) -> Response:
        return error_response(exc)

    def http_method_not_allowed(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        self.headers["Allow"] = allowed = ", ".join(self.allowed_methods)
        raise MethodNotAllowed("method.not_allowed", f"This path takes {allowed}.")

    def options(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        return HttpResponseBase(status=204, headers={"Allow": ", ".join(self.allowed_methods)})


def declared_length(scope: Mapping[str, Any]) -> int:
    """The Content-Length, which the HTTP parser has checked to be a number."""
    return int(dict(scope["headers"]).get(b"content-length", 0))


def too_large(limit: int) -> TooLarge:
    return TooLarge("input.too_large", f"The body is larger than {limit} bytes.")


def raw_body(request: Request) -> bytes:
    """The body's bytes; of one over the limit, only as many as were read."""
    body: bytes = request._request.scope["body"]  # type: ignore[attr-defined]
    return body


def json_body(request: Request) -> Any:
    """The parsed body, `{}` if there is none."""
    body, limit = raw_body(request), settings.MAX_BODY_BYTES
    if (len(body) or declared_length(request._request.scope)) > limit:  # type: ignore[attr-defined]
        raise too_large(limit)
    if not body:
        return {}
    if request._request.content_type not in JSON_MEDIA_TYPES:
        raise UnsupportedMedia("input.invalid", "Send the body as Content-Type: application/json.")
    return StrictJsonParser().parse(request._request)  # type: ignore[arg-type]


def header(request: Request, name: str) -> str | None:
    """One header, without building Django's map of all of them."""
    value: str | None = request._request.META.get("HTTP_" + name.upper().replace("-", "_"))
    return value


def bearer_token(request: Request) -> str | None:
    scheme, _, token = (header(request, "Authorization") or "").partition(" ")
    return token.strip() or None if scheme.lower() == "bearer" else None
