"""What every request passes before Django sees it."""

from functools import lru_cache

from django.conf import settings
from django.http.request import split_domain_port, validate_host

from runtime.errors import Forbidden, Refusal
from runtime.http.handler import Scope


def refusal_of(scope: Scope) -> Refusal | None:
    """Loopback is not private: any web page can aim a browser at it. Check Host and Origin."""
    headers = dict(scope["headers"])
    return _judge(headers.get(b"host", b""), headers.get(b"origin"))


def drop_type_parameters(scope: Scope) -> None:
    """Text is always UTF-8. Django would decode with any codec that a Content-Type names."""
    for index, (name, value) in enumerate(scope["headers"]):
        if name == b"content-type" and b";" in value:
            media_type, *parameters = value.split(b";")
            kept = (each for each in parameters if each.strip().lower().startswith(b"boundary="))
            scope["headers"][index] = name, b";".join([media_type, *kept])


@lru_cache(maxsize=64)
def _judge(raw_host: bytes, raw_origin: bytes | None) -> Refusal | None:
    host = raw_host.decode("latin-1")
    if not validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS):
        return Refusal(
            "request.foreign_host",
            "This server does not answer to that Host.",
            hint="The operator names the server's address in COORDINATION_PUBLIC_URL.",
        )
    ours = (settings.PUBLIC_URL, f"http://{host}", f"https://{host}")
    if raw_origin is not None and raw_origin.decode("latin-1") not in ours:
        return Forbidden("request.foreign_origin", "Requests from other origins are refused.")
    return None
