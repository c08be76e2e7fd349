"""The one way to reach an address that a caller supplied.

A name is resolved once, every answer is checked, and the connection goes to the address that was
checked, so a name that changes its answer gains nothing. Proxies and redirects are never followed.
"""

import asyncio
import functools
import socket
import ssl
from collections.abc import Callable, Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

import httpx
from django.conf import settings

from runtime.errors import Invalid

Address = IPv4Address | IPv6Address
Resolver = Callable[[str], list[str]]

MAX_URL_LENGTH = 2000
TIMEOUT_SECONDS = 10
# All that another party can make an exchange raise. httpx parses a Location that it will not
# follow, and lets TLS errors through.
FAILURES = (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError)

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Not the public internet, although `is_global` says so on some or all Python versions: IETF
# assignments, Azure's platform address, 6to4 relays and 6to4 itself.
_SPECIAL = [
    ip_network(network)
    for network in ("192.0.0.0/24", "168.63.129.16/32", "192.88.99.0/24", "2002::/16")
]
# Connections are pooled by address, so a kept one would skip the next name's certificate check.
_NO_REUSE = httpx.Limits(max_keepalive_connections=0)


class AddressRefused(httpx.TransportError):
    """The host is, or resolves to, an address that callers may not reach through this server."""


def system_resolver(host: str) -> list[str]:
    return [str(info[4][0]) for info in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


class Guard:
    """Admits public addresses, and the private networks that the operator has listed."""

    def __init__(self, allowed: Iterable[str] = (), resolver: Resolver = system_resolver) -> None:
        self._allowed = [ip_network(network) for network in allowed]
        self._resolver = resolver

    def admits(self, address: Address) -> bool:
        if isinstance(address, IPv6Address) and (address.ipv4_mapped or address in _NAT64):
            address = IPv4Address(address.packed[-4:])
        return any(address in network for network in self._allowed) or (
            address.is_global
            and not address.is_multicast
            and (address.version == 4 or address in _GLOBAL_UNICAST)
            and not any(address in network for network in _SPECIAL)
        )

    def check(self, url: str) -> None:
        """Refuse, without a lookup, a URL that could never be dialled. Call it before storing."""
        if len(url) > MAX_URL_LENGTH:
            raise Invalid(f"the URL is longer than {MAX_URL_LENGTH} characters")
        try:
            # httpx alone would escape a stray bracket in the host, and take the rest for a name.
            urlsplit(url)
            parsed = httpx.URL(url)
            host = parsed.host.rstrip(".")
        except (httpx.InvalidURL, ValueError) as error:
            raise Invalid(f"the URL is malformed: {error}") from None
        if parsed.scheme not in ("http", "https") or not host:
            raise Invalid("the URL must start with https:// or http:// and name a host")
        if not 0 < (parsed.port or 1) < 65536:
            raise Invalid("the URL's port is out of range")
        if parsed.userinfo:
            raise Invalid("the URL must not hold a user name or password")
        if (address := _literal(host)) and not self.admits(address):
            raise Invalid(
                f"{host} is not a public address",
                hint="an operator can allow a private network in COORDINATION_OUTBOUND_NETWORKS",
            )

    def pinned(self, request: httpx.Request) -> list[httpx.Request]:
        """The request once for each address of its host, keeping its Host and TLS name."""
        host = request.url.raw_host.decode()
        try:
            addresses = [ip_address(answer) for answer in self._resolver(host)]
        except (OSError, UnicodeError) as error:
            raise httpx.ConnectError(f"cannot resolve {host}: {error}") from error
        if not addresses or not all(map(self.admits, addresses)):
            raise AddressRefused(f"{host} does not resolve to a public address")
        return [
            httpx.Request(
                request.method,
                request.url.copy_with(host=str(address)),
                headers=request.headers,
                stream=request.stream,
                extensions={**request.extensions, "sni_hostname": host},
            )
            for address in addresses
        ]


class GuardedTransport(httpx.AsyncBaseTransport):
    def __init__(self, guard: Guard, network: httpx.AsyncBaseTransport) -> None:
        self._guard = guard
        self._network = network

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        *others, last = await asyncio.to_thread(self._guard.pinned, request)
        for attempt in others:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return await self._network.handle_async_request(attempt)
        return await self._network.handle_async_request(last)

    async def aclose(self) -> None:
        await self._network.aclose()


def configured_guard() -> Guard:
    return Guard(settings.OUTBOUND_NETWORKS)


def check(url: str) -> None:
    configured_guard().check(url)


def async_client(guard: Guard | None = None) -> httpx.AsyncClient:
    """Timeouts are per read. To bound a whole exchange, use it inside `asyncio.timeout`."""
    network = httpx.AsyncHTTPTransport(verify=tls_context(), limits=_NO_REUSE)
    transport = GuardedTransport(guard or configured_guard(), network)
    return httpx.AsyncClient(transport=transport, timeout=TIMEOUT_SECONDS, trust_env=False)


def describe_failure(error: Exception) -> str:
    """Timeouts carry no message of their own."""
    return f"{type(error).__name__}: {error}".removesuffix(": ")[:300]


@functools.cache
def tls_context() -> ssl.SSLContext:
    """Loaded once, as it is slow. `SSL_CERT_FILE` replaces the trusted authorities."""
    return httpx.create_ssl_context()


def _literal(host: str) -> Address | None:
    if host == "localhost" or host.endswith(".localhost"):
        return IPv4Address("127.0.0.1")
    with suppress(ValueError):
        return ip_address(host)
    # Resolvers also read 127.1, 0x7f000001 and 2130706433 as addresses.
    with suppress(OSError, ValueError):
        return IPv4Address(socket.inet_aton(host))
    return None
